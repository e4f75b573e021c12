// The kernels that only move and combine elements: maps, reductions and resampling.
#pragma once

#include "cuda/kernels/common.cuh"

namespace tl::cuda {

__device__ __forceinline__ void Map(const MapParams& p) {
  const TldMap& op = p.op;
  const QuadAccess access{p.aligned != 0, 1};
  int index = ThreadIndex(), a = 0, b = 0, y = 0;
  bool a_repeats = false, b_repeats = false;
#pragma unroll
  for (int axis = TLD_MAX_RANK - 1; axis >= 0; --axis) {
    if (axis >= op.rank) continue;
    int position = Peel(index, p.dims[axis]);
    if (axis == op.rank - 1 && p.aligned) {
      position *= 4;
      a_repeats = op.a.steps[axis] == 0;
      b_repeats = op.b.steps[axis] == 0;
    }
    a += position * op.a.steps[axis];
    b += position * op.b.steps[axis];
    y += position * op.y.steps[axis];
  }
  AwaitPredecessor();
  if (ThreadIndex() >= p.threads) return;

  const auto read = [&](const float* from, bool repeats) { return repeats ? Splat(*from) : access.Load(from); };
  float4 quad = read(At(op.a.address) + a, a_repeats);
  if (op.combiner != TLD_FIRST) {
    const auto combine = [&](float first, float second) { return device::Combine(op.combiner, first, second); };
    quad = Each(combine, quad, read(At(op.b.address) + b, b_repeats));
  }
  access.Store(At(op.y.address) + y, Activate(op.activation, quad));
}

// One of the threads that share a line of a reduction. Neighbouring threads read neighbouring floats.
class ReduceLane {
 public:
  __device__ __forceinline__ explicit ReduceLane(const ReduceParams& p) : p_(p) {
    const int block_lines = kBlockThreads / p.lanes;
    const bool contiguous = p.op.inner == 1;
    lane_ = contiguous ? threadIdx.x % p.lanes : threadIdx.x / block_lines;
    lane_step_ = contiguous ? 1 : block_lines;
    line_ = blockIdx.x * block_lines + (contiguous ? threadIdx.x / p.lanes : threadIdx.x % block_lines);
    length_ = line_ < p.lines ? p.op.length : 0;
    int outer = line_;
    const int inner = Peel(outer, p.inner);
    start_ = length_ ? outer * p.op.length * p.op.inner + inner : 0;
  }

  // Gives every lane the line's f(x), folded in a fixed order. Minimum and maximum pass over NaN.
  template <TldCombiner kCombiner, class F>
  __device__ __forceinline__ float Fold(F f) const {
    __shared__ float partial[kBlockThreads];
    float value = device::Neutral(kCombiner);
#pragma unroll 4
    for (int i = lane_; i < length_; i += p_.lanes)
      value = device::Combine(kCombiner, f(At(p_.op.x)[Offset(i)]), value);
    partial[threadIdx.x] = value;
    __syncthreads();
    for (int half = p_.lanes / 2; half > 0; half /= 2) {
      if (lane_ < half) {
        value = device::Combine(kCombiner, value, partial[threadIdx.x + half * lane_step_]);
        partial[threadIdx.x] = value;
      }
      __syncthreads();
    }
    return partial[threadIdx.x - lane_ * lane_step_];
  }

  template <class F>
  __device__ __forceinline__ void WriteEach(F f) const {
    for (int i = lane_; i < length_; i += p_.lanes) At(p_.op.y)[Offset(i)] = f(At(p_.op.x)[Offset(i)]);
  }

  template <TldCombiner kCombiner>
  __device__ __forceinline__ void WriteFolded() const {
    const float value = Fold<kCombiner>([](float x) { return x; });
    if (lane_ == 0 && length_) At(p_.op.y)[line_] = value * p_.op.scale;
  }

 private:
  __device__ __forceinline__ int Offset(int i) const { return start_ + i * p_.op.inner; }

  const ReduceParams& p_;
  int lane_, lane_step_, line_, length_, start_;
};

__device__ __forceinline__ void Reduce(const ReduceParams& p) {
  const ReduceLane lane(p);
  const float scale = p.op.scale;
  AwaitPredecessor();
  if (p.op.kind == TLD_REDUCE) {
    if (p.op.combiner == TLD_ADD) lane.WriteFolded<TLD_ADD>();
    if (p.op.combiner == TLD_MULTIPLY) lane.WriteFolded<TLD_MULTIPLY>();
    if (p.op.combiner == TLD_MINIMUM) lane.WriteFolded<TLD_MINIMUM>();
    if (p.op.combiner == TLD_MAXIMUM) lane.WriteFolded<TLD_MAXIMUM>();
  } else if (p.op.kind == TLD_L2_NORMALIZE) {
    const float norm = fmaxf(sqrtf(lane.Fold<TLD_ADD>([](float x) { return x * x; })), scale);
    lane.WriteEach([=](float x) { return x / norm; });
  } else {
    const float sign = scale < 0 ? -1.0f : 1.0f;
    const float peak = sign * lane.Fold<TLD_MAXIMUM>([=](float x) { return sign * x; });
    const float total = lane.Fold<TLD_ADD>([=](float x) { return expf((x - peak) * scale); });
    if (p.op.kind == TLD_SOFTMAX) {
      lane.WriteEach([=](float x) { return expf((x - peak) * scale) / total; });
    } else {
      lane.WriteEach([=, log_total = logf(total)](float x) { return (x - peak) * scale - log_total; });
    }
  }
}

__device__ __forceinline__ void Resample(const ResampleParams& p) {
  const TldResample& op = p.op;
  int image = ThreadIndex();
  const int channel = Peel(image, p.quads) * 4, pixel = image;
  const TldSample column = At<TldSample>(op.column_samples)[Peel(image, p.output_columns)];
  const TldSample row = At<TldSample>(op.row_samples)[Peel(image, p.output_rows)];
  const QuadAccess access{p.aligned != 0, op.channels - channel};
  AwaitPredecessor();
  if (ThreadIndex() >= p.threads) return;

  const auto sample = [](const TldSample& at, auto read) {
    const float4 first = read(at.first);
    if (at.fraction == 0) return first;
    return Each([&](float a, float b) { return a + (b - a) * at.fraction; }, first, read(at.second));
  };
  const float4 quad = sample(row, [&](int y) {
    return sample(column, [&](int x) {
      return access.Load(At(op.x) + (((image * op.input_rows + y) * op.input_columns + x) * op.channels + channel));
    });
  });
  access.Store(At(op.y) + (pixel * op.channels + channel), quad);
}

}  // namespace tl::cuda
