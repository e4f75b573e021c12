// Ops that write where a tensor of indices says.
#pragma once

#include <optional>

#include "ops/elementwise.h"

namespace tl {

// Inputs: indices as for GatherNd, updates, and the output's shape. Updates are added to zeros.
struct ScatterNd {
  static constexpr std::string_view kName = "ScatterNd";

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// Inputs: x, indices as for GatherNd, and a slice for each of them or one scalar for all. The output is x with those
// slices updated, one after another.
struct ScatterInto {
  static constexpr std::string_view kName = "ScatterInto";

  std::optional<Binary::Kind> combine;  // Of the old and the new. Without it the new replaces the old.
  bool skips_outside = false;           // A position out of range is no Error.

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// Inputs: x, and for each of its leading indices the number of the output that gets that slice.
struct Partition {
  static constexpr std::string_view kName = "Partition";

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// Inputs: N tensors of indices, then N of as many slices. output[indices[n][i]] = slices[n][i], and the rest is zero.
struct Stitch {
  static constexpr std::string_view kName = "Stitch";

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
