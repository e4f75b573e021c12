// Files spell layer normalisation out in about ten nodes, in many ways. Only a plan knows that their axis is the last,
// so they are recognised here and not by a pass.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "cpu/context.h"

namespace tl::cpu {

struct LayerNormStep {
  std::vector<const PlanNode*> nodes;  // Those whose work it does, in order.
  Step step;

  // If the first of `nodes` takes the mean that a layer normalisation begins with.
  static std::optional<LayerNormStep> Find(std::span<const PlanNode> nodes, const Context& context);
};

}  // namespace tl::cpu
