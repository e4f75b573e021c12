// Small patterns that one node can do: padding before a convolution, a clamp after one, and x * sigmoid(x).
#include <algorithm>

#include "ops/convolution.h"
#include "ops/elementwise.h"
#include "ops/pad.h"
#include "passes/passes.h"

namespace tl {
namespace {

// Copies `op` with `clamp` as its fused activation, if it is one of the Ops and has none yet.
template <class... Ops>
std::optional<Op> WithClamp(const Op& op, const Clamp& clamp) {
  std::optional<Op> result;
  const auto attempt = [&](const auto* found) {
    if (found == nullptr || found->clamp != Clamp()) return;
    auto copy = *found;
    copy.clamp = clamp;
    result = Op(copy);
  };
  (attempt(op.As<Ops>()), ...);
  return result;
}

bool SameFormat(const TensorType& a, const TensorType& b) {
  if (a.dtype != b.dtype) return false;
  return a.dtype == DType::kF32 || (a.quantization && b.quantization && *a.quantization == *b.quantization);
}

// Each rewrite changes one node to read what lies further up. What it passes over is left for Prune.
class Fuser {
 public:
  explicit Fuser(Graph& graph) : graph_(graph), producers_(graph.values.size()), readers_(CountReaders(graph)) {
    for (const Node& node : graph.nodes) {
      if (node.outputs.size() == 1) producers_[node.outputs[0]] = &node;
    }
  }

  void Run() {
    for (Node& node : graph_.nodes) {
      if (node.outputs.size() != 1 || node.inputs.empty() || node.inputs[0] == kNoValue) continue;
      FusePadding(node);
      FuseClamp(node);
      FuseSwish(node);
    }
  }

 private:
  // The node that makes `id`, if it is a T with `inputs` inputs that keeps the format of its first.
  template <class T>
  const Node* Producer(ValueId id, size_t inputs) const {
    const Node* node = id == kNoValue ? nullptr : producers_[id];
    const bool matches = node != nullptr && node->op.As<T>() != nullptr && node->inputs.size() == inputs &&
                         std::ranges::count(node->inputs, kNoValue) == 0 &&
                         SameFormat(graph_.values[node->inputs[0]], graph_.values[id]);
    return matches ? node : nullptr;
  }

  void FusePadding(Node& node) const {
    const auto* conv = node.op.As<Conv>();
    const Node* pad = Producer<Pad>(node.inputs[0], 2);
    if (conv == nullptr || conv->rows.same || conv->columns.same) return;
    if (pad == nullptr || pad->op.As<Pad>()->mode != Pad::Mode::kConstant) return;
    const Value& paddings = graph_.values[pad->inputs[1]];
    const bool is_index = paddings.dtype == DType::kI32 || paddings.dtype == DType::kI64;
    if (!paddings.is_constant() || !is_index || paddings.shape != Shape{4, 2}) return;
    const std::vector<int64_t> amounts = paddings.Integers();
    if (std::ranges::any_of(amounts, [](int64_t amount) { return amount < 0 || amount > 1024; })) return;
    if (amounts[0] + amounts[1] + amounts[6] + amounts[7] != 0) return;
    Conv fused = *conv;
    fused.rows.pad_before += amounts[2];
    fused.rows.pad_after += amounts[3];
    fused.columns.pad_before += amounts[4];
    fused.columns.pad_after += amounts[5];
    node.op = fused;
    node.inputs[0] = pad->inputs[0];
  }

  void FuseClamp(Node& node) const {
    const auto* unary = node.op.As<Unary>();
    if (unary == nullptr || unary->kind != Unary::Kind::kClamp || node.inputs.size() != 1) return;
    const Value& x = graph_.values[node.inputs[0]];
    const Node* producer = producers_[node.inputs[0]];
    if (producer == nullptr || readers_[node.inputs[0]] != 1) return;
    if (x.dtype != DType::kF32 || graph_.values[node.outputs[0]].dtype != DType::kF32) return;
    if (const auto* binary = producer->op.As<Binary>(); binary != nullptr && binary->kind > Binary::Kind::kDiv) return;
    if (const auto fused = WithClamp<Conv, TransposedConv, Dense, Binary>(producer->op, unary->clamp)) {
      node = {*fused, producer->inputs, node.outputs, producer->label};
    }
  }

  void FuseSwish(Node& node) const {
    const auto* binary = node.op.As<Binary>();
    if (binary == nullptr || binary->kind != Binary::Kind::kMul || binary->clamp != Clamp()) return;
    if (node.inputs.size() != 2 || graph_.values[node.outputs[0]].dtype != DType::kF32) return;
    for (const int side : {0, 1}) {
      const ValueId x = node.inputs[1 - side];
      const Node* gate = Producer<Unary>(node.inputs[side], 1);
      if (gate == nullptr || gate->op.As<Unary>()->kind != Unary::Kind::kSigmoid) continue;
      if (gate->inputs[0] != x || graph_.values[x].dtype != DType::kF32) continue;
      node.op = Unary{Unary::Kind::kSwish};
      node.inputs = {x};
      return;
    }
  }

  Graph& graph_;
  std::vector<const Node*> producers_;
  std::vector<int> readers_;
};

}  // namespace

void FusePatterns(Graph& graph) { Fuser(graph).Run(); }

}  // namespace tl
