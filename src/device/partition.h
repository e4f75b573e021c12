// Decides which nodes run on the device, and orders them so that control crosses over as seldom as possible.
#pragma once

#include <span>
#include <vector>

#include "graph/backend.h"

namespace tl::device {

struct Region {
  bool on_device = false;
  std::vector<PlanNode> nodes;
};

// The regions are in an order in which they can run, and take turns between the CPU and the device.
std::vector<Region> Partition(std::span<const PlanNode> nodes);

}  // namespace tl::device
