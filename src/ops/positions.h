// Ops that find, count or translate positions.
#pragma once

#include "graph/op.h"

namespace tl {

// Inputs: sorted rows [B, N] and values [B, M]. For each value, how many of its row are less, as int32 or int64.
struct SearchSorted {
  static constexpr std::string_view kName = "SearchSorted";

  bool or_equal = false;

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// Adds each value's weight to its bin. Inputs: the values; their weights, or none to count 1 for each; the output's
// shape, [bins] or [rows, bins]; and optionally the row of each value, without which the rows share them out in order.
// A value past the last bin is dropped, and a negative one is an Error.
struct Bincount {
  static constexpr std::string_view kName = "Bincount";

  bool binary = false;  // A bin that has any value holds 1.

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// output[x[i]] = i
struct InvertPermutation {
  static constexpr std::string_view kName = "InvertPermutation";

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// Inputs: offsets into a tensor, and its shape. The output has their coordinates along a new first axis.
struct UnravelIndex {
  static constexpr std::string_view kName = "UnravelIndex";

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

}  // namespace tl
