// Convolutions and matrix products. Each takes an input, weights and an optional bias, in one of these formats:
//
//   input and output   weights                      bias
//   float32            float32                      float32
//   float32            int8 or uint8, quantised     float32   "dynamic range": defined on the weights' real values
//   int8 or uint8      int8 or uint8, quantised     int32     sums wrap in int32, then QuantizedRange::Round of
//                                                             float(sum) * ProductScale(...)
//   int16              int8 or int16, quantised     int32 or int64
//
// Quantised weights have one scale, or one for each output channel. Two rare forms have another output: Dense may
// turn 8-bit inputs into int16, and MatMul int8 into int32, the plain sums of products of the stored values.
#pragma once

#include "graph/op.h"
#include "ops/clamp.h"
#include "ops/window.h"

namespace tl {

// Turns the integer sum of an output channel into steps of the output's scale.
inline float ProductScale(const TensorType& input, const TensorType& weights, const TensorType& output,
                          int64_t channel) {
  return input.scale() * weights.quantization->scale(channel) / output.scale();
}

// The same, for the fixed-point arithmetic of int16.
inline double ExactScale(const TensorType& input, const TensorType& weights, const TensorType& output,
                         int64_t channel) {
  return double{input.scale()} * weights.quantization->scale(channel) / output.scale();
}

struct ConvGeometry {
  int64_t batch = 1;
  WindowAxis rows;
  WindowAxis columns;
  int64_t input_channels = 1;
  int64_t output_channels = 1;
  int64_t groups = 1;
};

// NHWC. The groups are as many as the weights' input channels go into the input's.
struct Conv {
  static constexpr std::string_view kName = "Conv";
  enum class Layout {
    kOHWI,
    k1HWO,  // NOLINT(readability-identifier-naming) Depthwise: one group for each input channel.
    kHWIO,
  };

  Window rows;
  Window columns;
  Layout layout = Layout::kOHWI;
  Clamp clamp;

  int channel_axis() const { return layout == Layout::kOHWI ? 0 : 3; }  // Of the output channels in the weights.
  ConvGeometry Geometry(const Shape& input, const Shape& weights) const;
  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// The gradient of Conv with respect to its input, with OHWI weights. Inputs: x, weights, optional bias, and optionally
// the output's shape; without that, SAME gives input * stride. Input pixel i adds to the outputs axis.Source(i, tap).
struct TransposedConv {
  static constexpr std::string_view kName = "TransposedConv";

  Window rows;
  Window columns;
  Clamp clamp;
  bool grouped = false;  // The groups are as many as the weights' input channels go into the input's.

  // The windows are those of the forward convolution: their `input` is this op's output, and the reverse.
  ConvGeometry Geometry(const Shape& input, const Shape& weights, const Shape& output) const;
  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// Reads its input as rows of K, and multiplies by weights [N, K].
struct Dense {
  static constexpr std::string_view kName = "Dense";

  bool keep_dims = false;  // The output has the input's leading dimensions, and not [rows, N].
  Clamp clamp;
  bool transposed = false;  // The weights are [K, N].

  int channel_axis() const { return transposed ? 1 : 0; }
  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// [..., M, K] x [..., K, N], broadcasting the leading dimensions. It has no bias.
struct MatMul {
  static constexpr std::string_view kName = "MatMul";

  bool transpose_a = false;
  bool transpose_b = false;

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

}  // namespace tl
