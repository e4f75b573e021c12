#include <algorithm>

#include "cpu/simd/finish.h"

TL_BEGIN_KERNELS

template <Encoding kEncoding, int kPixels>
HWY_INLINE void Requantize(const DepthwiseTask& task, const Finisher& finisher, const FloatVector (&sums)[kPixels],
                           const float* header, std::byte* output, ptrdiff_t channel) {
  const FloatVector late_bias = hn::Load(FloatTag(), header + kLanes);
  const FloatVector scale = hn::Load(FloatTag(), header + 2 * kLanes);
  TL_UNROLL
  for (int i = 0; i < kPixels; ++i) {
    finisher.StoreSteps<kEncoding>(hn::Mul(hn::Add(sums[i], late_bias), scale),
                                   output + i * task.output.pixel_stride + channel * SizeOf(kEncoding),
                                   task.channels - channel);
  }
}

// Adds one row of taps to neighbouring outputs, loading each input once. kColumns of 0 stands for any kernel and
// stride.
template <int kColumns, int kStride, int kPixels>
HWY_INLINE const float* AddTapRow(const DepthwiseTask& task, const std::byte* input, const float* weights,
                                  FloatVector (&sums)[kPixels]) {
  if constexpr (kColumns == 0) {
    for (ptrdiff_t column = 0; column < task.taps.columns; ++column, weights += kLanes) {
      const FloatVector w = hn::Load(FloatTag(), weights);
      const std::byte* at = input + column * task.taps.column_stride;
      TL_UNROLL
      for (int i = 0; i < kPixels; ++i) {
        sums[i] = hn::MulAdd(LoadFrom(FloatTag(), at + i * task.input.pixel_stride), w, sums[i]);
      }
    }
    return weights;
  } else {
    FloatVector w[kColumns];
    TL_UNROLL
    for (int column = 0; column < kColumns; ++column) w[column] = hn::Load(FloatTag(), weights + column * kLanes);
    TL_UNROLL
    for (int j = 0; j < (kPixels - 1) * kStride + kColumns; ++j) {
      const FloatVector x = LoadFrom(FloatTag(), input + j * task.taps.column_stride);
      TL_UNROLL
      for (int i = 0; i < kPixels; ++i) {
        const int column = j - i * kStride;
        if (column >= 0 && column < kColumns) sums[i] = hn::MulAdd(x, w[column], sums[i]);
      }
    }
    return weights + kColumns * kLanes;
  }
}

// Needs a row of at least kPixels: the last tile overlaps the one before.
template <int kColumns, int kStride, int kPixels>
HWY_NOINLINE void Tiles(const DepthwiseTask& given) {
  const DepthwiseTask task = given;  // A copy that stores cannot change stays in registers.
  const Finisher finisher(task.finish);
  for (ptrdiff_t next = 0; next < task.width; next += kPixels) {
    const ptrdiff_t x = std::min(next, task.width - kPixels);
    const std::byte* input = task.input.data + x * task.input.pixel_stride;
    std::byte* output = task.output.data + x * task.output.pixel_stride;
    const float* weights = task.weights;
    for (ptrdiff_t channel = 0; channel < task.channels; channel += kLanes) {
      const float* header = weights;
      FloatVector sums[kPixels];
      TL_UNROLL
      for (int i = 0; i < kPixels; ++i) sums[i] = hn::Load(FloatTag(), header);
      weights += kHeaderArrays * kLanes;
      for (ptrdiff_t row = 0; row < task.taps.rows; ++row) {
        weights = AddTapRow<kColumns, kStride>(task, input + row * task.taps.row_stride + 4 * channel, weights, sums);
      }
      if (!task.finish.quantized) {
        TL_UNROLL
        for (int i = 0; i < kPixels; ++i) {
          finisher.StoreReal(sums[i], output + i * task.output.pixel_stride + 4 * channel, task.channels - channel);
        }
      } else if (task.finish.encoding == Encoding::kFloat) {
        Requantize<Encoding::kFloat>(task, finisher, sums, header, output, channel);
      } else if (task.finish.encoding == Encoding::kInt16) {
        Requantize<Encoding::kInt16>(task, finisher, sums, header, output, channel);
      } else {
        Requantize<Encoding::kUnsigned>(task, finisher, sums, header, output, channel);
      }
    }
  }
}

template <int kColumns, int kStride>
void RowOf(const DepthwiseTask& task) {
  const auto computed = [&](ptrdiff_t tile) { return (task.width + tile - 1) / tile * tile; };
  if (task.width >= 8 && computed(8) <= computed(7)) return Tiles<kColumns, kStride, 8>(task);
  if (task.width >= 7 && computed(7) <= computed(3) + 3) return Tiles<kColumns, kStride, 7>(task);
  if (task.width >= 3) return Tiles<kColumns, kStride, 3>(task);
  Tiles<0, 0, 1>(task);
}

void Row(const DepthwiseTask& task) {
  const auto is = [&](ptrdiff_t columns, ptrdiff_t stride) {
    return task.taps.columns == columns && task.input.pixel_stride == stride * task.taps.column_stride;
  };
  if (is(3, 1)) return RowOf<3, 1>(task);
  if (is(3, 2)) return RowOf<3, 2>(task);
  if (is(5, 1)) return RowOf<5, 1>(task);
  if (is(5, 2)) return RowOf<5, 2>(task);
  RowOf<0, 0>(task);
}

TL_END_KERNELS

TL_EXPORT_KERNELS(DepthwiseKernels, {kLanes, Row})
