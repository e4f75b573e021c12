// All that the kernels need beyond plain CUDA C++: the newer GPUs' instructions, and what older ones do instead.
// The tests' emulator has its own version of this file.
#pragma once

#include <cstdint>

#include "device/seam.h"

#define TL_KERNEL(name, Params, ...) extern "C" __global__ void __launch_bounds__(__VA_ARGS__) name(const Params params)

namespace tl::cuda {

// From Hopper on, a kernel starts while its predecessor still runs. Before this call it may read only constants and
// write nothing. Every thread block must make the call, so that the order holds down the whole chain.
__device__ __forceinline__ void AwaitPredecessor() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

template <class T = float>
__device__ __forceinline__ T* At(TldAddress address) {
  T* const pointer = reinterpret_cast<T*>(address);
  __builtin_assume(__isGlobal(pointer));
  return pointer;
}

__device__ __forceinline__ float* DynamicShared() {
  extern __shared__ __align__(128) float shared[];
  return shared;
}

__device__ __forceinline__ uint32_t SharedAddress(const void* pointer) {
  return static_cast<uint32_t>(__cvta_generic_to_shared(pointer));
}

// Starts a copy of one or four floats to shared memory; writes zeros and reads nothing unless `valid`.
template <int kFloats>
__device__ __forceinline__ void StartCopy(float* to, const float* from, bool valid) {
#if __CUDA_ARCH__ >= 800
  const int bytes = valid ? 4 * kFloats : 0;
  const size_t source = __cvta_generic_to_global(from);
  if constexpr (kFloats == 4) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(SharedAddress(to)), "l"(source), "r"(bytes));
  } else {
    asm volatile("cp.async.ca.shared.global [%0], [%1], 4, %2;" ::"r"(SharedAddress(to)), "l"(source), "r"(bytes));
  }
#else
  if constexpr (kFloats == 4) {
    *reinterpret_cast<float4*>(to) = valid ? *reinterpret_cast<const float4*>(from) : float4{};
  } else {
    *to = valid ? *from : 0;
  }
#endif
}

__device__ __forceinline__ void CloseCopyGroup() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.commit_group;" ::: "memory");
#endif
}

// Returns when the whole block's copies are done, but for the newest `kPending` groups.
template <int kPending>
__device__ __forceinline__ void AwaitCopies() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_group %0;" ::"n"(kPending) : "memory");
#endif
  __syncthreads();
}

__device__ __forceinline__ void PrefetchToL2(const float* line) {
  asm volatile("prefetch.global.L2 [%0];" ::"l"(__cvta_generic_to_global(line)));
}

#if __CUDA_ARCH__ >= 800
// Loads four 8x4 matrices, whose rows the lanes name, and rounds them: tensor cores would truncate, which is biased.
__device__ __forceinline__ void LoadTf32(uint32_t (&fragment)[4], const float* row) {
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(fragment[0]), "=r"(fragment[1]), "=r"(fragment[2]), "=r"(fragment[3])
               : "r"(SharedAddress(row)));
#pragma unroll
  for (uint32_t& value : fragment) {
#if __CUDA_ARCH__ >= 900
    asm("cvt.rn.tf32.f32 %0, %1;" : "=r"(value) : "f"(__uint_as_float(value)));
#else
    asm("cvt.rna.tf32.f32 %0, %1;" : "=r"(value) : "f"(__uint_as_float(value)));
#endif
  }
}

// sums[16x8] += a[16x8] * b[8x8] across the warp.
__device__ __forceinline__ void MultiplyTf32(float (&sums)[4], const uint32_t (&a)[4], uint32_t b0, uint32_t b1) {
  asm("mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, "
      "{%0, %1, %2, %3};"
      : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1));
}
#endif

// Before Hopper there are no clusters, and the host never asks for one.
#if __CUDA_ARCH__ >= 900
constexpr bool kHasClusters = true;
__device__ __forceinline__ void SyncCluster() {
#if __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ >= 1208
  // Only shared memory needs ordering, and the general fence goes all the way to L2.
  asm volatile(
      "fence.release.sync_restrict::shared::cta.cluster;\nbarrier.cluster.arrive.relaxed;\nbarrier.cluster.wait;" ::
          : "memory");
#else
  asm volatile("barrier.cluster.arrive;\nbarrier.cluster.wait;" ::: "memory");
#endif
}
// The same without ordering memory, so that it does not wait for stores.
__device__ __forceinline__ void MeetCluster() {
  asm volatile("barrier.cluster.arrive.relaxed;\nbarrier.cluster.wait;" ::: "memory");
}
__device__ __forceinline__ float4 LoadFromBlock(int rank, const float* shared) {
  uint32_t address;
  float4 quad;
  asm("mapa.shared::cluster.u32 %0, %1, %2;" : "=r"(address) : "r"(SharedAddress(shared)), "r"(rank));
  asm volatile("ld.shared::cluster.v4.f32 {%0, %1, %2, %3}, [%4];"
               : "=f"(quad.x), "=f"(quad.y), "=f"(quad.z), "=f"(quad.w)
               : "r"(address));
  return quad;
}
#else
constexpr bool kHasClusters = false;
__device__ __forceinline__ void SyncCluster() {}
__device__ __forceinline__ void MeetCluster() {}
__device__ __forceinline__ float4 LoadFromBlock(int, const float*) { return {}; }
#endif

}  // namespace tl::cuda
