// Covers a run of any length with whole vectors: the widest that fit, with the last one moved back to end with the run.
// So it suits only work that may be done twice. Like target.h, it is included last.
#pragma once

#include "cpu/simd/target.h"

TL_BEGIN_KERNELS

// Calls body(tag) with the widest tag, `d` or narrower, that has at most `count` lanes.
template <class D, class Body>
HWY_INLINE void WithFittingTag(D d, int64_t count, const Body& body) {
  if constexpr (hn::MaxLanes(D()) > 1) {
    if (count < static_cast<int64_t>(hn::Lanes(d))) {
      return WithFittingTag(hn::CappedTag<hn::TFromD<D>, hn::MaxLanes(D()) / 2>(), count, body);
    }
  }
  body(d);
}

// Calls body(offset) for spans of `width` that cover `count`, which is no less than `width`.
template <class Body>
HWY_INLINE void Cover(int64_t count, int64_t width, const Body& body) {
  const int64_t last = count - width;
  for (int64_t at = 0;; at = std::min(at + width, last)) {
    body(at);
    if (at == last) return;
  }
}

TL_END_KERNELS
