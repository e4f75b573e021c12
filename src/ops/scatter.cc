#include "ops/scatter.h"

#include <functional>

#include "base/checked.h"
#include "ops/gather.h"
#include "ops/integer_list.h"
#include "ops/numbers.h"
#include "ops/reshape.h"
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

// The shape of each slice of `x`, which has one for each of the indices.
Shape SliceShape(const TensorType& x, const TensorType& indices) {
  ExpectIndices(indices);
  Require(indices.rank() <= x.rank() && indices.shape == x.shape.Part(0, indices.rank()),
          "the indices have shape {}, expected the leading dimensions of {}", indices.shape, x.shape);
  return x.shape.Part(indices.rank(), x.rank());
}

// `count` elements of a tensor, as a list.
Tensor RunOf(const Tensor& tensor, int64_t first, int64_t count) {
  return {{tensor.dtype, {count}, nullptr}, ElementAddress(tensor, first)};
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

void ScatterInto::Infer(InferContext& context) const {
  context.ExpectInputs(3);
  const TensorType& x = context.input(0);
  const Shape& updates = context.input(2).shape;
  context.ExpectType(2, x.dtype);
  if (combine) ExpectTypes(x, kFloats | kIntegers | (*combine <= Binary::Kind::kDiv ? kComplexes : 0));
  const Positions positions(context.input(1), x.shape);
  Require(updates.rank() == 0 || updates == positions.slices(), "the updates have shape {}, expected {}", updates,
          positions.slices());
  context.SetOutput(0, x.dtype, x.shape);
}

void ScatterInto::Run(RunContext& context) const {
  CopyWhole(context);
  const Tensor& indices = context.input(1);
  const Tensor& updates = context.input(2);
  const Tensor& y = context.output();
  const Positions positions(indices, y.shape);
  const int64_t size = positions.slice_size();
  const bool scalar = updates.rank() == 0;
  const Adder add = combine == Binary::Kind::kAdd && !scalar ? AdderFor(y.dtype) : nullptr;
  for (int64_t i = 0; i < positions.count(); ++i) {
    if (skips_outside && !positions.IsInside(indices, i)) continue;
    const int64_t at = positions.Offset(indices, i);
    if (add != nullptr) {
      add(y, at, updates, i * size, size);
    } else if (combine) {
      Tensor slice = RunOf(y, at, size);
      const Tensor update = scalar ? updates : RunOf(updates, i * size, size);
      const Tensor* inputs[] = {&slice, &update};
      Tensor* outputs[] = {&slice};
      RunContext in_place(inputs, outputs, context.environment());
      Binary{*combine}.Run(in_place);
    } else if (scalar) {
      RunCopy(StridedCopy{.input = 2, .to = at}.Add(size, 0, 1), context);
    } else {
      CopyElements(y, at, updates, i * size, size);
    }
  }
}

void Partition::Infer(InferContext& context) const {
  context.ExpectInputs(2);
  SliceShape(context.input(0), context.input(1));
  for (int i = 0; i < context.output_count(); ++i) context.SetDynamicOutput(i, context.input(0).dtype);
}

void Partition::Run(RunContext& context) const {
  const Tensor& x = context.input(0);
  const Shape slice = SliceShape(x, context.input(1));
  CheckIndices(context.input(1), context.output_count());
  const std::vector<int64_t> parts = context.input(1).Integers();
  std::vector<int64_t> counts(context.output_count());
  for (const int64_t part : parts) ++counts[part];
  for (int i = 0; i < context.output_count(); ++i) context.AllocateOutput(i, WithAxis(slice, 0, counts[i]));
  const int64_t size = slice.count();
  for (int64_t i = std::ssize(parts) - 1; i >= 0; --i) {
    CopyElements(context.output(static_cast<int>(parts[i])), --counts[parts[i]] * size, x, i * size, size);
  }
}

void Stitch::Infer(InferContext& context) const {
  const int lists = context.input_count() / 2;
  context.ExpectInputs(2 * std::max(lists, 1));
  const TensorType& first = context.input(lists);
  const Shape slice = SliceShape(first, context.input(0));
  int64_t rows = 0;
  for (int i = 0; i < lists; ++i) {
    context.ExpectType(lists + i, first.dtype);
    Require(SliceShape(context.input(lists + i), context.input(i)) == slice, "the slices of shapes {} and {} differ",
            first.shape, context.input(lists + i).shape);
    if (context.input(i).count() == 0) continue;
    for (const int64_t index : context.input_value(i).Integers()) {
      Require(index >= 0, "an index is {}, expected 0 or more", index);
      rows = std::max(rows, CheckedAdd(index, 1));
    }
  }
  context.SetOutput(0, first.dtype, WithAxis(slice, 0, rows));
}

void Stitch::Run(RunContext& context) const {
  const int lists = context.input_count() / 2;
  const Tensor& y = context.output();
  const int64_t size = y.shape.Count(1, y.rank());
  std::fill_n(y.as<std::byte>(), y.bytes(), std::byte{0});
  for (int list = 0; list < lists; ++list) {
    const Tensor& indices = context.input(list);
    for (int64_t i = 0; i < indices.count(); ++i) {
      CopyElements(y, indices.IntegerAt(i) * size, context.input(lists + list), i * size, size);
    }
  }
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
