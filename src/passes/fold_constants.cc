#include "graph/fold.h"
#include "passes/passes.h"

namespace tl {

void FoldConstants(Graph& graph) {
  std::vector<Node> kept;
  for (Node& node : graph.nodes) {
    if (!Fold(node, [&](ValueId id) -> Value& { return graph.values[id]; })) kept.push_back(std::move(node));
  }
  graph.nodes = std::move(kept);
}

}  // namespace tl
