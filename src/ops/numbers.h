// Portable kernels compute in a few wide types (float, double, int64_t and Complex), a block at a time, so that no
// kernel is compiled once for each element type.
#pragma once

#include <algorithm>
#include <complex>
#include <cstdint>

#include "graph/op.h"
#include "ops/clamp.h"

namespace tl {

using Complex = std::complex<double>;

// The elements that a portable kernel holds on its stack.
inline constexpr int64_t kNumberBlock = 256;

// Calls body(first, size) on blocks that cover `count` elements.
template <class Body>
void ForBlocks(int64_t count, const Body& body) {
  for (int64_t first = 0; first < count; first += kNumberBlock) body(first, std::min(kNumberBlock, count - first));
}

inline std::byte* ElementAddress(const Tensor& tensor, int64_t index) {
  return tensor.as<std::byte>() + index * SizeOf(tensor.dtype);
}

// Whether an 8-bit or 16-bit tensor stands for real numbers, and not for the integers that it stores.
bool IsQuantized(const TensorType& type);

// Families of element types.
enum Types : uint8_t {
  kFloats = 1,
  kIntegers = 2,  // But for uint64, which int64_t cannot hold.
  kQuantized = 4,
  kBools = 8,
  kComplexes = 16,
  kReals = kFloats | kIntegers | kQuantized,
};

// An Error unless the tensor is of one of the families in the mask `types`.
void ExpectTypes(const TensorType& type, int types);

// An Error unless both tensors are quantised, with one scale each, or neither is.
void ExpectSameFamily(const TensorType& a, const TensorType& b);

// Moves elements between a tensor and a wide type.
class NumberFormat {
 public:
  // The numbers as stored. Integers wrap, floats saturate where they become integers (NaN to the greatest), and complex
  // numbers lose their imaginary part where they become real.
  explicit NumberFormat(DType dtype) : dtype_(dtype) {}

  // The numbers that are meant: a quantised tensor is scaled, and stores as QuantizedRange::Round(x * (1 / scale)).
  // Results are clamped first.
  explicit NumberFormat(const TensorType& type, const Clamp& clamp = {});

  NumberFormat(DType dtype, float scale, const QuantizedRange& range)
      : dtype_(dtype), quantized_(true), scale_(scale), range_(range) {}

  template <class Wide>
  void Load(const void* from, int64_t count, Wide* to) const;

  // It may change `from`.
  template <class Wide>
  void Store(Wide* from, int64_t count, void* to) const;

 private:
  DType dtype_;
  bool quantized_ = false;
  float scale_ = 1;
  QuantizedRange range_;
  Clamp clamp_;
};

// Calls body(Wide{}) with the real type that holds the numbers that `type` means.
template <class Body>
void WithWideType(const TensorType& type, const Body& body) {
  const bool quantized = IsQuantized(type);
  if (type.dtype == DType::kF64 || (quantized && !Is8Bit(type.dtype))) return body(double{});
  if (IsFloat(type.dtype) || quantized) return body(float{});
  body(int64_t{});
}

// Arithmetic in which integers wrap.
template <class Wide>
Wide Plus(Wide a, Wide b) {
  return a + b;
}
template <class Wide>
Wide Minus(Wide a, Wide b) {
  return a - b;
}
template <class Wide>
Wide Times(Wide a, Wide b) {
  return a * b;
}
inline int64_t Plus(int64_t a, int64_t b) { return static_cast<int64_t>(Plus<uint64_t>(a, b)); }
inline int64_t Minus(int64_t a, int64_t b) { return static_cast<int64_t>(Minus<uint64_t>(a, b)); }
inline int64_t Times(int64_t a, int64_t b) { return static_cast<int64_t>(Times<uint64_t>(a, b)); }

}  // namespace tl
