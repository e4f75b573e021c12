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

HWY_INLINE Floats Rescaled(const LevelMapping& m, Floats x) {
  return hn::Add(hn::Mul(hn::Add(x, Splat(m.offset)), Splat(m.step)), Splat(m.base));
}

HWY_FLATTEN void Quantize(const LevelMapping m, const float* x, uint8_t* y, int64_t count) {
  const Floats away = Splat(m.tie == Tie::kAwayFromZero ? 0.5F : 0);
  const Floats up = Splat(m.tie == Tie::kUp ? 0.5F : 0);
  ForVectors(count, [=](auto at) HWY_ATTR {
    const Floats bounded = AtMost(AtLeast(at.Load(kFloats, x), Splat(m.bounds.low)), Splat(m.bounds.high));
    const Floats exact = hn::Sub(hn::Mul(hn::Sub(bounded, Splat(m.origin)), Splat(m.scale)), Splat(m.shift));
    const Floats whole = hn::CopySignToAbs(Splat(0x1p23F), exact);
    const Floats even = hn::Sub(hn::Add(exact, whole), whole);
    const Floats rest = hn::Sub(exact, even);
    const Floats turn = hn::IfThenElseZero(hn::Eq(rest, hn::Add(hn::CopySignToAbs(away, exact), up)), Splat(2));
    const Floats level = Rescaled(m, hn::MulAdd(turn, rest, even));
    const Floats stored = hn::Min(hn::IfThenElseZero(hn::Gt(level, Splat(0)), level), Splat(255));
    at.Store(LowBits(hn::ConvertInRangeTo(kInts, stored)), y);
  });
}

HWY_FLATTEN void Dequantize(const LevelMapping m, const uint8_t* x, float* y, int64_t count) {
  ForVectors(count, [=](auto at) HWY_ATTR {
    at.Store(Rescaled(m, hn::ConvertTo(kFloats, hn::PromoteTo(kInts, at.Load(kWordBytes, x)))), y);
  });
}

// With the factor as upper * 2^32 + lower, the upper half of the product needs only lanes of 32 bits.
HWY_FLATTEN void Shrink(ChangeRange::Shrinking by, const int32_t* x, uint8_t* y, int64_t count) {
  const auto lower_bits = static_cast<int32_t>(by.factor);
  const Ints lower = hn::Set(kInts, lower_bits);
  const Ints upper = hn::Set(kInts, static_cast<int32_t>((by.factor - lower_bits) >> 32));
  const Ints fraction = hn::Set(kInts, static_cast<int32_t>(by.offset & 0xFFFF));
  const Ints whole = hn::Set(kInts, static_cast<int32_t>(std::clamp<int64_t>(by.offset >> 16, -(1 << 20), 1 << 20)));
  ForVectors(count, [=](auto at) HWY_ATTR {
    const Ints level = at.Load(kInts, x);
    const Ints product = hn::Add(hn::Mul(level, upper), hn::MulHigh(level, lower));
    const Ints carry = hn::ShiftRight<16>(hn::Add(hn::And(product, hn::Set(kInts, 0xFFFF)), fraction));
    at.Store(hn::DemoteTo(kWordBytes, hn::Add(hn::Add(hn::ShiftRight<16>(product), whole), carry)), y);
  });
}

TL_END_KERNELS

TL_EXPORT_KERNELS(RescaleKernels, {Apply, Quantize, Dequantize, Shrink})
