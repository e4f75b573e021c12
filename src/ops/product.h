// The checks and the portable kernel that convolutions and matrix products share. convolution.h lists the formats.
#pragma once

#include <array>
#include <vector>

#include "graph/op.h"
#include "ops/clamp.h"
#include "ops/window.h"

namespace tl {

// Checks the types and quantisation of the input, weights, bias (inputs 0 to 2) and output, and sets the output.
// `channel_axis` is that of the output channels in the weights. With `may_widen`, 8-bit inputs may give int16.
void InferProduct(InferContext& context, int channel_axis, const Shape& output, bool may_widen = false);

// Of matrices [..., M, K] and [..., K, N], whose leading dimensions are broadcast. Others are an Error.
Shape ProductShape(const Shape& a, const Shape& b, bool transpose_a = false, bool transpose_b = false);

// For each matrix of such a product, the matrix of `operand` that goes into it.
std::vector<int64_t> BroadcastItems(const Shape& operand, const Shape& product);

// A convolution over three axes, channels last. A matrix product is one whose pixels are rows and whose kernel is 1.
struct PortableProduct {
  // The order of the weights' axes. T is the taps of the kernel.
  enum class Layout { kOTI, kTOI, kTIO, kDepthwiseTO };

  int64_t batch = 1;
  std::array<WindowAxis, 3> axes;  // Of the forward convolution.
  int64_t input_channels = 1;
  int64_t output_channels = 1;
  int64_t groups = 1;
  Layout layout = Layout::kOTI;
  bool transposed = false;      // Goes from the windows' outputs to their inputs.
  bool channels_first = false;  // Each item of the input is [channels, pixels].
  Clamp clamp;

  // Where not empty, the items of the input and of the weights that each item of the batch uses.
  std::vector<int64_t> input_items;
  std::vector<int64_t> weight_items;

  void Run(RunContext& context) const;
};

}  // namespace tl
