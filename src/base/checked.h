// Arithmetic on sizes that come from a model. Overflow is an Error.
#pragma once

#include <cstdint>
#include <utility>

#include "base/error.h"

namespace tl {

int64_t CheckedAdd(int64_t a, int64_t b);
int64_t CheckedMul(int64_t a, int64_t b);

template <class To, class From>
To CheckedCast(From value) {
  Require(std::in_range<To>(value), "{} is out of range", value);
  return static_cast<To>(value);
}

// For a >= 0 and b > 0.
constexpr int64_t CeilDiv(int64_t a, int64_t b) { return a / b + (a % b != 0 ? 1 : 0); }
constexpr int64_t RoundUp(int64_t a, int64_t multiple) { return CeilDiv(a, multiple) * multiple; }

}  // namespace tl
