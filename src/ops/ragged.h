// Ragged tensors. Row splits are a list of integers that starts at 0 and never falls: row i has the values from split i
// up to split i + 1. Nested splits come outermost first, and each divides the rows of the next.
#pragma once

#include <vector>

#include "graph/op.h"

namespace tl {

// An Error unless they are the row splits of `count` values.
std::vector<int64_t> RowSplitsOf(const Tensor& splits, int64_t count);

// Inputs: the row of each value, in rising order, and the number of rows. The output is int64.
struct RowsToSplits {
  static constexpr std::string_view kName = "RowsToSplits";

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// Inputs: the values, then nested splits. Outputs: the indices and the shape of the sparse tensor of those values.
struct RaggedToSparse {
  static constexpr std::string_view kName = "RaggedToSparse";

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// Pads or cuts the rows. Inputs: the values; the output's shape, in which -1 is the longest row (and a scalar is -1 for
// all); the padding, which is broadcast to one value; then nested splits.
struct RaggedToDense {
  static constexpr std::string_view kName = "RaggedToDense";

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// A range for each row. Inputs: starts, limits and steps, as lists or scalars. Outputs: row splits and values.
struct RaggedRange {
  static constexpr std::string_view kName = "RaggedRange";

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// Takes rows. Inputs: the values, indices, then nested splits. Outputs: the nested splits of the result, with one more
// for each axis of the indices beyond the first; then its values.
struct RaggedGather {
  static constexpr std::string_view kName = "RaggedGather";

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// Puts a ragged tensor behind a handle, which lasts as a list's does. Inputs: the values, then any nested splits.
struct RaggedToHandles {
  static constexpr std::string_view kName = "RaggedToHandles";
  static constexpr OpTraits kTraits = {.stateful = true, .removable = true};

  bool by_rows = false;  // Each row gets a handle.

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// Stacks the ragged tensors behind its input, each axis of which adds a level of splits. Outputs: the nested splits,
// then the values. With that one output, a list of handles gives a plain stack.
struct RaggedFromHandles {
  static constexpr std::string_view kName = "RaggedFromHandles";
  static constexpr OpTraits kTraits = {.stateful = true, .removable = true};

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

}  // namespace tl
