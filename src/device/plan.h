// The device's regions of one stage: their ops, the place of each buffer, and what crosses to and from the host.
// A value that passes from one of these regions to another stays on the device.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "device/partition.h"
#include "device/store.h"

namespace tl::device {

class Plan : public std::enable_shared_from_this<Plan> {
 public:
  Plan(Device device, std::span<const Region> regions, bool allow_tf32, ConstantCache& cache,
       std::shared_ptr<Arena> arena);

  // `index` counts the regions that are on the device.
  Step StepFor(size_t index);

 private:
  struct Crossing {
    PlanValue* value;
    TldAddress address;
  };

  struct Part {
    const Node* source = nullptr;
    std::vector<LoweredOp> ops;
    std::vector<Crossing> inputs, outputs;
    std::shared_ptr<TldProgram> program;
    std::vector<TldTransfer> transfers;  // The inputs, then the outputs.
  };

  std::vector<LoweredBuffer> Lower(std::span<const Region> regions);
  void DropUnneededOps(size_t buffer_count);
  void Place(const std::vector<LoweredBuffer>& buffers, ConstantCache& cache);
  void FollowArena();
  TldAddress Locate(TldAddress address, TldAddress arena) const;
  void Run(Part& part, float* op_milliseconds);

  Device device_;
  bool allow_tf32_;
  std::shared_ptr<Arena> arena_;
  int64_t arena_bytes_ = 0;
  std::optional<TldAddress> compiled_for_;  // The arena's address.
  std::vector<Memory> constants_;           // By buffer, and null for one in the arena.
  std::vector<int64_t> offsets_;
  std::vector<Part> parts_;
};

}  // namespace tl::device
