// Ops on batches of small matrices, real or complex. They compute in float64.
#pragma once

#include "graph/op.h"

namespace tl {

// MatMul for the element types that have no fast product. Integers wrap.
struct WideMatMul {
  static constexpr std::string_view kName = "WideMatMul";

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// The x for which a x = b. Inputs: a [..., N, N] and b [..., N, K], whose leading dimensions are broadcast.
struct Solve {
  static constexpr std::string_view kName = "Solve";
  enum class Form {
    kFull,   // A singular matrix is an Error.
    kLower,  // These read only one triangle of a.
    kUpper,
  };

  Form form = Form::kFull;

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// The lower triangle l for which l l* is the input. It is NaN for a matrix that is not positive definite.
struct Cholesky {
  static constexpr std::string_view kName = "Cholesky";

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// Outputs: the sign of each determinant, and the logarithm of its magnitude; or, with one output, the determinant.
struct Determinant {
  static constexpr std::string_view kName = "Determinant";

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

}  // namespace tl
