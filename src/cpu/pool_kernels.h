#pragma once

#include <cstddef>
#include <cstdint>

#include "cpu/isa.h"

namespace tl::cpu {

// Windows of one size, side by side. Each pools `count` adjacent elements apart. All numbers count elements.
struct PoolWindows {
  int64_t windows = 1;
  int64_t window_stride = 0;  // Their outputs adjoin.
  int64_t count = 0;
  int64_t rows = 1;
  int64_t row_stride = 0;
  int64_t columns = 1;
  int64_t column_stride = 0;
};

// How a result is finished. The 8-bit kernels read and write int8 as uint8, 128 higher, by flipping the top bit.
struct PoolFinish {
  float low = 0;
  float high = 0;
  uint8_t flip = 0;
};

using PoolKernel = void (*)(const void* x, void* y, const PoolWindows& windows, const PoolFinish& finish);

// Up to here, float32 holds the sum of a window of bytes and rounds its average as integers would.
inline constexpr int64_t kMaxAveragedBytes = 1 << 15;
inline constexpr int64_t kMaxAveragedShorts = kMaxAveragedBytes >> 8;

struct PoolKernels {
  PoolKernel max_floats;
  PoolKernel max_bytes;
  PoolKernel average_floats;
  PoolKernel average_bytes;
  PoolKernel average_shorts;
  PoolKernel l2_floats;

  // The first element has the place `first`; a step down adds `down`, and one to the right `across`. Columns go first.
  void (*argmax)(const float* x, float* values, float* places, const PoolWindows& windows, float first, float down,
                 float across);
  void (*unpool)(const float* values, const float* places, float* y, const PoolWindows& windows);
};
TL_DECLARE_KERNELS(PoolKernels);

}  // namespace tl::cpu
