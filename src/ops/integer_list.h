// The small integer tensors in which ops take and give shapes, axes and positions.
#pragma once

#include "graph/tensor.h"

namespace tl {

Shape ListOf(const Tensor& integers);  // Of a scalar or a list.
int64_t ScalarOf(const Tensor& integer);

// A list with one entry for each axis of `shape`. `what` names it in errors.
Shape PerAxis(const Tensor& integers, const Shape& shape, std::string_view what);

// Two lists, from a tensor [count, 2] with no negative entry.
struct Margins {
  Shape before;
  Shape after;
};
Margins MarginsOf(const Tensor& pairs, int count);

// Where a new axis of `shape` goes, given as an axis of the result; and that result.
int NewAxis(const Shape& shape, int64_t axis);
Shape WithAxis(Shape shape, int64_t axis, int64_t dim);

void ExpectIndices(const TensorType& type);  // Any integer type.

// The element type of `type`, which must be int32 or int64.
DType IndexType(const TensorType& type);
void StoreIndex(const Tensor& indices, int64_t at, int64_t value);

// Steps `index` on to the next within `dims`, in row-major order. After the last it is all zeros, and this is false.
bool NextIndex(Shape& index, const Shape& dims);

int64_t OffsetOf(const Shape& index, const Shape& strides);

}  // namespace tl
