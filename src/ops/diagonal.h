// Ops on the main diagonals of a batch of matrices.
#pragma once

#include "ops/strided_copy.h"

namespace tl {

// [..., N] to [..., N, N], with zeros off the diagonal.
struct MatrixDiag {
  static constexpr std::string_view kName = "MatrixDiag";

  void Infer(InferContext& context) const;
  void Copies(const CopyContext& context) const;
  void Run(RunContext& context) const { RunCopies(*this, context); }
};

// Inputs: matrices [..., M, N] and their new diagonals [..., min(M, N)].
struct MatrixSetDiag {
  static constexpr std::string_view kName = "MatrixSetDiag";

  void Infer(InferContext& context) const;
  void Copies(const CopyContext& context) const;
  void Run(RunContext& context) const { RunCopies(*this, context); }
};

}  // namespace tl
