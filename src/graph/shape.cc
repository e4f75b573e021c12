#include "graph/shape.h"

namespace tl {
namespace {

void CheckRank(size_t rank) {
  if (rank > kMaxRank) Unsupported("a tensor has rank {}, and the limit is {}", rank, kMaxRank);
}

}  // namespace

Shape::Shape(std::span<const int64_t> dims) : rank_(static_cast<int>(dims.size())) {
  CheckRank(dims.size());
  std::ranges::copy(dims, dims_.begin());
}

Shape Shape::Filled(int rank, int64_t value) {
  Shape shape;
  for (int axis = 0; axis < rank; ++axis) shape.Append(value);
  return shape;
}

void Shape::Insert(int axis, int64_t dim) {
  CheckRank(rank_ + 1);
  for (int i = rank_++; i > axis; --i) dims_[i] = dims_[i - 1];
  dims_[axis] = dim;
}

void Shape::Erase(int axis) {
  --rank_;
  for (int i = axis; i < rank_; ++i) dims_[i] = dims_[i + 1];
}

Shape Shape::Strides() const {
  Shape strides = *this;
  int64_t stride = 1;
  for (int axis = rank_ - 1; axis >= 0; --axis) {
    strides[axis] = stride;
    stride *= dims_[axis];
  }
  return strides;
}

int Shape::Axis(int64_t axis) const {
  Require(axis >= -rank_ && axis < rank_, "axis {} is out of range for shape {}", axis, *this);
  return static_cast<int>(axis < 0 ? axis + rank_ : axis);
}

void Shape::CheckSize() const {
  constexpr double kMaxElements = 0x1p48;
  double elements = 1;
  for (const int64_t dim : *this) {
    Require(dim >= 0, "a shape has the negative dimension {}", dim);
    elements *= static_cast<double>(std::max<int64_t>(dim, 1));
  }
  Require(elements <= kMaxElements, "shape {} is too large", *this);
}

std::string Shape::ToString() const {
  std::string text = "[";
  for (int axis = 0; axis < rank_; ++axis) {
    if (axis > 0) text += ", ";
    text += dims_[axis] < 0 ? "?" : std::to_string(dims_[axis]);
  }
  return text + "]";
}

Shape Broadcast(const Shape& a, const Shape& b) {
  const bool a_is_longer = a.rank() >= b.rank();
  Shape result = a_is_longer ? a : b;
  const Shape& other = a_is_longer ? b : a;
  for (int axis = 0; axis < other.rank(); ++axis) {
    int64_t& dim = result[result.rank() - other.rank() + axis];
    Require(dim == other[axis] || dim == 1 || other[axis] == 1, "shapes {} and {} cannot be broadcast together", a, b);
    if (dim == 1) dim = other[axis];
  }
  return result;
}

}  // namespace tl
