#include "ops/replace_row.h"

namespace tl {

void ReplaceRow::Infer(InferContext& context) const {
  context.ExpectInputs(3);
  const TensorType& x = context.input(0);
  context.ExpectType(2, x.dtype);
  Require(context.input(1).count() == 1, "the index has shape {}, expected one element", context.input(1).shape);
  Shape shape = context.input(2, x.rank()).shape;
  Require(x.rank() > 0 && x.shape[0] > 0 && shape.Part(1, x.rank()) == x.shape.Part(1, x.rank()),
          "cannot write rows of shape {} into {}", shape, x.shape);
  shape[0] += x.shape[0] - 1;
  context.SetOutput(0, x.dtype, shape);
}

void ReplaceRow::Run(RunContext& context) const {
  const Tensor& x = context.input(0);
  const Tensor& rows = context.input(2);
  const int64_t index = context.input(1).IntegerAt(0);
  Require(index >= 0 && index < x.shape[0], "index {} is outside a dimension of {}", index, x.shape[0]);
  const int64_t row_bytes = x.bytes() / x.shape[0];
  const int64_t before = index * row_bytes;
  char* output = context.output().as<char>();
  CopyBytes(output, x.data, before);
  CopyBytes(output + before, rows.data, rows.bytes());
  CopyBytes(output + before + rows.bytes(), x.as<char>() + before + row_bytes, x.bytes() - before - row_bytes);
}

}  // namespace tl
