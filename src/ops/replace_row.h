#pragma once

#include "graph/op.h"

namespace tl {

// Inputs: x, an index along its first axis, and the rows that take the place of that one.
struct ReplaceRow {
  static constexpr std::string_view kName = "ReplaceRow";

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

}  // namespace tl
