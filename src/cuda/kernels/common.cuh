// Indexing, quads of floats and the epilogue: what every kernel uses.
#pragma once

#include "cuda/kernels/instructions.cuh"
#include "cuda/kernels/params.h"
#include "device/arithmetic.h"

namespace tl::cuda {

__device__ __forceinline__ int ThreadIndex() { return blockIdx.x * blockDim.x + threadIdx.x; }

// Divides `index` in place and returns the remainder.
__device__ __forceinline__ int Peel(int& index, const Divisor& divisor) {
  const uint32_t whole = index;
  index = (__umulhi(whole, divisor.multiplier) + whole) >> divisor.shift;
  return whole - index * divisor.value;
}

__device__ __forceinline__ bool Inside(int index, int size) {
  return static_cast<uint32_t>(index) < static_cast<uint32_t>(size);
}

__device__ __forceinline__ float4 Splat(float x) { return {x, x, x, x}; }

template <class F, class... Quads>
__device__ __forceinline__ float4 Each(F f, const Quads&... quads) {
  return {f(quads.x...), f(quads.y...), f(quads.z...), f(quads.w...)};
}

__device__ __forceinline__ float4 operator+(float4 a, float4 b) { return {a.x + b.x, a.y + b.y, a.z + b.z, a.w + b.w}; }

__device__ __forceinline__ float4 MultiplyAdd(float4 a, float4 b, float4 c) {
  return Each([](float x, float y, float z) { return fmaf(x, y, z); }, a, b, c);
}

// How a thread reaches its quad: as one vector, or else the first `count` floats (at least one) singly.
struct QuadAccess {
  bool aligned;
  int count;

  __device__ __forceinline__ float4 Load(const float* from) const {
    if (aligned) return *reinterpret_cast<const float4*>(from);
    return {from[0], count > 1 ? from[1] : 0, count > 2 ? from[2] : 0, count > 3 ? from[3] : 0};
  }

  __device__ __forceinline__ float4 LoadOptional(TldAddress address, int offset) const {
    return address ? Load(At(address) + offset) : Splat(0);
  }

  __device__ __forceinline__ void Store(float* to, float4 quad) const {
    if (aligned) {
      *reinterpret_cast<float4*>(to) = quad;
      return;
    }
    to[0] = quad.x;
    if (count > 1) to[1] = quad.y;
    if (count > 2) to[2] = quad.z;
    if (count > 3) to[3] = quad.w;
  }
};

__device__ __noinline__ float4 ApplyToQuad(TldFunction function, float4 quad, float alpha) {
  return Each([=](float x) { return device::Apply(function, x, alpha); }, quad);
}

__device__ __forceinline__ float4 Clamp(const TldActivation& activation, float4 quad) {
  return Each([&](float x) { return device::Clamp(x, activation.low, activation.high); }, quad);
}

__device__ __forceinline__ float4 Activate(const TldActivation& activation, float4 quad) {
  if (activation.function != TLD_IDENTITY) quad = ApplyToQuad(activation.function, quad, activation.alpha);
  return Clamp(activation, quad);
}

// The part of an epilogue that follows the bias and the residual.
__device__ __forceinline__ float4 Finish(const TldEpilogue& epilogue, QuadAccess access, int channel, float4 sum) {
  if (epilogue.slope) {
    const auto prelu = [](float x, float slope) { return device::Combine(TLD_PRELU, x, slope); };
    sum = Each(prelu, sum, access.Load(At(epilogue.slope) + channel));
  }
  return Activate(epilogue.activation, sum);
}

}  // namespace tl::cuda
