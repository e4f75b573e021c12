// Small patterns that one node can do: padding before a convolution, and a clamp after one.
#include <algorithm>

#include "ops/convolution.h"
#include "ops/convolution_3d.h"
#include "ops/elementwise.h"
#include "ops/pad.h"
#include "passes/passes.h"
#include "passes/rewriter.h"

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

// Whether a Pad fills with zeros.
bool PadsWithZeros(const Rewriter& graph, const Node& pad) {
  if (pad.op.As<Pad>()->mode != Pad::Mode::kConstant) return false;
  if (pad.inputs.size() == 2) return true;
  const Tensor* fill = graph.Constant(pad.inputs[2]);
  return fill != nullptr && fill->dtype == DType::kF32 && fill->count() == 1 && *fill->as<float>() == 0;
}

void FusePadding(const Rewriter& graph, Node& node) {
  const auto* conv = node.op.As<Conv>();
  if (conv == nullptr || conv->rows.same || conv->columns.same) return;
  auto pad = graph.Find<Pad>(node.inputs[0], 2);
  if (!pad) pad = graph.Find<Pad>(node.inputs[0], 3);
  if (!pad || !PadsWithZeros(graph, *pad.node)) return;
  const Value& paddings = graph.value(pad.input(1));
  const bool is_index = paddings.dtype == DType::kI32 || paddings.dtype == DType::kI64;
  if (!paddings.is_constant() || !is_index || paddings.shape != Shape{4, 2}) return;
  const std::vector<int64_t> amounts = paddings.Integers();
  const auto is_odd = [](int64_t amount) { return amount < 0 || amount > 1024; };
  const int64_t own[] = {conv->rows.pad_before, conv->rows.pad_after, conv->columns.pad_before,
                         conv->columns.pad_after};
  if (std::ranges::any_of(amounts, is_odd) || std::ranges::any_of(own, is_odd)) return;
  if (amounts[0] + amounts[1] + amounts[6] + amounts[7] != 0) return;
  Conv fused = *conv;
  fused.rows.pad_before += amounts[2];
  fused.rows.pad_after += amounts[3];
  fused.columns.pad_before += amounts[4];
  fused.columns.pad_after += amounts[5];
  node.op = fused;
  node.inputs[0] = pad.input();
}

void FuseClamp(const Rewriter& graph, Node& node) {
  const auto unary = Rewriter::As<Unary>(&node, 1);
  if (!unary || unary.op->kind != Unary::Kind::kClamp) return;
  const Node* producer = graph.Producer(unary.input());
  if (producer == nullptr || !graph.HasOneReader(unary.input())) return;
  if (!graph.IsFloat32(unary.input()) || !graph.IsFloat32(node.outputs[0])) return;
  if (const auto* binary = producer->op.As<Binary>(); binary != nullptr && binary->kind > Binary::Kind::kDiv) return;
  if (const auto fused = WithClamp<Conv, TransposedConv, Conv3D, Dense, Binary>(producer->op, unary.op->clamp)) {
    node = {*fused, producer->inputs, node.outputs, producer->label};
  }
}

}  // namespace

void FusePatterns(Graph& graph) {
  Rewriter rewriter(graph);
  rewriter.Run([&](Node& node) {
    FusePadding(rewriter, node);
    FuseClamp(rewriter, node);
  });
}

}  // namespace tl
