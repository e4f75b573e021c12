#include "cpu/backend.h"

#include <algorithm>

#include "cpu/fast_steps.h"

namespace tl::cpu {

std::vector<Step> CpuBackend::Compile(std::span<const PlanNode> nodes) {
  std::vector<Step> steps;
  for (const PlanNode& node : nodes) {
    const bool empty = std::ranges::any_of(node.inputs, [](const PlanValue* x) { return x && x->count() == 0; });
    steps.push_back(
        WithContext(node.source->label, [&] { return empty ? PortableStep(node) : SingleNodeStep(node, context_); }));
  }
  return steps;
}

}  // namespace tl::cpu
