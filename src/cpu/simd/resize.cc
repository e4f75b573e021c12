#include <utility>

#include "cpu/resize_kernels.h"
#include "cpu/simd/overlap.h"

TL_BEGIN_KERNELS

using Floats = hn::ScalableTag<float>;

// Without fusing, so that bytes round as in the portable kernel.
template <class D>
HWY_INLINE hn::Vec<D> Mix(D d, const float* a, const float* b, float weight) {
  const auto first = hn::LoadU(d, a);
  return hn::Add(first, hn::Mul(hn::Sub(hn::LoadU(d, b), first), hn::Set(d, weight)));
}

// Calls body(tag, offset).
template <class Body>
HWY_INLINE void ForEachVector(int64_t count, const Body& body) {
  WithFittingTag(Floats(), count, [&](auto d) HWY_ATTR {
    const auto lanes = static_cast<int64_t>(hn::Lanes(d));
    for (int64_t at = 0; at < count - lanes; at += lanes) body(d, at);
    body(d, count - lanes);
  });
}

void Widen(const uint8_t* x, float* y, int64_t count, uint8_t flip) {
  ForEachVector(count, [=](auto d, int64_t at) HWY_ATTR {
    const hn::Rebind<uint8_t, decltype(d)> bytes;
    const auto stored = hn::Xor(hn::LoadU(bytes, x + at), hn::Set(bytes, flip));
    hn::StoreU(hn::ConvertTo(d, hn::PromoteTo(hn::Rebind<int32_t, decltype(d)>(), stored)), d, y + at);
  });
}

void Stretch(const float* x, float* y, std::span<const ResizeTap> taps, int64_t channels) {
  const int64_t count = std::max(channels, kLeastStretchedChannels);
  WithFittingTag(Floats(), count, [&](auto d) HWY_ATTR {
    const auto lanes = static_cast<int64_t>(hn::Lanes(d));
    const auto mix = [=](const ResizeTap& tap, int64_t at, float* pixel) HWY_ATTR {
      hn::StoreU(Mix(d, x + tap.low + at, x + tap.high + at, tap.weight), d, pixel + at);
    };
    float* pixel = y;
    if (count == lanes) {
      for (const ResizeTap& tap : taps) mix(tap, 0, std::exchange(pixel, pixel + channels));
      return;
    }
    for (const ResizeTap tap : taps) {
      for (int64_t at = 0; at < count - lanes; at += lanes) mix(tap, at, pixel);
      mix(tap, count - lanes, std::exchange(pixel, pixel + channels));
    }
  });
}

void MixFloats(const float* a, const float* b, float weight, float* y, int64_t count) {
  ForEachVector(count, [=](auto d, int64_t at) HWY_ATTR { hn::StoreU(Mix(d, a + at, b + at, weight), d, y + at); });
}

template <class D>
HWY_INLINE auto MixAndRound(D d, const float* a, const float* b, float weight) {
  return hn::ConvertInRangeTo(hn::Rebind<int32_t, D>(), hn::Add(Mix(d, a, b, weight), hn::Set(d, 0.5F)));
}

HWY_FLATTEN void MixBytes(const float* a, const float* b, float weight, uint8_t* y, int64_t count, uint8_t flip) {
  const hn::Repartition<uint8_t, Floats> bytes;
  const hn::Repartition<int16_t, Floats> halves;
  const auto lanes = static_cast<int64_t>(hn::Lanes(Floats()));
  if (count < 4 * lanes) {
    const hn::CappedTag<float, 1> one;
    for (int64_t at = 0; at < count; ++at)
      y[at] = static_cast<uint8_t>(hn::GetLane(MixAndRound(one, a + at, b + at, weight)) ^ flip);
    return;
  }
  Cover(count, 4 * lanes, [=](int64_t at) HWY_ATTR {
    const auto pair = [&](int64_t from) HWY_ATTR {
      return hn::OrderedDemote2To(halves, MixAndRound(Floats(), a + from, b + from, weight),
                                  MixAndRound(Floats(), a + from + lanes, b + from + lanes, weight));
    };
    hn::StoreU(hn::Xor(hn::OrderedDemote2To(bytes, pair(at), pair(at + 2 * lanes)), hn::Set(bytes, flip)), bytes,
               y + at);
  });
}

TL_END_KERNELS

TL_EXPORT_KERNELS(ResizeKernels, {.widen = Widen, .stretch = Stretch, .mix_floats = MixFloats, .mix_bytes = MixBytes})
