// Ops that write where a tensor of indices says.
#pragma once

#include "graph/op.h"

namespace tl {

// Inputs: indices as for GatherNd, updates, and the output's shape. Updates are added to zeros.
struct ScatterNd {
  static constexpr std::string_view kName = "ScatterNd";

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// Inputs: positions [N, rank] (for rank 1 also a list or a scalar), the output's shape, one value or N, and the value
// of every other element.
struct SparseToDense {
  static constexpr std::string_view kName = "SparseToDense";

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// Inputs: indices, depth, the value at an index and the value elsewhere. An index out of range sets nothing.
struct OneHot {
  static constexpr std::string_view kName = "OneHot";

  int64_t axis = -1;  // The new one, in the output.

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

}  // namespace tl
