// The step that every kind of reduction repeats.
#pragma once

#include <cmath>
#include <limits>

#include "ops/numbers.h"
#include "ops/reduce.h"

namespace tl {

// Calls body(identity, combine), where combine(total, x) is the next total.
template <class Wide, class Body>
void WithCombiner(Reduce::Kind kind, const Body& body) {
  using enum Reduce::Kind;
  using Limits = std::numeric_limits<Wide>;
  const Wide least = Limits::has_infinity ? -Limits::infinity() : Limits::lowest();
  const Wide greatest = Limits::has_infinity ? Limits::infinity() : Limits::max();
  // clang-format off
  switch (kind) {
    case kProd: return body(Wide{1}, [](Wide total, Wide x) { return Times(total, x); });
    case kMax: return body(least, [](Wide total, Wide x) { return std::max(total, x); });
    case kMin: return body(greatest, [](Wide total, Wide x) { return std::min(total, x); });
    case kMaxOrNan: return body(least, [](Wide total, Wide x) { return std::isnan(x) ? x : std::max(total, x); });
    case kMinOrNan: return body(greatest, [](Wide total, Wide x) { return std::isnan(x) ? x : std::min(total, x); });
    case kAny: return body(Wide{0}, [](Wide total, Wide x) { return static_cast<Wide>(total != 0 || x != 0); });
    case kAll: return body(Wide{1}, [](Wide total, Wide x) { return static_cast<Wide>(total != 0 && x != 0); });
    default: return body(Wide{0}, [](Wide total, Wide x) { return Plus(total, x); });
  }
  // clang-format on
}

// totals[i] = combine(totals[i], x[i])
template <class Wide>
void CombineEach(Reduce::Kind kind, Wide* totals, const Wide* x, int64_t count) {
  WithCombiner<Wide>(kind, [&](Wide, auto combine) { std::transform(totals, totals + count, x, totals, combine); });
}

// The result for no elements. For an integer `dtype`, it is one that can be stored.
template <class Wide>
Wide IdentityOf(Reduce::Kind kind, DType dtype) {
  double identity = 0;
  WithCombiner<double>(kind, [&](double value, auto) { identity = value; });
  alignas(8) std::byte stored[8];
  Wide result{};
  NumberFormat(dtype).Store(&identity, 1, stored);
  NumberFormat(dtype).Load(stored, 1, &result);
  return result;
}

// Calls body(Wide{}) with a type in which long sums stay accurate.
template <class Body>
void WithTotalType(bool real, const Body& body) {
  real ? body(double{}) : body(int64_t{});
}

}  // namespace tl
