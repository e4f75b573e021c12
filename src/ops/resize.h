// Resizing of NHWC images.
#pragma once

#include "graph/op.h"

namespace tl {

// An output coordinate lies `weight` of the way from the input `low` to the input `high`.
struct ResizeTap {
  int32_t low = 0;
  int32_t high = 0;
  float weight = 0;
};

// Inputs: x, and the new height and width. Nearest takes any element type. Bilinear computes a + (b - a) * weight along
// the rows and then between them. It takes float32; int8 and uint8 as they are stored, rounded half up; and int16,
// with coordinates in steps of 1/1024.
struct Resize {
  static constexpr std::string_view kName = "Resize";
  enum class Mode { kNearest, kBilinear };

  Mode mode = Mode::kBilinear;
  bool align_corners = false;
  bool half_pixel_centers = false;

  // For output `index` of an axis that goes from `input` to `output` elements. Nearest has only `low`.
  ResizeTap Tap(DType dtype, int64_t input, int64_t output, int64_t index) const;
  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

}  // namespace tl
