#include "device/partition.h"

#include <algorithm>
#include <numeric>
#include <unordered_map>

#include "device/lowering.h"
#include "ops/convolution.h"

namespace tl::device {
namespace {

// Whether a node is a reason to go to the device: it has real work, or the caller's data is there already.
bool RepaysCrossing(const PlanNode& node) {
  const Op& op = node.op();
  const auto is_there = [](const PlanValue* value) { return value != nullptr && value->on_device; };
  return op.As<Conv>() != nullptr || op.As<TransposedConv>() != nullptr || op.As<Dense>() != nullptr ||
         op.As<MatMul>() != nullptr || std::ranges::any_of(node.inputs, is_there) ||
         std::ranges::any_of(node.outputs, is_there);
}

class Partitioner {
 public:
  explicit Partitioner(std::span<const PlanNode> nodes) : nodes_(nodes), after_(nodes.size()), turns_(nodes.size()) {
    std::unordered_map<const PlanValue*, size_t> producers;
    std::optional<size_t> last_stateful;
    for (size_t i = 0; i < nodes.size(); ++i) {
      for (const PlanValue* input : nodes[i].inputs) {
        if (const auto found = producers.find(input); found != producers.end()) after_[i].push_back(found->second);
      }
      if (nodes[i].op().traits().stateful) {
        if (last_stateful) after_[i].push_back(*last_stateful);
        last_stateful = i;
      }
      for (const PlanValue* output : nodes[i].outputs) producers[output] = i;
      on_device_.push_back(Lowering::Accepts(nodes[i]));
    }
  }

  std::vector<Region> Run() {
    AssignTurns();
    if (std::count(on_device_.begin(), on_device_.end(), false) > 0) {
      RecallIdleIslands();
      AssignTurns();
    }
    std::vector<Region> regions;
    for (size_t i = 0; i < nodes_.size(); ++i) {
      regions.resize(std::max(regions.size(), turns_[i] + 1));
      regions[turns_[i]].on_device = on_device_[i];
      regions[turns_[i]].nodes.push_back(nodes_[i]);
    }
    std::erase_if(regions, [](const Region& region) { return region.nodes.empty(); });
    return regions;
  }

 private:
  // The CPU has the even turns. With each node as early as it can be, no order has fewer turns on the device.
  void AssignTurns() {
    for (size_t i = 0; i < nodes_.size(); ++i) {
      size_t turn = 0;
      for (const size_t earlier : after_[i]) turn = std::max(turn, turns_[earlier]);
      turns_[i] = turn + ((turn % 2 == 1) == on_device_[i] ? 0 : 1);
    }
  }

  // An island is the connected nodes of one turn. One that does not repay its copies goes back to the CPU.
  void RecallIdleIslands() {
    std::vector<size_t> leaders(nodes_.size());
    std::iota(leaders.begin(), leaders.end(), 0);
    const auto island_of = [&](size_t node) {
      while (leaders[node] != node) node = leaders[node] = leaders[leaders[node]];
      return node;
    };
    for (size_t i = 0; i < nodes_.size(); ++i) {
      for (const size_t earlier : after_[i]) {
        if (turns_[earlier] == turns_[i]) leaders[island_of(i)] = island_of(earlier);
      }
    }
    std::vector<bool> repays(nodes_.size());
    for (size_t i = 0; i < nodes_.size(); ++i) {
      if (RepaysCrossing(nodes_[i])) repays[island_of(i)] = true;
    }
    for (size_t i = 0; i < nodes_.size(); ++i) on_device_[i] = on_device_[i] && repays[island_of(i)];
  }

  std::span<const PlanNode> nodes_;
  std::vector<std::vector<size_t>> after_;  // What each node must follow.
  std::vector<bool> on_device_;
  std::vector<size_t> turns_;
};

}  // namespace

std::vector<Region> Partition(std::span<const PlanNode> nodes) { return Partitioner(nodes).Run(); }

}  // namespace tl::device
