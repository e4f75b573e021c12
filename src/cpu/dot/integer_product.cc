#include "cpu/simd/product_tile.h"

TL_BEGIN_KERNELS

#ifdef TL_EXTRA_INSTRUCTIONS
constexpr Encoding kInput = Encoding::kUnsigned;

HWY_INLINE IntVector DotProduct(IntVector x, IntVector w, IntVector sum) {
#if HWY_ARCH_ARM
  static_assert(kWeightByteBias == 128);
  // Not the intrinsic: GCC drops the tokens after a pragma that enables it from within a macro.
  asm(".arch_extension dotprod\n\tudot %0.4s, %1.16b, %2.16b" : "+w"(sum.raw) : "w"(x.raw), "w"(w.raw));
  return sum;
#elif HWY_TARGET == HWY_AVX2
  return IntVector{_mm256_dpbusd_avx_epi32(sum.raw, x.raw, w.raw)};
#else
  return IntVector{_mm512_dpbusd_epi32(sum.raw, x.raw, w.raw)};
#endif
}
#else
// The byte products of these instruction sets saturate, so the operands are widened, once, before the loop.
constexpr Encoding kInput = Encoding::kInt16;

HWY_INLINE IntVector DotProduct(IntVector x, IntVector w, IntVector sum) {
  const hn::Repartition<int16_t, IntTag> halves;
  return hn::Add(sum, hn::WidenMulPairwiseAdd(IntTag(), hn::BitCast(halves, x), hn::BitCast(halves, w)));
}
#endif

struct IntegerArithmetic {
  using Tag = IntTag;

  template <class T>
  static HWY_INLINE void Start(const PanelTask& task, ptrdiff_t index, T& tile) {
    TL_UNROLL
    for (int v = 0; v < T::kVectors; ++v) {
      const IntVector bias = task.finish.quantized ? LoadFrom(Tag(), T::Header(task, 0, v)) : hn::Zero(Tag());
      TL_UNROLL
      for (int i = 0; i < T::kPixels; ++i) tile.sums[i][v] = bias;
    }
    if (kInput != Encoding::kUnsigned || task.pixel_offsets == nullptr) return;
    TL_UNROLL
    for (int i = 0; i < T::kPixels; ++i) {
      const IntVector offset = hn::Set(Tag(), task.pixel_offsets[std::min(index + i, task.count - 1)]);
      TL_UNROLL
      for (int v = 0; v < T::kVectors; ++v) tile.sums[i][v] = hn::Add(tile.sums[i][v], offset);
    }
  }

  static HWY_INLINE IntVector Step(IntVector x, IntVector w, IntVector sum) { return DotProduct(x, w, sum); }

  template <class T>
  static HWY_INLINE void End(const PanelTask& task, ptrdiff_t pixel, ptrdiff_t count, T& tile,
                             std::byte* const* outputs) {
    if (task.finish.sums) return StoreSums(task, count, tile, outputs);
    if constexpr (kInput == Encoding::kUnsigned) {
      if (!task.finish.quantized) return Dequantize(task, pixel, count, tile, outputs);
    } else {
      if (task.finish.wide) return RequantizeWide(task, count, tile, outputs);
    }
    if (task.finish.encoding == Encoding::kInt16) return Requantize<Encoding::kInt16>(task, count, tile, outputs);
    Requantize<Encoding::kUnsigned>(task, count, tile, outputs);
  }

  template <class T>
  static HWY_INLINE void StoreSums(const PanelTask& task, ptrdiff_t count, T& tile, std::byte* const* outputs) {
    TL_UNROLL
    for (int i = 0; i < T::kPixels; ++i) {
      if (i >= count) break;
      TL_UNROLL
      for (int v = 0; v < T::kVectors; ++v) {
        StoreUpTo(tile.sums[i][v], Tag(), outputs[i] + v * kVectorBytes, T::Channels(task, v));
      }
    }
  }

  template <class T>
  static HWY_INLINE void RequantizeWide(const PanelTask& task, ptrdiff_t count, T& tile, std::byte* const* outputs) {
    // The copy is what the loop indexes, so that the tile itself can stay in registers.
    IntVector sums[T::kPixels * T::kVectors];
    TL_UNROLL
    for (int i = 0; i < T::kPixels * T::kVectors; ++i) sums[i] = tile.sums[i / T::kVectors][i % T::kVectors];
    for (ptrdiff_t i = 0; i < std::min<ptrdiff_t>(count, T::kPixels); ++i) {
      for (int v = 0; v < T::kVectors; ++v) {
        StoreWide(sums[i * T::kVectors + v], T::Header(task, 1, v), T::Header(task, 2, v), task.finish,
                  outputs[i] + 2 * v * kLanes, T::Channels(task, v));
      }
    }
  }

  template <Encoding kEncoding, class T>
  static HWY_INLINE void Requantize(const PanelTask& task, ptrdiff_t count, T& tile, std::byte* const* outputs) {
    const Finisher finisher(task.finish);
    FloatVector scales[T::kVectors];
    TL_UNROLL
    for (int v = 0; v < T::kVectors; ++v) scales[v] = LoadFrom(FloatTag(), T::Header(task, 1, v));
    TL_UNROLL
    for (int i = 0; i < T::kPixels; ++i) {
      if (i >= count) break;
      TL_UNROLL
      for (int v = 0; v < T::kVectors; ++v) {
        finisher.StoreSteps<kEncoding>(hn::Mul(hn::ConvertTo(FloatTag(), tile.sums[i][v]), scales[v]),
                                       outputs[i] + v * kLanes * SizeOf(kEncoding), T::Channels(task, v));
      }
    }
  }

  template <class T>
  static HWY_INLINE void Dequantize(const PanelTask& task, ptrdiff_t pixel, ptrdiff_t count, T& tile,
                                    std::byte* const* outputs) {
    const Finisher finisher(task.finish);
    TL_UNROLL
    for (int i = 0; i < T::kPixels; ++i) {
      if (i >= count) break;
      const DynamicScale& input = task.scales[(pixel + i) * task.scale_stride];
      const IntVector zero_point = hn::Set(Tag(), input.zero_point);
      const FloatVector input_scale = hn::Set(FloatTag(), input.scale);
      TL_UNROLL
      for (int v = 0; v < T::kVectors; ++v) {
        const IntVector sum = hn::NegMulAdd(zero_point, LoadFrom(Tag(), T::Header(task, 0, v)), tile.sums[i][v]);
        const FloatVector scale = hn::Mul(input_scale, LoadFrom(FloatTag(), T::Header(task, 1, v)));
        const FloatVector real =
            hn::MulAdd(hn::ConvertTo(FloatTag(), sum), scale, LoadFrom(FloatTag(), T::Header(task, 2, v)));
        finisher.StoreReal(real, outputs[i] + v * kVectorBytes, T::Channels(task, v));
      }
    }
  }
};

void SumPixels(const PanelTask& task, ptrdiff_t bytes, int32_t factor, int32_t* sums) {
  const hn::ScalableTag<uint8_t> d;
  const hn::Repartition<uint64_t, decltype(d)> wide;
  PixelCursor cursor(task);
  for (ptrdiff_t i = 0; i < task.count; ++i) {
    const std::byte* input[1];
    std::byte* output[1];
    cursor.Take(1, input, output);
    auto sum = hn::Zero(wide);
    for (ptrdiff_t row = 0; row < task.taps.rows; ++row) {
      for (ptrdiff_t column = 0; column < task.taps.columns; ++column) {
        const std::byte* run = input[0] + row * task.taps.row_stride + column * task.taps.column_stride;
        ptrdiff_t at = 0;
        for (; at + kVectorBytes < bytes; at += kVectorBytes) sum = hn::Add(sum, hn::SumsOf8(LoadFrom(d, run + at)));
        const auto last = hn::LoadN(d, reinterpret_cast<const uint8_t*>(run + at), static_cast<size_t>(bytes - at));
        sum = hn::Add(sum, hn::SumsOf8(last));
      }
    }
    sums[i] = static_cast<int32_t>(hn::ReduceSum(wide, sum) * static_cast<uint64_t>(factor));
  }
}

TL_END_KERNELS

TL_EXPORT_KERNELS(IntegerProductKernels, {kProductShape, kInput, MultiplyPanel<IntegerArithmetic>, SumPixels})
