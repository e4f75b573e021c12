#include "ops/diagonal.h"

namespace tl {
namespace {

void EmitDiagonals(const CopyContext& context, int input) {
  const Shape& matrices = context.output().shape;
  const int rows_axis = matrices.rank() - 2;
  const int64_t length = context.input(input).shape.back();
  context.Emit(StridedCopy{.input = input}
                   .Add(matrices.Count(0, rows_axis), length, matrices[rows_axis] * matrices.back())
                   .Add(length, 1, matrices.back() + 1));
}

}  // namespace

void MatrixDiag::Infer(InferContext& context) const {
  context.ExpectInputs(1);
  Shape shape = context.input(0).shape;
  Require(shape.rank() >= 1, "the input is a scalar, expected a list");
  shape.Append(shape.back());
  context.SetOutput(0, context.input(0).dtype, shape);
}

void MatrixDiag::Copies(const CopyContext& context) const {
  context.EmitFill(StridedCopy::kZero, true);
  EmitDiagonals(context, 0);
}

void MatrixSetDiag::Infer(InferContext& context) const {
  context.ExpectInputs(2);
  const TensorType& x = context.input(0);
  Require(x.rank() >= 2, "the input has shape {}, expected matrices", x.shape);
  Shape diagonals = x.shape.Part(0, x.rank() - 2);
  diagonals.Append(std::min(x.shape[x.rank() - 2], x.shape.back()));
  context.ExpectType(1, x.dtype);
  Require(context.input(1).shape == diagonals, "the diagonals have shape {}, expected {}", context.input(1).shape,
          diagonals);
  context.SetOutput(0, x.dtype, x.shape);
}

void MatrixSetDiag::Copies(const CopyContext& context) const {
  context.EmitInput();
  EmitDiagonals(context, 1);
}

}  // namespace tl
