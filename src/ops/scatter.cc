#include "ops/scatter.h"

#include <functional>

#include "ops/gather.h"
#include "ops/integer_list.h"
#include "ops/strided_copy.h"

namespace tl {
namespace {

using Adder = void (*)(const Tensor& sums, int64_t at, const Tensor& terms, int64_t from, int64_t count);

template <class T, class Plus = std::plus<T>>
void Add(const Tensor& sums, int64_t at, const Tensor& terms, int64_t from, int64_t count) {
  std::transform(sums.as<T>() + at, sums.as<T>() + at + count, terms.as<T>() + from, sums.as<T>() + at, Plus());
}

// Integers wrap around.
Adder AdderFor(DType dtype) {
  if (dtype == DType::kF32) return Add<float>;
  if (dtype == DType::kF64) return Add<double>;
  if (dtype == DType::kBool) return Add<uint8_t, std::logical_or<>>;
  if (!IsInteger(dtype)) return nullptr;
  if (SizeOf(dtype) <= 2) return SizeOf(dtype) == 1 ? Add<uint8_t> : Add<uint16_t>;
  return SizeOf(dtype) == 4 ? Add<uint32_t> : Add<uint64_t>;
}

Positions ElementPositions(TensorType indices, const Shape& shape) {
  if (indices.rank() < 2) indices.shape = {indices.count(), 1};
  Require(indices.rank() == 2 && indices.shape[1] == shape.rank(), "indices of shape {} are no positions in shape {}",
          indices.shape, shape);
  return {indices, shape};
}

void FillOutput(const RunContext& context, int input) {
  RunCopy(StridedCopy{.input = input}.Add(context.output().count(), 0, 1), context);
}

}  // namespace

void ScatterNd::Infer(InferContext& context) const {
  context.ExpectInputs(3);
  const TensorType& updates = context.input(1);
  if (AdderFor(updates.dtype) == nullptr) Unsupported("cannot add updates of type {}", updates.dtype);
  const Shape shape = ListOf(context.input_value(2));
  context.SetOutput(0, updates.dtype, shape);
  const Positions positions(context.input(0), shape);
  Require(updates.shape == positions.slices(), "the updates have shape {}, expected {}", updates.shape,
          positions.slices());
}

void ScatterNd::Run(RunContext& context) const {
  const Tensor& y = context.output();
  const Positions positions(context.input(0), y.shape);
  const int64_t size = positions.slice_size();
  const Adder add = AdderFor(y.dtype);
  std::fill_n(y.as<std::byte>(), y.bytes(), std::byte{0});
  for (int64_t i = 0; i < positions.count(); ++i)
    add(y, positions.Offset(context.input(0), i), context.input(1), i * size, size);
}

void SparseToDense::Infer(InferContext& context) const {
  context.ExpectInputs(4);
  const TensorType& values = context.input(2);
  const Shape shape = ListOf(context.input_value(1));
  context.SetOutput(0, values.dtype, shape);
  const int64_t count = ElementPositions(context.input(0), shape).count();
  Require(values.rank() == 0 || values.shape == Shape{count}, "it has values of shape {} for {} positions",
          values.shape, count);
  context.ExpectType(3, values.dtype);
  Require(context.input(3).count() == 1, "the default has shape {}, expected a scalar", context.input(3).shape);
}

void SparseToDense::Run(RunContext& context) const {
  const Tensor& values = context.input(2);
  const Positions positions = ElementPositions(context.input(0), context.output().shape);
  FillOutput(context, 3);
  for (int64_t i = 0; i < positions.count(); ++i) {
    CopyElements(context.output(), positions.Offset(context.input(0), i), values, values.rank() == 0 ? 0 : i);
  }
}

void OneHot::Infer(InferContext& context) const {
  context.ExpectInputs(4);
  ExpectIndices(context.input(0));
  const DType dtype = context.input(2).dtype;
  context.ExpectType(3, dtype);
  Require(context.input(2).count() == 1 && context.input(3).count() == 1, "its two values must be scalars");
  context.SetOutput(0, dtype, WithAxis(context.input(0).shape, axis, ScalarOf(context.input_value(1))));
}

void OneHot::Run(RunContext& context) const {
  const Tensor& indices = context.input(0);
  const int along = NewAxis(indices.shape, axis);
  const int64_t depth = context.output().shape[along];
  const int64_t inner = indices.shape.Count(along, indices.rank());
  FillOutput(context, 3);
  for (int64_t i = 0; i < indices.count(); ++i) {
    const int64_t index = indices.IntegerAt(i);
    if (index < 0 || index >= depth) continue;
    CopyElements(context.output(), (i / inner * depth + index) * inner + i % inner, context.input(2), 0);
  }
}

}  // namespace tl
