#pragma once

#include "cpu/isa.h"
#include "ops/fixed_point.h"

namespace tl::cpu {

struct RescaleKernels {
  // FixedMultiplier::Apply, in place.
  void (*apply)(FixedMultiplier multiplier, int32_t* values, int64_t count);
};
TL_DECLARE_KERNELS(RescaleKernels);

}  // namespace tl::cpu
