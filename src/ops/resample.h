// Ops that sample NHWC images between their pixels. Unless it says otherwise, an op takes and gives float32.
#pragma once

#include "graph/op.h"

namespace tl {

// Inputs: x, and the new height and width.
struct FilteredResize {
  static constexpr std::string_view kName = "FilteredResize";
  enum class Mode {
    kCubic,  // With half-pixel centres, Keys' kernel over the pixels that exist; else a = -0.75, with repeated edges.
    kArea,
  };

  Mode mode = Mode::kCubic;
  bool align_corners = false;
  bool half_pixel_centers = false;

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// Inputs: x, the new height and width, and a scale and a shift for each of the two axes. Beyond x, the output is 0.
struct ScaleAndShift {
  static constexpr std::string_view kName = "ScaleAndShift";
  enum class Kernel { kLanczos3, kLanczos1, kLanczos5, kGaussian, kBox, kTriangle, kKeys, kMitchell };

  Kernel kernel = Kernel::kLanczos3;
  bool antialias = true;  // The kernel widens as the image shrinks.

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// Inputs: x, boxes [N, 4] as (top, left, bottom, right) from 0 to 1, the image of each box, and the size of the crops.
struct CropAndResize {
  static constexpr std::string_view kName = "CropAndResize";

  bool nearest = false;
  float outside = 0;

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// Inputs: x; transforms [1 or batch, 8], the 3 x 3 matrices less their last 1 that take an output's (x, y) to the
// input's; the new height and width; and the value of what lies outside. With `nearest` it takes any element type.
struct Project {
  static constexpr std::string_view kName = "Project";
  enum class Edge { kConstant, kReflect, kWrap, kNearest };

  bool nearest = false;
  Edge edge = Edge::kConstant;

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// Cuts a window from each image. Inputs: x, the window's height and width, and its places [batch, 2] as (y, x).
struct Glimpse {
  static constexpr std::string_view kName = "Glimpse";
  enum class Noise { kUniform, kGaussian, kZero };  // Outside the image. It has the image's range.

  bool normalized = true;  // Places count image sizes, and not pixels.
  bool centered = true;    // They count from the middle of the image.
  bool of_middle = true;   // They are of the window's middle, and not its corner. If centred, they count half steps.
  Noise noise = Noise::kUniform;

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// The shape of `count` images like input 0, with the height and width that input `size` gives.
Shape ResizedShape(const InferContext& context, int64_t count, int size);

}  // namespace tl
