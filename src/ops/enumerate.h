// Ops that list things, so that the length of the output follows from elements.
#pragma once

#include "graph/op.h"

namespace tl {

// Inputs: the scalars start, limit and step.
struct Range {
  static constexpr std::string_view kName = "Range";

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// The positions of the elements that are not zero, as int64 [count, rank].
struct Where {
  static constexpr std::string_view kName = "Where";

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// Of a list. Outputs: its distinct elements in the order of their first places, and the index of each element in those.
struct Unique {
  static constexpr std::string_view kName = "Unique";

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

}  // namespace tl
