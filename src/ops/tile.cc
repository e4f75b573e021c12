#include "ops/tile.h"

#include "base/checked.h"
#include "ops/integer_list.h"

namespace tl {
namespace {

// Fills the output with whole copies of the input.
void RepeatTiles(const CopyContext& context) {
  const Shape& output = context.output().shape;
  if (output.count() == 0) return;
  Shape input = context.input(0).shape;
  while (input.rank() < output.rank()) input.Insert(0, 1);
  const Shape from = input.Strides();
  const Shape to = output.Strides();
  StridedCopy copy;
  for (int axis = 0; axis < output.rank(); ++axis) {
    copy.Add(output[axis] / input[axis], 0, input[axis] * to[axis]).Add(input[axis], from[axis], to[axis]);
  }
  context.Emit(copy);
}

}  // namespace

void Tile::Infer(InferContext& context) const {
  context.ExpectInputs(2);
  const TensorType& x = context.input(0);
  Shape shape = PerAxis(context.input_value(1), x.shape, "the list of multiples");
  for (int axis = 0; axis < x.rank(); ++axis) {
    Require(shape[axis] >= 0, "a multiple is {}, expected 0 or more", shape[axis]);
    shape[axis] = CheckedMul(shape[axis], x.shape[axis]);
  }
  context.SetOutput(0, x.dtype, shape);
}

void Tile::Copies(const CopyContext& context) const { RepeatTiles(context); }

void BroadcastTo::Infer(InferContext& context) const {
  context.ExpectInputs(2);
  const TensorType& x = context.input(0);
  const Shape shape = ListOf(context.input_value(1));
  Require(Broadcast(x.shape, shape) == shape, "cannot broadcast shape {} to {}", x.shape, shape);
  context.SetOutput(0, x.dtype, shape);
}

void BroadcastTo::Copies(const CopyContext& context) const { RepeatTiles(context); }

void Fill::Infer(InferContext& context) const {
  context.ExpectInputs(2);
  Require(context.input(1).count() == 1, "the value has shape {}, expected a scalar", context.input(1).shape);
  context.SetOutput(0, context.input(1).dtype, ListOf(context.input_value(0)));
}

void Fill::Copies(const CopyContext& context) const { context.EmitFill(1, false); }

void ZerosLike::Infer(InferContext& context) const {
  context.ExpectInputs(1);
  context.SetOutput(0, context.input(0).dtype, context.input(0).shape);
}

void ZerosLike::Run(RunContext& context) const {
  std::fill_n(context.output().as<std::byte>(), context.output().bytes(), std::byte{0});
}

}  // namespace tl
