// The integer arithmetic that 16-bit and recurrent models are calibrated for. Where upstream's overflows, it saturates.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>

#include "base/error.h"

namespace tl {

template <class To, class From>
constexpr To Saturate(From x) {
  return static_cast<To>(std::clamp<From>(x, std::numeric_limits<To>::min(), std::numeric_limits<To>::max()));
}

// a * b / 2^31, rounding halves up.
constexpr int32_t DoublingHighProduct(int32_t a, int32_t b) {
  return Saturate<int32_t>((int64_t{a} * b + (int64_t{1} << 30)) >> 31);
}

// x / 2^bits, rounding halves away from zero, for bits in [0, 62].
constexpr int32_t RoundingShiftRight(int32_t x, int bits) {
  if (bits == 0) return x;
  return static_cast<int32_t>((int64_t{x} + (int64_t{1} << (bits - 1)) - (x < 0 ? 1 : 0)) >> bits);
}

// The real number mantissa * 2^(shift - 31).
struct FixedMultiplier {
  int32_t mantissa = 0;
  int shift = 0;

  // An Error unless `real` is in [0, 2^30).
  static FixedMultiplier Of(double real) {
    Require(real >= 0 && real < 0x1p30, "the quantisation scales have the ratio {}", real);
    int exponent = 0;
    int64_t bits = std::llround(std::frexp(real, &exponent) * 0x1p31);
    if (bits == int64_t{1} << 31) {
      bits /= 2;
      ++exponent;
    }
    return exponent < -31 ? FixedMultiplier{} : FixedMultiplier{static_cast<int32_t>(bits), exponent};
  }

  // Rounds twice: after the product, and after the shift.
  constexpr int32_t Apply(int32_t x) const {
    const auto raised = Saturate<int32_t>(x * (int64_t{1} << std::max(shift, 0)));
    return RoundingShiftRight(DoublingHighProduct(raised, mantissa), std::max(-shift, 0));
  }

  constexpr int64_t ShortMantissa() const { return std::min<int64_t>((int64_t{mantissa} + (1 << 15)) >> 16, 0x7fff); }

  // For sums of up to 48 bits. It keeps 15 bits of the mantissa, and rounds once.
  constexpr int32_t ApplyWide(int64_t x) const {
    constexpr int64_t kLimit = int64_t{1} << 47;
    const int64_t product = std::clamp(x, -kLimit, kLimit) * ShortMantissa();
    const int bits = 15 - shift;
    if (bits <= 0) return Saturate<int32_t>(Saturate<int32_t>(product) * (int64_t{1} << -bits));
    return Saturate<int32_t>((product + (int64_t{1} << (bits - 1))) >> bits);
  }
};

}  // namespace tl
