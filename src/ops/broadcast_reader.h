#pragma once

#include <cstddef>

#include "graph/tensor.h"

namespace tl {

// Reads an operand as if it had been broadcast to a larger shape, a run of elements at a time.
class BroadcastReader {
 public:
  // How far past its elements a buffer may be written.
  static constexpr int64_t kSlack = 64;

  BroadcastReader(const Shape& operand, const Shape& result, int64_t element_size);

  // The result's elements [first, first + count): within `data` if they lie there in a row, or else put in `buffer`.
  const void* Read(const void* data, int64_t first, int64_t count, void* buffer) const;

 private:
  int64_t Offset(int64_t index) const;
  void ReadGroup(const std::byte* from, int64_t phase, int64_t count, std::byte* to) const;

  // Innermost first, and merged so that repeated axes (of stride 0) take turns with the others. At least two.
  Shape sizes_;
  Shape strides_;
  int64_t element_size_;
};

// Given `period` bytes at `bytes`, repeats them until there are `total`.
void RepeatBytes(std::byte* bytes, int64_t period, int64_t total);

}  // namespace tl
