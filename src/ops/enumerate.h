// Ops that list things, so that the length of the output follows from elements.
#pragma once

#include "graph/op.h"

namespace tl {

// Inputs: the scalars start, limit and step.
struct Range {
  static constexpr std::string_view kName = "Range";

  bool multiplies = false;  // Element i is start + i * step, and not the one before plus step, which drifts.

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
// Optionally, how often each occurs. With a second input that lists an axis, it is of the slices along that.
struct Unique {
  static constexpr std::string_view kName = "Unique";

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// Of two lists. Outputs: the elements of the first that the second lacks, and their indices.
struct ListDifference {
  static constexpr std::string_view kName = "ListDifference";

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

}  // namespace tl
