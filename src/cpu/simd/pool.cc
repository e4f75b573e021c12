#include "cpu/pool_kernels.h"
#include "cpu/simd/lanes.h"
#include "cpu/simd/overlap.h"

TL_BEGIN_KERNELS

// Each kind of pooling has the type that it stores, the type that it computes in, and three steps.
struct MaxFloats {
  using Stored = float;
  using Lane = float;

  template <class D>
  HWY_INLINE auto Start(D d) const {
    return hn::Set(d, finish.low);
  }
  template <class D>
  HWY_INLINE auto Add(D d, hn::Vec<D> most, const float* x) const {
    return AtLeast(most, hn::LoadU(d, x));
  }
  template <class D>
  HWY_INLINE void Store(D d, hn::Vec<D> most, float* y) const {
    hn::StoreU(hn::Min(most, hn::Set(d, finish.high)), d, y);
  }

  PoolFinish finish;
  float size;
};

struct MaxBytes {
  using Stored = uint8_t;
  using Lane = uint8_t;

  template <class D>
  HWY_INLINE auto Start(D d) const {
    return hn::Set(d, static_cast<uint8_t>(finish.low));
  }
  template <class D>
  HWY_INLINE auto Add(D d, hn::Vec<D> most, const uint8_t* x) const {
    return hn::Max(hn::Xor(hn::LoadU(d, x), hn::Set(d, finish.flip)), most);
  }
  template <class D>
  HWY_INLINE void Store(D d, hn::Vec<D> most, uint8_t* y) const {
    hn::StoreU(hn::Xor(hn::Min(most, hn::Set(d, static_cast<uint8_t>(finish.high))), hn::Set(d, finish.flip)), d, y);
  }

  PoolFinish finish;
  float size;
};

template <bool kSquares>
struct MeanFloats {
  using Stored = float;
  using Lane = float;

  template <class D>
  HWY_INLINE auto Start(D d) const {
    return hn::Zero(d);
  }
  template <class D>
  HWY_INLINE auto Add(D d, hn::Vec<D> sum, const float* x) const {
    const auto term = hn::LoadU(d, x);
    return kSquares ? hn::MulAdd(term, term, sum) : hn::Add(sum, term);
  }
  template <class D>
  HWY_INLINE void Store(D d, hn::Vec<D> sum, float* y) const {
    auto mean = hn::Mul(sum, hn::Set(d, share));
    if constexpr (kSquares) mean = hn::Sqrt(mean);
    hn::StoreU(AtMost(AtLeast(mean, hn::Set(d, finish.low)), hn::Set(d, finish.high)), d, y);
  }

  PoolFinish finish;
  float size;
  float share = 1 / size;
};

template <class T>
struct AverageIntegers {
  using Stored = T;
  using Lane = int32_t;

  template <class D>
  HWY_INLINE auto Start(D d) const {
    return hn::Set(d, -finish.flip * static_cast<int32_t>(size));
  }
  template <class D>
  HWY_INLINE auto Add(D d, hn::Vec<D> sum, const T* x) const {
    const hn::Rebind<T, D> narrow;
    return hn::Add(sum, hn::PromoteTo(d, hn::Xor(hn::LoadU(narrow, x), hn::Set(narrow, finish.flip))));
  }
  template <class D>
  HWY_INLINE void Store(D d, hn::Vec<D> sum, T* y) const {
    const hn::Rebind<float, D> floats;
    const hn::Rebind<T, D> narrow;
    const auto exact = hn::ConvertTo(floats, sum);
    const auto away = hn::Add(exact, hn::CopySignToAbs(hn::Set(floats, half), exact));
    const auto average = hn::ConvertInRangeTo(d, hn::Div(away, hn::Set(floats, size)));
    const auto stored =
        hn::Clamp(hn::DemoteTo(narrow, hn::Add(average, hn::Set(d, finish.flip))),
                  hn::Set(narrow, static_cast<T>(finish.low)), hn::Set(narrow, static_cast<T>(finish.high)));
    hn::StoreU(hn::Xor(stored, hn::Set(narrow, finish.flip)), narrow, y);
  }

  PoolFinish finish;
  float size;
  float half = static_cast<float>(static_cast<int32_t>(size) >> 1) + 0.5F;  // The 0.5 keeps quotients off the integers.
};

// Pools kCount vectors at once, which lie `x_gap` apart in the input and `y_gap` in the output.
template <int kCount, class Kind, class D, class T>
HWY_INLINE void PoolVectors(const Kind& kind, D d, const PoolWindows& w, const T* x, int64_t x_gap, T* y,
                            int64_t y_gap) {
  hn::Vec<D> results[kCount];
  TL_UNROLL for (int i = 0; i < kCount; ++i) results[i] = kind.Start(d);
  for (int64_t r = 0; r < w.rows; ++r) {
    for (int64_t c = 0; c < w.columns; ++c) {
      const T* tap = x + (r * w.row_stride + c * w.column_stride);
      TL_UNROLL for (int i = 0; i < kCount; ++i) results[i] = kind.Add(d, results[i], tap + i * x_gap);
    }
  }
  TL_UNROLL for (int i = 0; i < kCount; ++i) kind.Store(d, results[i], y + i * y_gap);
}

template <class Kind>
void PoolWith(const void* input, void* output, const PoolWindows& windows, const PoolFinish& finish) {
  constexpr int64_t kTogether = 4;
  const PoolWindows w = windows;
  const Kind kind{finish, static_cast<float>(w.rows * w.columns)};
  const auto* x = static_cast<const typename Kind::Stored*>(input);
  auto* y = static_cast<typename Kind::Stored*>(output);
  const hn::ScalableTag<typename Kind::Lane> whole;
  const auto lanes = static_cast<int64_t>(hn::Lanes(whole));
  if (w.windows < kTogether && w.count >= kTogether * lanes) {
    for (int64_t i = 0; i < w.windows; ++i) {
      Cover(w.count, kTogether * lanes, [&](int64_t at) HWY_ATTR {
        PoolVectors<kTogether>(kind, whole, w, x + i * w.window_stride + at, lanes, y + i * w.count + at, lanes);
      });
    }
    return;
  }
  // With too few windows, one is pooled four times over: its chain of additions leaves the time for that.
  const int64_t group = w.windows < kTogether ? 1 : kTogether;
  const int64_t x_gap = group == 1 ? 0 : w.window_stride;
  const int64_t y_gap = group == 1 ? 0 : w.count;
  WithFittingTag(whole, w.count, [&](auto d) HWY_ATTR {
    Cover(w.windows, group, [&](int64_t i) HWY_ATTR {
      Cover(w.count, hn::Lanes(d), [&](int64_t at) HWY_ATTR {
        PoolVectors<kTogether>(kind, d, w, x + i * w.window_stride + at, x_gap, y + i * w.count + at, y_gap);
      });
    });
  });
}

// Calls body(tag, offset of a vector's window, offset of its result).
template <class Body>
HWY_INLINE void ForEachVector(const PoolWindows& w, const Body& body) {
  WithFittingTag(hn::ScalableTag<float>(), w.count, [&](auto d) HWY_ATTR {
    for (int64_t i = 0; i < w.windows; ++i) {
      Cover(w.count, hn::Lanes(d), [&](int64_t at) HWY_ATTR { body(d, i * w.window_stride + at, i * w.count + at); });
    }
  });
}

void Argmax(const float* x, float* values, float* places, const PoolWindows& windows, float first, float down,
            float across) {
  const PoolWindows w = windows;
  ForEachVector(w, [&](auto d, int64_t window, int64_t result) HWY_ATTR {
    auto most = hn::LoadU(d, x + window);
    auto top = hn::Set(d, first);
    auto where = top;
    for (int64_t c = 0; c < w.columns; ++c, top = hn::Add(top, hn::Set(d, across))) {
      auto place = top;
      for (int64_t r = 0; r < w.rows; ++r, place = hn::Add(place, hn::Set(d, down))) {
        const auto value = hn::LoadU(d, x + (window + r * w.row_stride + c * w.column_stride));
        const auto greater = hn::Gt(value, most);
        most = hn::IfThenElse(greater, value, most);
        where = hn::IfThenElse(greater, place, where);
      }
    }
    hn::StoreU(most, d, values + result);
    hn::StoreU(where, d, places + result);
  });
}

void Unpool(const float* values, const float* places, float* y, const PoolWindows& windows) {
  const PoolWindows w = windows;
  ForEachVector(w, [&](auto d, int64_t window, int64_t result) HWY_ATTR {
    const auto value = hn::LoadU(d, values + result);
    const auto where = hn::Floor(hn::LoadU(d, places + result));
    auto place = hn::Zero(d);
    for (int64_t r = 0; r < w.rows; ++r) {
      for (int64_t c = 0; c < w.columns; ++c, place = hn::Add(place, hn::Set(d, 1))) {
        hn::StoreU(hn::IfThenElseZero(hn::Eq(where, place), value), d,
                   y + (window + r * w.row_stride + c * w.column_stride));
      }
    }
  });
}

TL_END_KERNELS

TL_EXPORT_KERNELS(PoolKernels, {.max_floats = PoolWith<MaxFloats>,
                                .max_bytes = PoolWith<MaxBytes>,
                                .average_floats = PoolWith<MeanFloats<false>>,
                                .average_bytes = PoolWith<AverageIntegers<uint8_t>>,
                                .average_shorts = PoolWith<AverageIntegers<int16_t>>,
                                .l2_floats = PoolWith<MeanFloats<true>>,
                                .argmax = Argmax,
                                .unpool = Unpool})
