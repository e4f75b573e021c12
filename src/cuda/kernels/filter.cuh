// Depthwise convolution and pooling. A thread makes one quad of channels for a strip of output rows.
#pragma once

#include "cuda/kernels/common.cuh"

namespace tl::cuda {

struct FilterThread {
  int channel, column, row, image, top, left;

  __device__ __forceinline__ FilterThread(const FilterParams& p, int strip_rows) : image(ThreadIndex()) {
    const TldWindow& window = p.op.window;
    channel = Peel(image, p.quads) * 4;
    column = Peel(image, p.output_columns);
    row = Peel(image, p.strips) * strip_rows;
    top = row * window.rows.stride - window.rows.pad_before;
    left = column * window.columns.stride - window.columns.pad_before;
  }

  // `outside` if the tap lies in the padding.
  __device__ __forceinline__ float4 Read(const TldFilter& op, QuadAccess access, int down, int right,
                                         float outside) const {
    const int rows = op.window.rows.input, columns = op.window.columns.input;
    if (!(Inside(top + down, rows) & Inside(left + right, columns))) return Splat(outside);
    return access.Load(At(op.x) + (((image * rows + top + down) * columns + left + right) * op.channels + channel));
  }

  __device__ __forceinline__ void Write(const TldFilter& op, QuadAccess access, int down, float4 sum) const {
    const int pixel = (image * op.window.rows.output + row + down) * op.window.columns.output + column;
    const int offset = pixel * op.channels + channel;
    if (op.epilogue.residual) sum = sum + access.Load(At(op.epilogue.residual) + offset);
    access.Store(At(op.y) + offset, Finish(op.epilogue, access, channel, sum));
  }
};

// Square, undilated and aligned: the weights stay in registers, and each input row is read once for the strip.
template <int kSize, int kStride, int kRows>
__device__ __forceinline__ void DepthwiseStrip(const FilterParams& p) {
  constexpr QuadAccess kAccess{true, 4};
  const TldFilter& op = p.op;
  const FilterThread thread(p, kRows);
  float4 weights[kSize * kSize], sums[kRows];
#pragma unroll
  for (int tap = 0; tap < kSize * kSize; ++tap) {
    weights[tap] = kAccess.Load(At(op.weights) + (tap * op.channels + thread.channel));
  }
  const float4 bias = kAccess.LoadOptional(op.epilogue.bias, thread.channel);
  AwaitPredecessor();
  if (ThreadIndex() >= p.threads) return;

#pragma unroll
  for (float4& sum : sums) sum = bias;
#pragma unroll
  for (int down = 0; down < (kRows - 1) * kStride + kSize; ++down) {
#pragma unroll
    for (int right = 0; right < kSize; ++right) {
      const float4 x = thread.Read(op, kAccess, down, right, 0);
#pragma unroll
      for (int row = 0; row < kRows; ++row) {
        const int tap_row = down - row * kStride;
        if (tap_row >= 0 && tap_row < kSize) sums[row] = MultiplyAdd(x, weights[tap_row * kSize + right], sums[row]);
      }
    }
  }
#pragma unroll
  for (int row = 0; row < kRows; ++row) {
    if (thread.row + row < op.window.rows.output) thread.Write(op, kAccess, row, sums[row]);
  }
}

template <TldFilterKind kKind>
__device__ __forceinline__ void FilterAnyWindow(const FilterParams& p) {
  constexpr int kAhead = kKind == TLD_DEPTHWISE ? 5 : 9;  // taps in flight
  constexpr float kNeutral = kKind == TLD_MAX_POOL ? -INFINITY : 0;
  const TldFilter& op = p.op;
  const TldWindowAxis &rows = op.window.rows, &columns = op.window.columns;
  const FilterThread thread(p, 1);
  const QuadAccess access{p.aligned != 0, op.channels - thread.channel};
  const float4 bias = access.LoadOptional(op.epilogue.bias, thread.channel);
  AwaitPredecessor();
  if (ThreadIndex() >= p.threads) return;

  const int taps = rows.kernel * columns.kernel;
  float4 sum = kKind == TLD_DEPTHWISE ? bias : Splat(kNeutral);
  int inside = 0;
#pragma unroll 1
  for (int first = 0; first < taps; first += kAhead) {
    float4 x[kAhead], weights[kAhead];
#pragma unroll
    for (int i = 0; i < kAhead; ++i) {
      int down = first + i;
      const int right = Peel(down, p.kernel_columns) * columns.dilation;
      const bool exists = first + i < taps;
      down = exists ? down * rows.dilation : rows.input - thread.top;
      x[i] = thread.Read(op, access, down, right, kNeutral);
      inside += Inside(thread.top + down, rows.input) & Inside(thread.left + right, columns.input);
      if constexpr (kKind == TLD_DEPTHWISE) {
        weights[i] = exists ? access.Load(At(op.weights) + ((first + i) * op.channels + thread.channel)) : Splat(0);
      }
    }
#pragma unroll
    for (int i = 0; i < kAhead; ++i) {
      if constexpr (kKind == TLD_DEPTHWISE) sum = MultiplyAdd(x[i], weights[i], sum);
      if constexpr (kKind == TLD_AVERAGE_POOL) sum = sum + x[i];
      if constexpr (kKind == TLD_MAX_POOL) sum = Each([](float a, float b) { return fmaxf(a, b); }, sum, x[i]);
    }
  }
  if constexpr (kKind == TLD_AVERAGE_POOL) sum = Each([=](float total) { return total / max(inside, 1); }, sum);
  thread.Write(op, access, 0, kKind == TLD_DEPTHWISE ? sum : sum + bias);
}

}  // namespace tl::cuda
