#pragma once

#include "cpu/context.h"

namespace tl::cpu {

// Runs the cells of Lstm and Rnn on the fast steps of their inner ops.
bool AccelerateRecurrent(const PlanNode& node, const Context& context, Step& step);

}  // namespace tl::cpu
