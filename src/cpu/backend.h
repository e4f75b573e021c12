#pragma once

#include "cpu/context.h"

namespace tl::cpu {

class CpuBackend final : public Backend {
 public:
  explicit CpuBackend(const Context& context) : context_(context) {}

  std::vector<Step> Compile(std::span<const PlanNode> nodes) override;

 private:
  Context context_;
};

}  // namespace tl::cpu
