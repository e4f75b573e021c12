#include "cpu/rescale_kernels.h"
// clang-format off
#include "cpu/simd/lanes.h"
// clang-format on

TL_BEGIN_KERNELS

HWY_INLINE Ints SaturatingShiftLeft(Ints x, int bits) {
  const Ints shifted = hn::ShiftLeftSame(x, bits);
  const Ints extreme = hn::Xor(hn::BroadcastSignBit(x), hn::Set(kInts, INT32_MAX));
  return hn::IfThenElse(hn::Eq(hn::ShiftRightSame(shifted, bits), x), shifted, extreme);
}

// The mantissa is not negative, so this cannot overflow.
HWY_INLINE Ints HighProduct(Ints x, Ints mantissa) {
  const hn::Repartition<uint64_t, WordTag<int32_t>> wide;
  const auto rounded = [&](auto product) { return hn::Add(hn::BitCast(wide, product), hn::Set(wide, 1U << 30)); };
  const auto even = hn::ShiftRight<31>(rounded(hn::MulEven(x, mantissa)));
  const auto odd = hn::ShiftLeft<1>(rounded(hn::MulOdd(x, mantissa)));
  return hn::OddEven(hn::BitCast(kInts, odd), hn::BitCast(kInts, even));
}

HWY_INLINE Ints RoundedShiftRight(Ints x, int bits) {
  const Ints mask = hn::Set(kInts, static_cast<int32_t>((1U << bits) - 1));
  const Ints threshold = hn::Sub(hn::ShiftRight<1>(mask), hn::BroadcastSignBit(x));
  return hn::Sub(hn::ShiftRightSame(x, bits), hn::VecFromMask(kInts, hn::Gt(hn::And(x, mask), threshold)));
}

void Apply(FixedMultiplier multiplier, int32_t* values, int64_t count) {
  const Ints mantissa = hn::Set(kInts, multiplier.mantissa);
  const int shift = multiplier.shift;
  ForVectors(count, [&](auto place) {
    const Ints x = place.Load(kInts, values);
    place.Store(shift > 0 ? HighProduct(SaturatingShiftLeft(x, shift), mantissa)
                          : RoundedShiftRight(HighProduct(x, mantissa), -shift),
                values);
  });
}

TL_END_KERNELS

TL_EXPORT_KERNELS(RescaleKernels, {Apply})
