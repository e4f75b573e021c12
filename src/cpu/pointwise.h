// Elementwise nodes as functions of a run of pixels, so that a fused region can apply them to rows still in cache.
#pragma once

#include <functional>

#include "cpu/context.h"

namespace tl::cpu {

struct Pointwise {
  // A pixel is the output's last dimension. `other` points at the same pixels of the operand below, if there is one.
  // `y` may be `x` or `other`. Threads may call it at once.
  std::function<void(const void* x, const void* other, void* y, int64_t pixels)> apply;

  // The second operand, if it has the output's shape. A scalar, or one value for each channel, is read by `apply`
  // itself.
  PlanValue* other = nullptr;
};

// `x` is input number `operand` of the node, and has the output's shape and element size. `apply` is empty unless the
// node is elementwise in `x`, float32 or 8-bit, with any second operand in one of the forms above.
Pointwise MakePointwise(const PlanNode& node, int operand, const Context& context);

}  // namespace tl::cpu
