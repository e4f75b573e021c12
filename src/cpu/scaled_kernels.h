// The arithmetic of Precision::kFast, in which floats are multiplied as int16: twice as many in each step.
//
// The terms of each sum, a pixel's inputs and a channel's weights, are scaled by their L2 norm. So no value is clipped,
// and by the Cauchy-Schwarz inequality no sum can leave int32. That keeps 11 to 13 bits, where a bfloat16 has 8.
#pragma once

#include "cpu/layer_kernels.h"

namespace tl::cpu {

// More roundings than this could raise the norms too far.
inline constexpr int64_t kMostScaledTerms = 65536;

// All are null without an instruction that adds products of int16 to a sum. A norm that is not finite gives NaN.
struct ScaledProductKernels {
  // As a float product, for a task with `pixel_scales`. The header has the bias and the scale.
  void (*multiply)(const PanelTask& task);

  // From a panel of floats, whose `width` is whole vectors.
  void (*scale_panel)(const float* panel, ptrdiff_t terms, ptrdiff_t width, std::byte* to);

  // Joins the taps of each pixel of a float task into one run. It writes each tap in whole vectors, and pixels in
  // multiples of the lanes.
  void (*scale_pixels)(const PanelTask& task, std::byte* y, ptrdiff_t stride, float* scales);

  // Gives `runs` of `depth` floats one scale, and returns that. It writes whole vectors. The strides are in words.
  float (*scale_runs)(const float* x, ptrdiff_t x_stride, ptrdiff_t runs, ptrdiff_t depth, std::byte* y,
                      ptrdiff_t y_stride);
};
TL_DECLARE_DOT_KERNELS(ScaledProductKernels);

}  // namespace tl::cpu
