#include <algorithm>

#include "passes/passes.h"

namespace tl {

void Prune(Graph& graph) {
  std::vector<bool> needed(graph.values.size());
  for (const ValueId id : graph.outputs) needed[id] = true;
  std::vector<Node> kept;
  for (auto next = graph.nodes.rbegin(); next != graph.nodes.rend(); ++next) {
    Node& node = *next;
    if (!node.op.traits().has_effects() && std::ranges::none_of(node.outputs, [&](ValueId id) { return needed[id]; }))
      continue;
    for (const ValueId id : node.inputs) {
      if (id != kNoValue) needed[id] = true;
    }
    kept.push_back(std::move(node));
  }
  std::ranges::reverse(kept);
  graph.nodes = std::move(kept);
  for (size_t id = 0; id < needed.size(); ++id) {
    if (needed[id]) continue;
    graph.values[id].data = nullptr;
    graph.values[id].owner = nullptr;
  }
}

}  // namespace tl
