#pragma once

#include "cpu/context.h"

namespace tl::cpu {

// An Accelerator for the ops of ops/ranged.h that go to or from uint8 with one range.
bool AccelerateRanged(const PlanNode& node, const Context& context, Step& step);

}  // namespace tl::cpu
