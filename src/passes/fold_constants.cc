#include <algorithm>

#include "passes/passes.h"

namespace tl {
namespace {

bool Fold(const Node& node, Graph& graph) {
  const auto is_constant = [&](ValueId id) { return id == kNoValue || graph.values[id].is_constant(); };
  if (node.op.traits().stateful || !std::ranges::all_of(node.inputs, is_constant)) return false;
  std::vector<const Tensor*> inputs;
  for (const ValueId id : node.inputs) inputs.push_back(id == kNoValue ? nullptr : &graph.values[id]);
  std::vector<TensorType> types;
  for (const ValueId id : node.outputs) types.push_back(graph.values[id]);
  try {
    const std::vector<Tensor> results = Evaluate(node.op, inputs, types);
    for (size_t i = 0; i < results.size(); ++i) static_cast<Tensor&>(graph.values[node.outputs[i]]) = results[i];
    return true;
  } catch (const Error&) {
    return false;  // The node may lie in a branch that is never taken. If it is planned, it fails there.
  }
}

}  // namespace

void FoldConstants(Graph& graph) {
  std::vector<Node> kept;
  for (Node& node : graph.nodes) {
    if (!Fold(node, graph)) kept.push_back(std::move(node));
  }
  graph.nodes = std::move(kept);
}

}  // namespace tl
