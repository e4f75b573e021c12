#include "cpu/simd/depthwise_tile.h"

TL_BEGIN_KERNELS

struct ByteTaps {
  using Tag = IntTag;
  static constexpr ptrdiff_t kInputSize = 1;

  static HWY_INLINE IntVector Load(const std::byte* at) {
    return hn::PromoteTo(Tag(), LoadFrom(hn::Rebind<uint8_t, Tag>(), at));
  }

  // The upper half of each input is 0, so x86's quicker sum of two int16 products gives the whole product.
  static HWY_INLINE IntVector Step(IntVector x, IntVector w, IntVector sum) {
#if !HWY_ARCH_X86
    return hn::MulAdd(x, w, sum);
#elif !defined(TL_EXTRA_INSTRUCTIONS)
    const hn::Repartition<int16_t, Tag> halves;
    return hn::Add(sum, hn::WidenMulPairwiseAdd(Tag(), hn::BitCast(halves, x), hn::BitCast(halves, w)));
#elif HWY_TARGET == HWY_AVX2
    return IntVector{_mm256_dpwssd_avx_epi32(sum.raw, x.raw, w.raw)};
#else
    return IntVector{_mm512_dpwssd_epi32(sum.raw, x.raw, w.raw)};
#endif
  }

  template <int kPixels>
  static HWY_INLINE void End(const DepthwiseTask& task, const Finisher& finisher, const IntVector (&sums)[kPixels],
                             const std::byte* header, std::byte* output, ptrdiff_t channel) {
    const FloatVector scale = LoadFrom(FloatTag(), header + kVectorBytes);
    FloatVector steps[kPixels];
    TL_UNROLL
    for (int i = 0; i < kPixels; ++i) steps[i] = hn::Mul(hn::ConvertTo(FloatTag(), sums[i]), scale);
    if (task.finish.encoding == Encoding::kInt16)
      return Store<Encoding::kInt16>(task, finisher, steps, output, channel);
    Store<Encoding::kUnsigned>(task, finisher, steps, output, channel);
  }

  template <Encoding kEncoding, int kPixels>
  static HWY_INLINE void Store(const DepthwiseTask& task, const Finisher& finisher, const FloatVector (&steps)[kPixels],
                               std::byte* output, ptrdiff_t channel) {
    output += channel * SizeOf(kEncoding);
    const ptrdiff_t lanes = task.channels - channel;
    TL_UNROLL
    for (int i = 0; i < kPixels; ++i)
      finisher.StoreSteps<kEncoding>(steps[i], output + i * task.output.pixel_stride, lanes);
  }
};

struct Int16Taps : ByteTaps {
  static constexpr ptrdiff_t kInputSize = 2;

  static HWY_INLINE IntVector Load(const std::byte* at) {
    return hn::PromoteTo(Tag(), LoadFrom(hn::Rebind<hwy::If<HWY_ARCH_X86, uint16_t, int16_t>, Tag>(), at));
  }

  template <int kPixels>
  static HWY_INLINE void End(const DepthwiseTask& task, const Finisher& /*finisher*/, const IntVector (&sums)[kPixels],
                             const std::byte* header, std::byte* output, ptrdiff_t channel) {
    TL_UNROLL
    for (int i = 0; i < kPixels; ++i) {
      StoreWide(sums[i], header + kVectorBytes, header + 2 * kVectorBytes, task.finish,
                output + i * task.output.pixel_stride + 2 * channel, task.channels - channel);
    }
  }
};

void IntegerDepthwise(const DepthwiseTask& task) {
  task.finish.wide ? DepthwiseOf<Int16Taps, 0, 0>(task) : Depthwise<ByteTaps>(task);
}

TL_END_KERNELS

TL_EXPORT_KERNELS(IntegerDepthwiseKernels, {{kLanes, IntegerDepthwise}})
