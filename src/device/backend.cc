#include "device/backend.h"

#include <algorithm>
#include <iterator>

#include "device/plan.h"

namespace tl::device {

DeviceBackend::DeviceBackend(Device device, Precision precision, std::unique_ptr<Backend> cpu)
    : device_(std::move(device)), precision_(precision), cpu_(std::move(cpu)), copier_(device_.Compile({}, false)) {}

std::vector<Step> DeviceBackend::Compile(std::span<const PlanNode> nodes) {
  const std::vector<Region> regions = Partition(nodes);
  // Values wait in the arena between two regions, where a graph that the CPU calls meanwhile must not write.
  const bool calls = std::ranges::any_of(nodes, [](const PlanNode& node) { return !node.op().Subgraphs().empty(); });
  const auto plan = std::make_shared<Plan>(device_, regions, precision_ == Precision::kFast, constants_,
                                           calls ? std::make_shared<Arena>() : arena_);
  std::vector<Step> steps;
  size_t device_regions = 0;
  for (const Region& region : regions) {
    if (region.on_device) {
      steps.push_back(plan->StepFor(device_regions++));
    } else {
      CompileForCpu(region.nodes, steps);
    }
  }
  return steps;
}

// Where the caller has bound device memory, the CPU works on a twin in its own.
void DeviceBackend::CompileForCpu(std::vector<PlanNode> nodes, std::vector<Step>& steps) {
  std::map<const PlanValue*, std::shared_ptr<PlanValue>> twins;
  std::vector<Step> uploads;
  const auto use_twin = [&](PlanValue*& value, const Node* source, bool written) {
    if (value == nullptr || !value->on_device) return;
    std::shared_ptr<PlanValue>& twin = twins[value];
    if (!twin) {
      twin = std::make_shared<PlanValue>(PlanValue{{static_cast<const TensorType&>(*value)}, false, value->uses});
      Step copy{.name = written ? "Copy in" : "Copy out", .device = device_.name(), .source = source};
      (written ? copy.outputs : copy.inputs).push_back(value);
      copy.run = [this, value, twin, written](const StepContext&) {
        written ? Copy(*twin, *value) : Copy(*value, *twin);
      };
      (written ? uploads : steps).push_back(std::move(copy));
    }
    value = twin.get();
  };
  for (PlanNode& node : nodes) {
    for (PlanValue*& input : node.inputs) use_twin(input, node.source, false);
    for (PlanValue*& output : node.outputs) use_twin(output, node.source, true);
  }
  for (Step& step : cpu_->Compile(nodes)) {
    // A twin has memory of its own, which the planner cannot share.
    const auto is_viewed = [&](const auto& entry) {
      return entry.second.get() == step.inputs[0] || entry.second.get() == step.outputs[0];
    };
    step.view = step.view && std::ranges::none_of(twins, is_viewed);
    steps.push_back(std::move(step));
  }
  for (const auto& [value, twin] : twins) static_cast<Tensor&>(*twin) = Tensor::Allocate(*twin);
  std::ranges::move(uploads, std::back_inserter(steps));
}

void DeviceBackend::Copy(const Tensor& from, const Tensor& to) {
  if (from.bytes() == 0 || !(from.on_device || to.on_device)) return Backend::Copy(from, to);
  const Tensor& there = to.on_device ? to : from;
  const Tensor& other = to.on_device ? from : to;
  const TldTransfer transfer{reinterpret_cast<uintptr_t>(there.data), static_cast<uint64_t>(from.bytes()), other.data,
                             other.on_device ? 1 : 0};
  const std::span one(&transfer, 1);
  device_.Run(*copier_, one.first(to.on_device ? 1 : 0), one.first(to.on_device ? 0 : 1));
}

}  // namespace tl::device
