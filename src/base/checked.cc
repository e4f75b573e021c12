#include "base/checked.h"

#include <limits>

namespace tl {
namespace {

constexpr int64_t kMax = std::numeric_limits<int64_t>::max();

uint64_t Magnitude(int64_t x) { return x < 0 ? 0 - static_cast<uint64_t>(x) : static_cast<uint64_t>(x); }

}  // namespace

int64_t CheckedAdd(int64_t a, int64_t b) {
  Require(b >= 0 ? a <= kMax - b : a >= -kMax - b, "{} + {} is too large a size", a, b);
  return a + b;
}

int64_t CheckedMul(int64_t a, int64_t b) {
  const uint64_t x = Magnitude(a);
  const uint64_t y = Magnitude(b);
  Require((x | y) >> 31 == 0 || y == 0 || x <= static_cast<uint64_t>(kMax) / y, "{} x {} is too large a size", a, b);
  return a * b;
}

}  // namespace tl
