// Ops with which a model checks its own values.
#pragma once

#include <string>

#include "graph/op.h"
#include "ops/reshape.h"

namespace tl {

// Inputs: one bool, and tensors to show in the Error if it is false.
struct Assert {
  static constexpr std::string_view kName = "Assert";
  static constexpr OpTraits kTraits = {.stateful = true};

  std::string message = "the model's assertion failed";
  int64_t shown = 3;  // Elements of each tensor.

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// Passes on a tensor of this shape, in which -1 stands for any size.
struct CheckShape {
  static constexpr std::string_view kName = "CheckShape";
  static constexpr OpTraits kTraits{.view = true};

  Shape shape;

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const { CopyWhole(context); }
};

// Passes on floats among which there is no NaN or infinity.
struct CheckFinite {
  static constexpr std::string_view kName = "CheckFinite";

  std::string message;

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

}  // namespace tl
