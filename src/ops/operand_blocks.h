// The loops that portable elementwise kernels share.
#pragma once

#include "ops/broadcast_reader.h"
#include "ops/numbers.h"

namespace tl {

// An input that is broadcast to the result's shape, and read at most kNumberBlock elements at a time.
class OperandBlocks {
 public:
  OperandBlocks(const Tensor& input, const Shape& result) : OperandBlocks(input, input.shape, result) {}
  OperandBlocks(const Tensor& input, const Shape& seen_as, const Shape& result)
      : data_(input.data), reader_(seen_as, result, SizeOf(input.dtype)) {}

  template <class T = std::byte>
  const T* Read(int64_t first, int64_t count) {
    return static_cast<const T*>(reader_.Read(data_, first, count, buffer_));
  }

 private:
  const void* data_;
  BroadcastReader reader_;
  alignas(16) std::byte buffer_[kNumberBlock * sizeof(Complex) + BroadcastReader::kSlack];
};

// Calls body(numbers, count) on each block of `x`, and stores what it leaves there in `y`.
template <class Wide, class Body>
void MapNumbers(const Tensor& x, const NumberFormat& from, const Tensor& y, const NumberFormat& to, const Body& body) {
  ForBlocks(y.count(), [&](int64_t first, int64_t count) {
    Wide numbers[kNumberBlock];
    from.Load(ElementAddress(x, first), count, numbers);
    body(numbers, count);
    to.Store(numbers, count, ElementAddress(y, first));
  });
}

struct PairFormats {
  NumberFormat a;
  NumberFormat b;
  NumberFormat y;
};

// The same for two inputs: body(a, b, count) leaves its results in `a`.
template <class Wide>
void MapPairs(const RunContext& context, const PairFormats& formats,
              FunctionRef<void(Wide*, const Wide*, int64_t)> body) {
  const Tensor& y = context.output();
  OperandBlocks left(context.input(0), y.shape);
  OperandBlocks right(context.input(1), y.shape);
  Wide a[kNumberBlock];
  Wide b[kNumberBlock];
  ForBlocks(y.count(), [&](int64_t first, int64_t count) {
    formats.a.Load(left.Read(first, count), count, a);
    formats.b.Load(right.Read(first, count), count, b);
    body(a, b, count);
    formats.y.Store(a, count, ElementAddress(y, first));
  });
}

}  // namespace tl
