#include "cpu/simd/depthwise_tile.h"

TL_BEGIN_KERNELS

struct FloatTaps {
  using Tag = FloatTag;
  static constexpr ptrdiff_t kInputSize = 4;

  static HWY_INLINE FloatVector Load(const std::byte* at) { return LoadFrom(Tag(), at); }
  static HWY_INLINE FloatVector Step(FloatVector x, FloatVector w, FloatVector sum) { return hn::MulAdd(x, w, sum); }

  template <int kPixels>
  static HWY_INLINE void End(const DepthwiseTask& task, const Finisher& finisher, const FloatVector (&sums)[kPixels],
                             const std::byte* /*header*/, std::byte* output, ptrdiff_t channel) {
    const ptrdiff_t lanes = task.channels - channel;
    TL_UNROLL
    for (int i = 0; i < kPixels; ++i)
      finisher.StoreReal(sums[i], output + i * task.output.pixel_stride + 4 * channel, lanes);
  }
};

TL_END_KERNELS

TL_EXPORT_KERNELS(FloatDepthwiseKernels, {{kLanes, Depthwise<FloatTaps>}})
