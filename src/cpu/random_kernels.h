#pragma once

#include <cstdint>

#include "cpu/isa.h"
#include "ops/philox.h"

namespace tl::cpu {

struct RandomKernels {
  // Four numbers in [0, 1) from each block. The position must not pass 2^64.
  void (*uniform)(const Philox& philox, float* y, int64_t count);
};
TL_DECLARE_KERNELS(RandomKernels);

}  // namespace tl::cpu
