// Runs what it can on a device, and hands the rest to the CPU's back end.
#pragma once

#include <memory>

#include "device/store.h"
#include "graph/backend.h"

namespace tl::device {

class DeviceBackend final : public Backend {
 public:
  DeviceBackend(Device device, Precision precision, std::unique_ptr<Backend> cpu);

  std::vector<Step> Compile(std::span<const PlanNode> nodes) override;
  void Copy(const Tensor& from, const Tensor& to) override;

 private:
  void CompileForCpu(std::vector<PlanNode> nodes, std::vector<Step>& steps);

  Device device_;
  Precision precision_;
  std::unique_ptr<Backend> cpu_;
  ConstantCache constants_;
  std::shared_ptr<Arena> arena_ = std::make_shared<Arena>();
  std::shared_ptr<TldProgram> copier_;  // It has no ops.
};

}  // namespace tl::device
