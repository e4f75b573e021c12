// Ops on the diagonals of a batch of matrices.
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

// Moves a band of diagonals between matrices [..., M, N] and rows [..., diagonals, length], which have the highest
// first and lack that axis if there is only one. Input 1 is k: one diagonal or the lowest and the highest, counted from
// the main one upwards.
struct DiagonalBand {
  static constexpr std::string_view kName = "DiagonalBand";
  enum class Kind {
    kGet,   // Inputs: the matrices, k, and the value with which short diagonals are padded.
    kSet,   // Inputs: the matrices, k, and the rows.
    kMake,  // Inputs: the rows, k, the value of other elements, and M and N, either of which may be -1.
  };

  Kind kind = Kind::kGet;
  bool right_above = false;  // Whether short diagonals above the main one end with their rows, or begin with them.
  bool right_below = false;

  void Infer(InferContext& context) const;
  void Copies(const CopyContext& context) const;
  void Run(RunContext& context) const { RunCopies(*this, context); }
};

}  // namespace tl
