#pragma once

#include "cpu/isa.h"
#include "ops/fixed_point.h"
#include "ops/ranged.h"

namespace tl::cpu {

struct RescaleKernels {
  // FixedMultiplier::Apply, in place.
  void (*apply)(FixedMultiplier multiplier, int32_t* values, int64_t count);

  // The ops of ops/ranged.h, to and from uint8.
  void (*quantize)(LevelMapping mapping, const float* x, uint8_t* y, int64_t count);
  void (*dequantize)(LevelMapping mapping, const uint8_t* x, float* y, int64_t count);
  void (*shrink)(ChangeRange::Shrinking by, const int32_t* x, uint8_t* y, int64_t count);
};
TL_DECLARE_KERNELS(RescaleKernels);

}  // namespace tl::cpu
