// Convolutions of float32 volumes, NDHWC. The windows are those of depth, rows and columns.
#pragma once

#include <array>

#include "graph/op.h"
#include "ops/clamp.h"
#include "ops/window.h"

namespace tl {

// Inputs: x, DHWIO weights, and an optional bias.
struct Conv3D {
  static constexpr std::string_view kName = "Conv3D";

  std::array<Window, 3> windows;
  Clamp clamp;

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// Inputs: x, DHWOI weights, an optional bias, and the output's shape.
struct TransposedConv3D {
  static constexpr std::string_view kName = "TransposedConv3D";

  std::array<Window, 3> windows;
  Clamp clamp;

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

}  // namespace tl
