// Ops on the colours of images, whose last axis is the channels.
#pragma once

#include "graph/op.h"

namespace tl {

// Of floats with three channels. Hue, saturation and value go from 0 to 1.
struct Recolour {
  static constexpr std::string_view kName = "Recolour";
  enum class Kind {
    kRgbToHsv,
    kHsvToRgb,
    kShiftHue,         // Of RGB, by a second input, which is a float32 scalar.
    kScaleSaturation,  // The same.
  };

  Kind kind = Kind::kRgbToHsv;

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// Draws outlines one pixel wide. Inputs, all float32: NHWC images, boxes [batch, N, 4] as (top, left, bottom, right)
// from 0 to 1, and optionally the colours [count, channels or more] that the boxes take in turn.
struct DrawBoxes {
  static constexpr std::string_view kName = "DrawBoxes";

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

}  // namespace tl
