// Sums, extremes and the places of extremes.
#include <limits>

#include "cpu/reduce_kernels.h"
// clang-format off
#include "cpu/simd/lanes.h"
// clang-format on

TL_BEGIN_KERNELS

template <class T>
using Total = hwy::If<hwy::IsFloat<T>(), float, int32_t>;

template <class T, class At>
HWY_INLINE auto LoadFlipped(const At& at, const T* x, Ints flip) {
  Ints words;
  if constexpr (sizeof(T) == 1) {
    words = hn::PromoteTo(kInts, at.Load(kWordBytes, x));
  } else {
    words = hn::BitCast(kInts, at.Load(WordTag<T>(), x));
  }
  return hn::BitCast(WordTag<Total<T>>(), hn::Xor(words, flip));
}

HWY_INLINE Ints FlipOf(const Matrix& x) { return hn::Set(kInts, static_cast<int32_t>(x.flip)); }

template <class T, Reduce::Kind kKind>
struct Totals {
  static constexpr WordTag<Total<T>> kTag{};
  using V = hn::Vec<WordTag<Total<T>>>;

  static constexpr bool kIsMax = Reduce::IsMax(kKind);
  static constexpr bool kKeepsNan = kKind >= Reduce::Kind::kMaxOrNan;

  static HWY_INLINE V Identity() {
    using Limits = std::numeric_limits<Total<T>>;
    if constexpr (kKind == Reduce::Kind::kSum) return hn::Zero(kTag);
    if constexpr (kIsMax) return hn::Set(kTag, Limits::has_infinity ? -Limits::infinity() : Limits::min());
    return hn::Set(kTag, Limits::has_infinity ? Limits::infinity() : Limits::max());
  }
  static HWY_INLINE V Next(V total, V x) {
    if constexpr (kKind == Reduce::Kind::kSum) return hn::Add(total, x);
    const V extreme = kIsMax ? AtLeast(total, x) : AtMost(total, x);
    if constexpr (kKeepsNan) return hn::IfThenElse(hn::IsNaN(x), x, extreme);
    return extreme;
  }
  static HWY_INLINE Total<T> Across(V totals) {
    if constexpr (kKind == Reduce::Kind::kSum) return hn::ReduceSum(kTag, totals);
    if constexpr (kKeepsNan) {
      if (!hn::AllFalse(kTag, hn::IsNaN(totals))) return std::numeric_limits<float>::quiet_NaN();
    }
    return kIsMax ? hn::ReduceMax(kTag, totals) : hn::ReduceMin(kTag, totals);
  }

  // Short chains, here and below, overlap in the processor and lose less to rounding.
  static constexpr int64_t kChain = 16;

  static HWY_FLATTEN void OfRows(const Matrix& x, void* totals) {
    const auto* data = static_cast<const T*>(x.data);
    auto* y = static_cast<Total<T>*>(totals);
    const Ints flip = FlipOf(x);
    const int64_t width = x.width;
    int64_t row = 0;
    if constexpr (hwy::IsFloat<T>()) {
      row = ForNarrowRows(data, x.rows, width, [&](int64_t first, const auto& columns) HWY_ATTR {
        V total = Identity();
        TL_UNROLL for (const V& column : columns) total = Next(total, column);
        hn::StoreU(total, kTag, y + first);
      });
    }
    for (const int64_t rows = x.rows; row < rows; ++row) {
      V total = Identity();
      for (int64_t first = 0; first < width; first += kChain * kWordLanes) {
        V part = Identity();
        ForVectors(HWY_MIN(kChain * kWordLanes, width - first), [&](auto at) HWY_ATTR {
          part = Next(part, at.Or(LoadFlipped(at, data + row * width + first, flip), Identity()));
        });
        total = Next(total, part);
      }
      y[row] = Across(total);
    }
  }

  static HWY_FLATTEN void AddColumns(const Matrix& x, void* totals) {
    const Ints flip = FlipOf(x);
    const int64_t stride = x.stride;
    for (int64_t first = 0; first < x.rows; first += kChain) {
      const T* data = static_cast<const T*>(x.data) + first * stride;
      const int64_t rows = HWY_MIN(kChain, x.rows - first);
      ForVectors(x.width, [&](auto at) HWY_ATTR {
        V part = Identity();
        for (int64_t row = 0; row < rows; ++row) part = Next(part, LoadFlipped(at, data + row * stride, flip));
        at.Store(Next(at.Load(kTag, totals), part), totals);
      });
    }
  }
};

template <class T>
Totaller TotallerOf(Reduce::Kind kind) {
  using enum Reduce::Kind;
  if (kind == kSum) return {Totals<T, kSum>::OfRows, Totals<T, kSum>::AddColumns};
  if (kind == kMax) return {Totals<T, kMax>::OfRows, Totals<T, kMax>::AddColumns};
  if (kind == kMin) return {Totals<T, kMin>::OfRows, Totals<T, kMin>::AddColumns};
  if constexpr (hwy::IsFloat<T>()) {
    if (kind == kMaxOrNan) return {Totals<T, kMaxOrNan>::OfRows, Totals<T, kMaxOrNan>::AddColumns};
    if (kind == kMinOrNan) return {Totals<T, kMinOrNan>::OfRows, Totals<T, kMinOrNan>::AddColumns};
  }
  return {};
}

Totaller ChooseTotaller(Reduce::Kind kind, DType dtype) {
  if (dtype == DType::kF32) return TotallerOf<float>(kind);
  if (dtype == DType::kI32) return TotallerOf<int32_t>(kind);
  return Is8Bit(dtype) ? TotallerOf<uint8_t>(kind) : Totaller{};
}

HWY_FLATTEN void ScaleTotals(const float* totals, int64_t count, float scale, float* y) {
  ForVectors(count, [&](auto at) HWY_ATTR { at.Store(hn::Mul(at.Load(kFloats, totals), Splat(scale)), y); });
}

HWY_FLATTEN void RoundTotals(const int32_t* totals, int64_t count, int32_t offset, float scale,
                             const QuantizedRange& range, uint8_t* y) {
  const Rounder<> round(range);
  ForVectors(count, [&](auto at) HWY_ATTR {
    const Floats total = hn::ConvertTo(kFloats, hn::Sub(at.Load(kInts, totals), hn::Set(kInts, offset)));
    at.Store(round(hn::Mul(total, Splat(scale))), y);
  });
}

HWY_INLINE void StoreIndex(int32_t index, DType dtype, void* y, int64_t at) {
  if (dtype == DType::kI64) {
    static_cast<int64_t*>(y)[at] = index;
  } else {
    static_cast<int32_t*>(y)[at] = index;
  }
}

// The first greatest element that each lane has met. Nothing displaces a NaN that it begins with.
template <class V>
struct Peaks {
  HWY_INLINE void Offer(V x, Ints x_index) {
    index = hn::IfThenElse(hn::RebindMask(kInts, hn::Gt(x, value)), x_index, index);
    value = AtLeast(value, x);
  }

  template <class At>
  HWY_INLINE void Store(const At& at, DType dtype, void* y) const {
    if (dtype == DType::kI32) return at.Store(index, y);
    int32_t lanes[kWordLanes];
    hn::StoreU(index, kInts, lanes);
    for (size_t i = 0; i < at.count; ++i) static_cast<int64_t*>(y)[at.index + i] = lanes[i];
  }

  V value;
  Ints index;
};

template <class T>
HWY_FLATTEN void PeaksOfColumns(const Matrix& x, DType index, void* y) {
  const auto* data = static_cast<const T*>(x.data);
  const Ints flip = FlipOf(x);
  ForVectors(x.width, [&](auto at) HWY_ATTR {
    Peaks<hn::Vec<WordTag<Total<T>>>> peaks{LoadFlipped(at, data, flip), hn::Zero(kInts)};
    Ints here = hn::Zero(kInts);
    for (int64_t row = 1; row < x.rows; ++row) {
      here = hn::Add(here, hn::Set(kInts, 1));
      peaks.Offer(LoadFlipped(at, data + row * x.stride, flip), here);
    }
    peaks.Store(at, index, y);
  });
}

template <class T>
HWY_FLATTEN void PeaksOfRows(const Matrix& x, DType index, void* y) {
  constexpr WordTag<T> kTag;
  const Ints flip = FlipOf(x);
  int64_t row = 0;
  if constexpr (hwy::IsFloat<T>()) {
    row =
        ForNarrowRows(static_cast<const T*>(x.data), x.rows, x.width, [&](int64_t first, const auto& columns) HWY_ATTR {
          const Floats sign = hn::BitCast(kFloats, flip);
          Peaks<Floats> peaks{hn::Xor(columns[0], sign), hn::Zero(kInts)};
          int32_t here = 0;
          TL_UNROLL for (const Floats& column : columns) peaks.Offer(hn::Xor(column, sign), hn::Set(kInts, here++));
          peaks.Store(Place<true>{first, kWordLanes}, index, y);
        });
  }
  for (; row < x.rows; ++row) {
    const T* data = static_cast<const T*>(x.data) + row * x.width;
    const auto first = hn::Xor(hn::Set(kTag, data[0]), hn::BitCast(kTag, flip));
    Peaks<hn::Vec<WordTag<T>>> peaks{first, hn::Zero(kInts)};
    ForVectors(x.width, [&](auto at) HWY_ATTR {
      peaks.Offer(at.Or(LoadFlipped(at, data, flip), first),
                  hn::Add(hn::Iota(kInts, 0), hn::Set(kInts, static_cast<int32_t>(at.index))));
    });
    const auto beaten = hn::RebindMask(kInts, hn::Lt(peaks.value, hn::MaxOfLanes(kTag, peaks.value)));
    StoreIndex(hn::ReduceMin(kInts, hn::IfThenElse(beaten, hn::Set(kInts, hwy::LimitsMax<int32_t>()), peaks.index)),
               index, y, row);
  }
}

// Of 16-bit keys that hold an inverted byte above its index, the least is the first peak.
class ByteKeys {
 public:
  static constexpr int64_t kMaxCount = 256;

  HWY_INLINE explicit ByteKeys(uint32_t flip)
      : marks_(hn::Or(hn::Iota(kKeys, 0), hn::Set(kKeys, static_cast<uint16_t>(~flip << 8)))) {}

  // With `may_overread`, a whole vector past the end can be loaded, which is quicker than a part.
  HWY_INLINE int Least(const uint8_t* x, int64_t count, bool may_overread) const {
    Keys least = hn::Set(kKeys, 0xFFFF);
    Keys marks = marks_;
    ForVectors<kLanes>(count, [&](auto at) HWY_ATTR {
      constexpr hn::Rebind<uint8_t, decltype(kKeys)> kTag;
      const auto bytes = may_overread ? hn::LoadU(kTag, x + at.index) : at.Load(kTag, x);
      least = hn::Min(least, at.Or(hn::Xor(hn::ShiftLeft<8>(hn::PromoteTo(kKeys, bytes)), marks), least));
      marks = hn::Add(marks, hn::Set(kKeys, kLanes));
    });
    return LeastLane(least);
  }

 private:
  static constexpr hn::ScalableTag<uint16_t> kKeys{};
  static constexpr int64_t kLanes = hn::MaxLanes(kKeys);
  using Keys = hn::Vec<decltype(kKeys)>;

  // Sixteen bytes have an instruction of their own for this.
  template <class V>
  static HWY_INLINE int LeastLane(V keys) {
    constexpr hn::Half<hn::DFromV<V>> kHalf;
    if constexpr (sizeof(V) > 16) {
      return LeastLane(hn::Min(hn::LowerHalf(kHalf, keys), hn::UpperHalf(kHalf, keys)));
    } else {
      return hn::ReduceMin(hn::DFromV<V>(), keys);
    }
  }

  Keys marks_;
};

HWY_FLATTEN void PeaksOfByteRows(const Matrix& x, DType index, void* y) {
  const ByteKeys keys(x.flip);
  const int64_t width = x.width;
  const int64_t rows = x.rows;
  const auto* data = static_cast<const uint8_t*>(x.data);
  int64_t row = 0;
  if (width <= ByteKeys::kMaxCount) {
    for (const int64_t safe = rows - kByteLanes / width - 1; row < safe; ++row, data += width) {
      StoreIndex(keys.Least(data, width, true) & 0xFF, index, y, row);
    }
  }
  for (; row < rows; ++row, data += width) {
    int best = 256;
    int64_t where = 0;
    for (int64_t first = 0; first < width; first += ByteKeys::kMaxCount) {
      const int key = keys.Least(data + first, HWY_MIN(ByteKeys::kMaxCount, width - first), false);
      if (key >> 8 >= best) continue;
      best = key >> 8;
      where = first + (key & 0xFF);
    }
    StoreIndex(static_cast<int32_t>(where), index, y, row);
  }
}

PeakFinder ChoosePeakFinder(DType dtype) {
  if (dtype == DType::kF32) return {PeaksOfRows<float>, PeaksOfColumns<float>};
  if (dtype == DType::kI32) return {PeaksOfRows<int32_t>, PeaksOfColumns<int32_t>};
  return Is8Bit(dtype) ? PeakFinder{PeaksOfByteRows, PeaksOfColumns<uint8_t>} : PeakFinder{};
}

TL_END_KERNELS

TL_EXPORT_KERNELS(ReduceKernels, {.totaller = ChooseTotaller,
                                  .peak_finder = ChoosePeakFinder,
                                  .scale_totals = ScaleTotals,
                                  .round_totals = RoundTotals})
