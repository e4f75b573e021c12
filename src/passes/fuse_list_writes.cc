#include "passes/fuse_list_writes.h"

#include <algorithm>

#include "ops/concat.h"
#include "ops/elementwise.h"
#include "ops/replace_row.h"
#include "ops/reshape.h"
#include "ops/slice.h"

namespace tl {
namespace {

class Matcher {
 public:
  explicit Matcher(const Graph& graph) : graph_(graph), producers_(graph.values.size()) {
    for (const Node& node : graph.nodes) {
      if (node.outputs.size() == 1) producers_[node.outputs[0]] = &node;
    }
  }

  // The inputs of the ReplaceRow that does the work of `node`, or none.
  std::vector<ValueId> ListWrite(const Node& node) const {
    if (!Is<Concat>(&node, 3) || node.op.As<Concat>()->axis != 0) return {};
    const Node* head = producers_[node.inputs[0]];
    const Node* tail = producers_[node.inputs[2]];
    if (!Is<Slice>(head, 3) || !Is<Slice>(tail, 3) || head->inputs[0] != tail->inputs[0]) return {};
    if (!IsFilled(head->inputs[1], 0) || !IsFilled(tail->inputs[2], -1)) return {};
    const ValueId index = FirstEntry(head->inputs[2], -1);
    const ValueId next = FirstEntry(tail->inputs[1], 0);
    if (index == kNoValue || next == kNoValue || !IsOneMore(next, index)) return {};
    return {head->inputs[0], index, node.inputs[1]};
  }

 private:
  template <class T>
  static bool Is(const Node* node, size_t inputs) {
    return node != nullptr && node->op.As<T>() != nullptr && node->inputs.size() == inputs &&
           std::ranges::count(node->inputs, kNoValue) == 0;
  }

  bool IsFilled(ValueId id, int32_t element) const {
    const Value& value = graph_.values[id];
    return value.is_constant() && value.dtype == DType::kI32 && value.count() <= kMaxRank &&
           std::count(value.as<int32_t>(), value.as<int32_t>() + value.count(), element) == value.count();
  }

  // The i of a list [i, rest, rest, ...].
  ValueId FirstEntry(ValueId list, int32_t rest) const {
    const Node* first = producers_[list];
    if (Is<Concat>(first, 2) && IsFilled(first->inputs[1], rest)) first = producers_[first->inputs[0]];
    return Is<Reshape>(first, 2) && IsFilled(first->inputs[1], 1) ? first->inputs[0] : kNoValue;
  }

  bool IsOneMore(ValueId sum, ValueId term) const {
    const Node* node = producers_[sum];
    if (!Is<Binary>(node, 2)) return false;
    const Binary& op = *node->op.As<Binary>();
    return op.kind == Binary::Kind::kAdd && op.clamp == Clamp{} && node->inputs[0] == term &&
           IsFilled(node->inputs[1], 1);
  }

  const Graph& graph_;
  std::vector<const Node*> producers_;
};

}  // namespace

void FuseListWrites(Graph& graph) {
  const Matcher matcher(graph);
  for (Node& node : graph.nodes) {
    if (std::vector<ValueId> inputs = matcher.ListWrite(node); !inputs.empty()) {
      node.op = ReplaceRow{};
      node.inputs = std::move(inputs);
    }
  }
}

}  // namespace tl
