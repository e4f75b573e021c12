// The last steps of a convolution's sums: clamping, rounding and storing.
#pragma once

#include "cpu/layer_kernels.h"
#include "cpu/simd/target.h"

TL_BEGIN_KERNELS

using FloatTag = hn::ScalableTag<float>;
using IntTag = hn::ScalableTag<int32_t>;
using FloatVector = hn::Vec<FloatTag>;
using IntVector = hn::Vec<IntTag>;
constexpr ptrdiff_t kLanes = hn::MaxLanes(FloatTag());
constexpr ptrdiff_t kVectorBytes = 4 * kLanes;
constexpr bool kMasksAreFree = HWY_TARGET <= HWY_AVX3;

template <class D>
HWY_NOINLINE void StorePartOutOfLine(hn::Vec<D> v, D d, hn::TFromD<D>* to, size_t count) {
  hn::StoreN(v, d, to, count);
}

// Stores the first `count` lanes, or all of them if there are no more than that.
template <class D>
HWY_INLINE void StoreUpTo(hn::Vec<D> v, D d, std::byte* to, ptrdiff_t count) {
  auto* lanes = reinterpret_cast<hn::TFromD<D>*>(to);
  if (HWY_LIKELY(count >= static_cast<ptrdiff_t>(hn::MaxLanes(D())))) {
    hn::StoreU(v, d, lanes);
  } else if constexpr (kMasksAreFree) {
    hn::BlendedStore(v, hn::FirstN(d, static_cast<size_t>(count)), d, lanes);
  } else {
    StorePartOutOfLine(v, d, lanes, static_cast<size_t>(count));
  }
}

template <class D>
HWY_INLINE hn::Vec<D> LoadFrom(D d, const std::byte* from) {
  return hn::LoadU(d, reinterpret_cast<const hn::TFromD<D>*>(from));
}

// A Finish in registers. x86 returns the second operand if one is NaN, so NaN stays NaN as in Clamp.
class Finisher {
 public:
  HWY_INLINE explicit Finisher(const Finish& finish)
      : low_(hn::Set(FloatTag(), finish.low)),
        high_(hn::Set(FloatTag(), finish.high)),
        zero_point_(hn::Set(IntTag(), finish.zero_point)) {}

  HWY_INLINE void StoreReal(FloatVector x, std::byte* to, ptrdiff_t count) const {
    StoreUpTo(Clamped(x), FloatTag(), to, count);
  }

  HWY_INLINE void StoreBytes(FloatVector steps, std::byte* to, ptrdiff_t count) const {
    // Adding 1.5 * 2^23 rounds to even and leaves the integer in the low bits.
    const FloatVector shift = hn::Set(FloatTag(), 0x1.8p23F);
    const FloatVector shifted = hn::Add(Clamped(steps), shift);
    const hn::RebindToUnsigned<IntTag> words;
    const hn::Rebind<uint8_t, IntTag> bytes;
    const auto stored = hn::Add(hn::BitCast(words, shifted), hn::BitCast(words, zero_point_));
    StoreUpTo(hn::TruncateTo(bytes, stored), bytes, to, count);
  }

 private:
  HWY_INLINE FloatVector Clamped(FloatVector x) const { return hn::Min(high_, hn::Max(low_, x)); }

  FloatVector low_;
  FloatVector high_;
  IntVector zero_point_;
};

TL_END_KERNELS
