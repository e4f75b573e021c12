#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>

#include "base/error.h"

namespace tl {

inline constexpr int kMaxRank = 10;

// Up to kMaxRank numbers, held in place: a tensor's dimensions, and also its strides or an index into it.
class Shape {
 public:
  Shape() = default;
  Shape(std::initializer_list<int64_t> dims) : Shape(std::span(dims.begin(), dims.size())) {}
  explicit Shape(std::span<const int64_t> dims);
  static Shape Filled(int rank, int64_t value);

  int rank() const { return rank_; }
  int64_t operator[](int axis) const { return dims_[axis]; }
  int64_t& operator[](int axis) { return dims_[axis]; }
  int64_t back() const { return rank_ > 0 ? dims_[rank_ - 1] : 1; }
  const int64_t* begin() const { return dims_.data(); }
  const int64_t* end() const { return dims_.data() + rank_; }

  void Append(int64_t dim) { Insert(rank_, dim); }
  void Insert(int axis, int64_t dim);
  void Erase(int axis);
  Shape Part(int first, int last) const { return Shape(std::span(begin() + first, begin() + last)); }

  // The product of the dimensions in [first, last). It cannot overflow on the shape of a tensor (see CheckSize).
  int64_t Count(int first, int last) const {
    int64_t count = 1;
    for (int axis = first; axis < last; ++axis) count *= dims_[axis];
    return count;
  }
  int64_t count() const { return Count(0, rank_); }

  // In elements, for row-major order.
  Shape Strides() const;

  // An axis as a model gives it, counted from the end if negative. One that is out of range is an Error.
  int Axis(int64_t axis) const;

  // An Error if a dimension is negative, or if the product of those that are not 0 is beyond any memory.
  void CheckSize() const;

  std::string ToString() const;  // "[1, 224, 224, 3]", with "?" for a negative dimension

  bool operator==(const Shape& other) const { return std::equal(begin(), end(), other.begin(), other.end()); }

 private:
  std::array<int64_t, kMaxRank> dims_{};
  int rank_ = 0;
};

// NumPy's rule. Shapes that do not fit together are an Error.
Shape Broadcast(const Shape& a, const Shape& b);

}  // namespace tl

template <>
struct fmt::formatter<tl::Shape> : fmt::formatter<fmt::string_view> {
  auto format(const tl::Shape& shape, format_context& context) const {
    return formatter<string_view>::format(shape.ToString(), context);
  }
};
