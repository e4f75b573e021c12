// The entry points of the fat binary. The host finds them by name.
#include "cuda/kernels/conv.cuh"
#include "cuda/kernels/filter.cuh"
#include "cuda/kernels/tensor.cuh"

namespace tl::cuda {

#define TL_CONV(math, tf32, pixels, channels, pixel_warps, channel_warps, stages, blocks) \
  TL_KERNEL(conv_##math##_##pixels##x##channels, ConvParams, kBlockThreads, blocks) {     \
    ConvBlock<pixels, channels, pixel_warps, channel_warps, stages, tf32>(params).Run();  \
  }
#define TL_CONV_FP32(...) TL_CONV(fp32, false, __VA_ARGS__)
#define TL_CONV_TF32(...) TL_CONV(tf32, true, __VA_ARGS__)
TL_CONV_TILES(TL_CONV_FP32)
#if __CUDA_ARCH__ >= 800
TL_CONV_TILES(TL_CONV_TF32)
#endif

// Asking for few resident blocks lets the compiler spend registers on having all loads in flight.
#define TL_DEPTHWISE(size, stride, rows)                                                                \
  TL_KERNEL(depthwise_##size##_##stride##_##rows, FilterParams, kDepthwiseThreads, size == 3 ? 4 : 2) { \
    DepthwiseStrip<size, stride, rows>(params);                                                         \
  }
TL_DEPTHWISE_STRIPS(TL_DEPTHWISE)

TL_KERNEL(depthwise, FilterParams, kDepthwiseThreads, 4) { FilterAnyWindow<TLD_DEPTHWISE>(params); }
TL_KERNEL(max_pool, FilterParams, kDepthwiseThreads, 4) { FilterAnyWindow<TLD_MAX_POOL>(params); }
TL_KERNEL(average_pool, FilterParams, kDepthwiseThreads, 4) { FilterAnyWindow<TLD_AVERAGE_POOL>(params); }
TL_KERNEL(map, MapParams, kBlockThreads) { Map(params); }
TL_KERNEL(reduce, ReduceParams, kBlockThreads) { Reduce(params); }
TL_KERNEL(resample, ResampleParams, kBlockThreads) { Resample(params); }

}  // namespace tl::cuda
