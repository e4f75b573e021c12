// Ops that work on sparse tensors (see sparse.h) a row at a time. A row is the entries that differ only in the last
// axis.
#pragma once

#include "graph/op.h"

namespace tl {

// Adds rows of a table into segments. Inputs: the table; a list of its rows; the segment of each; optionally the number
// of segments, without which they must be in rising order; and optionally a weight for each.
struct RowSums {
  static constexpr std::string_view kName = "RowSums";
  enum class Divisor { kOne, kCount, kRootOfCount };

  Divisor divisor = Divisor::kOne;

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// Takes each row as a set of integers or strings. Inputs: indices, values and shape of two tensors; a dense one has
// only values. The outputs are a sparse tensor with sorted rows.
struct RowSets {
  static constexpr std::string_view kName = "RowSets";
  enum class Kind { kFirstOnly, kSecondOnly, kIntersection, kUnion };

  Kind kind = Kind::kUnion;

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// The Levenshtein distance between the rows of two tensors, as float32. Inputs: indices, values and shape of each.
struct EditDistance {
  static constexpr std::string_view kName = "EditDistance";

  bool normalize = false;  // By the length of the second's row.

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

}  // namespace tl
