#include "ops/integer_list.h"

#include <numeric>

#include "base/checked.h"

namespace tl {

Shape ListOf(const Tensor& integers) {
  Require(integers.rank() <= 1, "a list of integers has shape {}", integers.shape);
  if (integers.count() > kMaxRank)
    Unsupported("a list is for {} axes, and the limit is {}", integers.count(), kMaxRank);
  Shape list;
  for (int64_t i = 0; i < integers.count(); ++i) list.Append(integers.IntegerAt(i));
  return list;
}

int64_t ScalarOf(const Tensor& integer) {
  Require(integer.count() == 1, "an operand has shape {}, expected one integer", integer.shape);
  return integer.IntegerAt(0);
}

Shape PerAxis(const Tensor& integers, const Shape& shape, std::string_view what) {
  Require(integers.count() == shape.rank(), "{} has {} entries, expected one for each axis of {}", what,
          integers.count(), shape);
  return ListOf(integers);
}

Margins MarginsOf(const Tensor& pairs, int count) {
  Require(pairs.shape == Shape{count, 2}, "the margins have shape {}, expected [{}, 2]", pairs.shape, count);
  Margins margins;
  for (int64_t i = 0; i < pairs.count(); ++i) {
    const int64_t margin = pairs.IntegerAt(i);
    Require(margin >= 0, "a margin is {}, expected 0 or more", margin);
    (i % 2 == 0 ? margins.before : margins.after).Append(margin);
  }
  return margins;
}

int NewAxis(const Shape& shape, int64_t axis) {
  Require(axis >= -shape.rank() - 1 && axis <= shape.rank(), "new axis {} is out of range for shape {}", axis, shape);
  return static_cast<int>(axis < 0 ? axis + shape.rank() + 1 : axis);
}

Shape WithAxis(Shape shape, int64_t axis, int64_t dim) {
  shape.Insert(NewAxis(shape, axis), dim);
  return shape;
}

void ExpectIndices(const TensorType& type) {
  Require(IsInteger(type.dtype), "the indices are {}, expected integers", type.dtype);
}

DType IndexType(const TensorType& type) {
  Require(type.dtype == DType::kI32 || type.dtype == DType::kI64, "a tensor is {}, expected int32 or int64",
          type.dtype);
  return type.dtype;
}

void StoreIndex(const Tensor& indices, int64_t at, int64_t value) {
  if (indices.dtype == DType::kI64) {
    indices.as<int64_t>()[at] = value;
  } else {
    indices.as<int32_t>()[at] = CheckedCast<int32_t>(value);
  }
}

bool NextIndex(Shape& index, const Shape& dims) {
  for (int axis = dims.rank() - 1; axis >= 0; --axis) {
    if (++index[axis] < dims[axis]) return true;
    index[axis] = 0;
  }
  return false;
}

int64_t OffsetOf(const Shape& index, const Shape& strides) {
  return std::inner_product(index.begin(), index.end(), strides.begin(), int64_t{0});
}

}  // namespace tl
