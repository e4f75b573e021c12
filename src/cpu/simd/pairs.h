// What the elementwise kernels with two inputs share.
#pragma once

#include <type_traits>

#include "cpu/span_kernels.h"
// clang-format off
#include "cpu/simd/lanes.h"
// clang-format on

TL_BEGIN_KERNELS

// y = function(a, b), on vectors of tag D.
template <class D, class Function>
HWY_INLINE void ForPairs(D d, const Span& span, const Function& function) {
  using In = hn::TFromD<D>;
  using Out = hn::TFromV<decltype(function(hn::Zero(d), hn::Zero(d)))>;
  const int64_t period = span.period > 0 ? span.period : span.count;
  const int64_t a_step = span.periodic == 0 ? 0 : period;
  const int64_t b_step = span.periodic == 1 ? 0 : period;
  const auto* a = static_cast<const In*>(span.inputs[0]);
  const auto* b = static_cast<const In*>(span.inputs[1]);
  auto* y = static_cast<Out*>(span.y);
  if (span.held) {
    for (const In* end = a + span.count; a < end; a += period, ++b, y += period) {
      ForVectors<hn::MaxLanes(D())>(
          period, [&, held = hn::Set(d, *b)](auto at) HWY_ATTR { at.Store(function(at.Load(d, a), held), y); });
    }
    return;
  }
  for (int64_t left = span.count;; left -= period, a += a_step, b += b_step, y += period) {
    ForVectors<hn::MaxLanes(D())>(HWY_MIN(left, period),
                                  [&](auto at) HWY_ATTR { at.Store(function(at.Load(d, a), at.Load(d, b)), y); });
    if (left <= period) return;
  }
}

template <Binary::Kind kKind, class V>
HWY_INLINE V Combine(V a, V b) {
  using enum Binary::Kind;
  if constexpr (kKind == kAdd) return hn::Add(a, b);
  if constexpr (kKind == kSub) return hn::Sub(a, b);
  if constexpr (kKind == kMul) return hn::Mul(a, b);
  if constexpr (kKind == kDiv) return hn::Div(a, b);
  if constexpr (kKind == kMaximum) return AtLeast(b, a);
  if constexpr (kKind == kMinimum) return AtMost(b, a);
  if constexpr (kKind == kMaximumOrNan) return hn::IfThenElse(hn::IsNaN(a), a, AtLeast(b, a));
  if constexpr (kKind == kMinimumOrNan) return hn::IfThenElse(hn::IsNaN(a), a, AtMost(b, a));
  if constexpr (kKind == kSquaredDifference) return hn::Mul(hn::Sub(a, b), hn::Sub(a, b));
  if constexpr (kKind == kPrelu) return hn::MaskedMulOr(a, hn::Lt(a, hn::Zero(hn::DFromV<V>())), a, b);
}

// Kernel<kind>::Run if `kind` is among kKinds, and otherwise null.
template <template <auto> class Kernel, auto... kKinds>
SpanKernel KernelFor(std::common_type_t<decltype(kKinds)...> kind) {
  SpanKernel kernel = nullptr;
  ((kernel = kind == kKinds ? Kernel<kKinds>::Run : kernel), ...);
  return kernel;
}

TL_END_KERNELS
