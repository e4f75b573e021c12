// Loops over arrays of any length, and the conversions between bytes and lanes of 32 bits.
#pragma once

#include "ops/clamp.h"
// clang-format off
#include "cpu/simd/target.h"
// clang-format on

TL_BEGIN_KERNELS

template <class T>
using WordTag = hn::Rebind<T, hn::ScalableTag<float>>;  // As many of T as a vector holds floats.
using Floats = hn::Vec<WordTag<float>>;
using Ints = hn::Vec<WordTag<int32_t>>;
constexpr WordTag<float> kFloats;
constexpr WordTag<int32_t> kInts;
constexpr WordTag<uint8_t> kWordBytes;
constexpr hn::ScalableTag<uint8_t> kBytes;
constexpr int64_t kWordLanes = hn::MaxLanes(kFloats);
constexpr int64_t kByteLanes = hn::MaxLanes(kBytes);

HWY_INLINE Floats Splat(float x) { return hn::Set(kFloats, x); }

// A place in arrays with a whole vector of elements, or with fewer.
template <bool kWhole>
struct Place {
  int64_t index;
  size_t count;

  template <class D>
  HWY_INLINE hn::Vec<D> Load(D d, const void* array) const {
    const auto* from = static_cast<const hn::TFromD<D>*>(array) + index;
    if constexpr (kWhole) return hn::LoadU(d, from);
    return hn::LoadN(d, from, count);
  }
  // `v` in the lanes that have an element, and `fill` in the others.
  template <class V>
  HWY_INLINE V Or(V v, V fill) const {
    if constexpr (kWhole) return v;
    return hn::IfThenElse(hn::FirstN(hn::DFromV<V>(), count), v, fill);
  }
  template <class V>
  HWY_INLINE void Store(V v, void* array) const {
    auto* to = static_cast<hn::TFromV<V>*>(array) + index;
    if constexpr (kWhole) return hn::StoreU(v, hn::DFromV<V>(), to);
    hn::StoreN(v, hn::DFromV<V>(), to, count);
  }
};

// Calls body(place) for each vector in `count` elements.
template <int64_t kLanes = kWordLanes, class Body>
HWY_INLINE void ForVectors(int64_t count, const Body& body) {
  int64_t i = 0;
  for (; i + kLanes <= count; i += kLanes) body(Place<true>{i, kLanes});
  if (i < count) body(Place<false>{i, static_cast<size_t>(count - i)});
}

// Loads a vector's worth of rows of kWidth floats, as a vector for each column.
template <int kWidth>
HWY_INLINE void LoadColumns(const float* rows, Floats (&v)[kWidth]) {
  if constexpr (kWidth == 2) hn::LoadInterleaved2(kFloats, rows, v[0], v[1]);
  if constexpr (kWidth == 3) hn::LoadInterleaved3(kFloats, rows, v[0], v[1], v[2]);
  if constexpr (kWidth == 4) hn::LoadInterleaved4(kFloats, rows, v[0], v[1], v[2], v[3]);
}
template <int kWidth>
HWY_INLINE void StoreColumns(const Floats (&v)[kWidth], float* rows) {
  if constexpr (kWidth == 2) hn::StoreInterleaved2(v[0], v[1], kFloats, rows);
  if constexpr (kWidth == 3) hn::StoreInterleaved3(v[0], v[1], v[2], kFloats, rows);
  if constexpr (kWidth == 4) hn::StoreInterleaved4(v[0], v[1], v[2], v[3], kFloats, rows);
}

// If rows are that narrow, calls body(row, columns) for each whole vector of them. Returns how many rows it has done.
template <int kWidth = 4, class Body>
HWY_INLINE int64_t ForNarrowRows(const float* x, int64_t rows, int64_t width, const Body& body) {
  if constexpr (kWidth > 2) {
    if (width < kWidth) return ForNarrowRows<kWidth - 1>(x, rows, width, body);
  }
  int64_t row = 0;
  for (; width == kWidth && row + kWordLanes <= rows; row += kWordLanes) {
    Floats columns[kWidth];
    LoadColumns(x + row * kWidth, columns);
    body(row, columns);
  }
  return row;
}

// As std::max and std::min: if either argument is NaN, the result is the first.
template <class V>
HWY_INLINE V AtLeast(V x, V bound) {
  if constexpr (HWY_ARCH_X86 || !hwy::IsFloat<hn::TFromV<V>>()) return hn::Max(bound, x);
  return hn::IfThenElse(hn::Lt(x, bound), bound, x);
}
template <class V>
HWY_INLINE V AtMost(V x, V bound) {
  if constexpr (HWY_ARCH_X86 || !hwy::IsFloat<hn::TFromV<V>>()) return hn::Min(bound, x);
  return hn::IfThenElse(hn::Lt(bound, x), bound, x);
}

// Adding this to a float of modest size rounds it to an integer, which the low bits of the sum then hold.
constexpr float kRoundingBias = 0x1.8p23F;

template <class T = uint8_t>
HWY_INLINE auto LowBits(Ints words) {
  return hn::TruncateTo(WordTag<hwy::MakeUnsigned<T>>(), hn::BitCast(WordTag<uint32_t>(), words));
}

// QuantizedRange::Round, to integers of T's size.
template <class T = uint8_t>
class Rounder {
 public:
  HWY_INLINE explicit Rounder(const QuantizedRange& range)
      : low_(Splat(static_cast<float>(range.low - range.zero_point))),
        high_(Splat(static_cast<float>(range.high - range.zero_point))),
        zero_point_(hn::Set(kInts, range.zero_point)) {}

  HWY_INLINE auto operator()(Floats steps) const {
    const Floats rounded = hn::Add(AtMost(high_, AtLeast(low_, steps)), Splat(kRoundingBias));
    return LowBits<T>(hn::Add(hn::BitCast(kInts, rounded), zero_point_));
  }

 private:
  Floats low_;
  Floats high_;
  Ints zero_point_;
};

// (stored - zero_point) * scale, for int16, or for bytes that XOR with `flip` makes unsigned.
class Scaler {
 public:
  HWY_INLINE Scaler(uint8_t flip, int32_t zero_point, float scale)
      : flip_(hn::Set(kInts, flip)), zero_point_(hn::Set(kInts, zero_point + flip)), scale_(Splat(scale)) {}

  template <class V>
  HWY_INLINE Floats operator()(V stored) const {
    return hn::Mul(hn::ConvertTo(kFloats, hn::Sub(hn::Xor(hn::PromoteTo(kInts, stored), flip_), zero_point_)), scale_);
  }

 private:
  Ints flip_;
  Ints zero_point_;
  Floats scale_;
};

TL_END_KERNELS
