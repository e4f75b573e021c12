#pragma once

#include "ops/numbers.h"

namespace tl {

// Passes over the rows of an op whose output has the shape of its input. A row is the last axis.
class RowPasses {
 public:
  RowPasses(const Tensor& x, const Tensor& y) : x_(x), y_(y), from_(x), to_(y), length_(x.shape.back()) {}

  int64_t rows() const { return x_.count() / length_; }

  // Calls visit(x) for each real number in the row.
  template <class Visit>
  void Read(int64_t row, const Visit& visit) {
    ForBlocks(length_, [&](int64_t first, int64_t count) { std::for_each_n(Load(row, first, count), count, visit); });
  }

  // Gives each element of the output's row the value function(x).
  template <class Function>
  void Write(int64_t row, const Function& function) {
    ForBlocks(length_, [&](int64_t first, int64_t count) {
      double* numbers = Load(row, first, count);
      std::transform(numbers, numbers + count, numbers, function);
      to_.Store(numbers, count, ElementAddress(y_, row * length_ + first));
    });
  }

 private:
  double* Load(int64_t row, int64_t first, int64_t count) {
    from_.Load(ElementAddress(x_, row * length_ + first), count, block_);
    return block_;
  }

  const Tensor& x_;
  const Tensor& y_;
  NumberFormat from_;
  NumberFormat to_;
  int64_t length_;
  double block_[kNumberBlock];
};

}  // namespace tl
