#include "ops/reshape.h"

#include "ops/integer_list.h"

namespace tl {
namespace {

int64_t NonZeroCount(const Shape& shape) {
  int64_t count = 1;
  for (const int64_t dim : shape) count *= std::max<int64_t>(dim, 1);
  return count;
}

void StoreShape(const Tensor& integers, const Shape& list) {
  for (int i = 0; i < list.rank(); ++i) StoreIndex(integers, i, list[i]);
}

}  // namespace

void CopyWhole(const RunContext& context) {
  const Tensor& y = context.output();
  if (y.data != context.input(0).data) CopyBytes(y.data, context.input(0).data, y.bytes());
}

void Reshape::Infer(InferContext& context) const {
  context.ExpectInputs(2);
  const TensorType& x = context.input(0);
  const Shape wanted = ListOf(context.input_value(1));
  Shape shape = wanted;
  const auto* open = std::ranges::find(wanted, -1);
  Require(std::ranges::count(wanted, -1) <= 1, "the new shape {} has more than one open dimension", wanted);
  if (open != wanted.end()) {
    const int axis = static_cast<int>(open - wanted.begin());
    shape[axis] = 1;
    shape.CheckSize();
    // Beside a 0 any size would do, so the other dimensions decide.
    shape[axis] = shape.count() > 0 ? x.count() / shape.count() : NonZeroCount(x.shape) / NonZeroCount(shape);
  }
  shape.CheckSize();
  Require(shape.count() == x.count(),
          "cannot reshape {} to {}; if an input was resized, the model may fix its size: resize it back", x.shape,
          wanted);
  context.SetOutput(0, x.dtype, shape);
}

void Squeeze::Infer(InferContext& context) const {
  context.ExpectInputs(1);
  const TensorType& x = context.input(0);
  Shape dropped = Shape::Filled(x.rank(), 0);
  for (const int64_t axis : axes) {
    Require(x.shape[x.shape.Axis(axis)] == 1, "cannot squeeze axis {} of shape {}", axis, x.shape);
    dropped[x.shape.Axis(axis)] = 1;
  }
  Shape shape;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (axes.empty() ? x.shape[axis] != 1 : dropped[axis] == 0) shape.Append(x.shape[axis]);
  }
  context.SetOutput(0, x.dtype, shape);
}

void ExpandDims::Infer(InferContext& context) const {
  context.ExpectInputs(2);
  const TensorType& x = context.input(0);
  context.SetOutput(0, x.dtype, WithAxis(x.shape, ScalarOf(context.input_value(1)), 1));
}

void Bitcast::Infer(InferContext& context) const {
  context.ExpectInputs(1);
  const TensorType& x = context.input(0);
  const DType dtype = context.output().dtype;
  Require(x.dtype < DType::kString && dtype < DType::kString, "cannot read {} as {}", x.dtype, dtype);
  Shape shape = x.shape;
  if (SizeOf(dtype) < SizeOf(x.dtype)) {
    shape.Append(SizeOf(x.dtype) / SizeOf(dtype));
  } else if (const int64_t parts = SizeOf(dtype) / SizeOf(x.dtype); parts > 1) {
    Require(shape.back() == parts, "cannot read {} as {}: the last dimension must be {}", x.ToString(), dtype, parts);
    shape.Erase(shape.rank() - 1);
  }
  context.SetOutput(0, dtype, shape);
}

void ShapeOf::Infer(InferContext& context) const {
  context.ExpectInputs(1);
  context.SetOutput(0, IndexType(context.output()), {context.input(0).rank()});
}

void ShapeOf::Run(RunContext& context) const { StoreShape(context.output(), context.input(0).shape); }

void RankOf::Infer(InferContext& context) const {
  context.ExpectInputs(1);
  Require(context.has_input(0), "input 0 is missing");
  context.SetOutput(0, IndexType(context.output()), {});
}

void RankOf::Run(RunContext& context) const { StoreIndex(context.output(), 0, context.input(0).rank()); }

void BroadcastShapes::Infer(InferContext& context) const {
  context.ExpectInputs(2);
  const DType dtype = IndexType(context.input(0));
  context.ExpectType(1, dtype);
  context.SetOutput(0, dtype, {std::max(context.input(0, 1).count(), context.input(1, 1).count())});
}

void BroadcastShapes::Run(RunContext& context) const {
  StoreShape(context.output(), Broadcast(ListOf(context.input(0)), ListOf(context.input(1))));
}

}  // namespace tl
