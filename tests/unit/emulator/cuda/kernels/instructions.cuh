// Takes the place of src/cuda/kernels/instructions.cuh: CUDA C++ and Hopper's instructions, as PTX's manual has them.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>

#include "device/seam.h"
#include "threads.h"

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
#define __CUDA_ARCH__ 900
#define __device__
#define __forceinline__ inline
#define __noinline__ inline
#define __shared__ static
#define threadIdx (tl::emulator::current_thread->index)
#define blockIdx (tl::emulator::current_thread->block)
#define blockDim (tl::emulator::current_grid->threads)
#define gridDim (tl::emulator::current_grid->blocks)

#define TL_KERNEL(name, Params, ...)                                                                      \
  static void name##_body(const Params& params);                                                          \
  extern "C" const size_t name##_params_bytes = sizeof(Params);                                           \
  extern "C" void name##_kernel(const void* params) { name##_body(*static_cast<const Params*>(params)); } \
  static void name##_body(const Params& params)

namespace tl::cuda {

using std::max;
using std::min;

struct alignas(8) float2 {
  float x, y;
};
struct alignas(16) float4 {
  float x, y, z, w;
};

inline void __syncthreads() { emulator::Meet(emulator::Scope::kBlock); }
inline uint32_t __umulhi(uint32_t a, uint32_t b) { return static_cast<uint32_t>(uint64_t{a} * b >> 32); }
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

inline void AwaitPredecessor() {}
inline void PrefetchToL2(const float* line) { *static_cast<const volatile float*>(line); }
inline float* DynamicShared() { return emulator::SharedMemoryOf(blockIdx.z); }

template <class T = float>
T* At(TldAddress address) {
  return reinterpret_cast<T*>(address);
}

// A copy spoils its destination at once, and arrives as late as it may.
template <int kFloats>
void StartCopy(float* to, const float* from, bool valid) {
  if (valid && reinterpret_cast<uintptr_t>(from) % (4 * kFloats) != 0) __builtin_trap();
  std::memset(to, 0xff, 4 * kFloats);
  emulator::current_thread->copy_groups.back().push_back({to, valid ? from : nullptr, kFloats});
}

inline void CloseCopyGroup() { emulator::current_thread->copy_groups.emplace_back(); }

template <int kPending>
void AwaitCopies() {
  for (auto& groups = emulator::current_thread->copy_groups; groups.size() > kPending + 1; groups.pop_front()) {
    for (const auto& [to, from, floats] : groups.front()) {
      for (int i = 0; i < floats; ++i) to[i] = from != nullptr ? from[i] : 0;
    }
  }
  __syncthreads();
}

// What each lane of the warp has given.
template <class T>
const T* Exchange(const T& own) {
  static T lanes[2][32];
  T* turn = lanes[emulator::current_thread->exchanges++ % 2];
  turn[threadIdx.x % 32] = own;
  emulator::Meet(emulator::Scope::kWarp);
  return turn;
}

inline void LoadTf32(uint32_t (&fragment)[4], const float* row) {
  const float* const* rows = Exchange(row);
  const unsigned lane = threadIdx.x % 32;
  for (int i = 0; i < 4; ++i) {
    const float value = rows[8 * i + lane / 4][lane % 4];
    fragment[i] = std::bit_cast<uint32_t>(value);
    if (value == value) fragment[i] = (fragment[i] + 0x1000) & ~0x1fffU;
  }
}

inline void MultiplyTf32(float (&sums)[4], const uint32_t (&a)[4], uint32_t b0, uint32_t b1) {
  struct Fragments {
    uint32_t a[4], b[2];
  };
  const Fragments* lanes = Exchange(Fragments{{a[0], a[1], a[2], a[3]}, {b0, b1}});
  const unsigned lane = threadIdx.x % 32;
  for (int i = 0; i < 4; ++i) {
    for (int k = 0; k < 8; ++k) {
      sums[i] += std::bit_cast<float>(lanes[lane / 4 * 4 + k % 4].a[k / 4 * 2 + i / 2]) *
                 std::bit_cast<float>(lanes[(lane % 4 * 2 + i % 2) * 4 + k % 4].b[k / 4]);
    }
  }
}

constexpr bool kHasClusters = true;
inline void SyncCluster() { emulator::Meet(emulator::Scope::kCluster); }
inline void MeetCluster() { SyncCluster(); }
inline float4 LoadFromBlock(int rank, const float* shared) {
  return *reinterpret_cast<const float4*>(emulator::SharedMemoryOf(rank) + (shared - DynamicShared()));
}

}  // namespace tl::cuda
