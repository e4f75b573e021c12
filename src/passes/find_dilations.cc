// Convolutions between SpaceToBatch and BatchToSpace are dilated ones.
#include "ops/convolution.h"
#include "ops/elementwise.h"
#include "ops/reshape.h"
#include "ops/transpose.h"
#include "passes/passes.h"
#include "passes/rewriter.h"

namespace tl {
namespace {

constexpr int64_t kMostBlock = 1 << 12;
constexpr int64_t kOther = -1;     // An axis without blocks.
constexpr int64_t kInserted = -2;  // One of size 1, which makes a sequence an image.

// The nodes from a SpaceToBatch to the one that gives `id`, which have no other readers.
std::vector<const Node*> ChainTo(const Rewriter& graph, ValueId id) {
  constexpr size_t kMostNodes = 8;
  std::vector<const Node*> chain;
  while (chain.size() < kMostNodes && graph.IsFloat32(id) && graph.HasOneReader(id)) {
    const Node* node = graph.Producer(id);
    if (node == nullptr || node->inputs.empty()) break;
    chain.insert(chain.begin(), node);
    if (graph.Find<SpaceToBatch>(id, 3)) return chain;
    id = node->inputs[0];
  }
  return {};
}

// Empty unless it is a constant of `count` integers.
std::vector<int64_t> IntegersOf(const Tensor* constant, int64_t count) {
  const bool fits = constant != nullptr && IsInteger(constant->dtype) && constant->count() == count;
  return fits ? constant->Integers() : std::vector<int64_t>();
}

// Follows the blocked axes through a chain.
class Dilator {
 public:
  // The first convolution takes the `padding`, a pair for each block.
  Dilator(const Rewriter& graph, std::vector<int64_t> blocks, std::vector<int64_t> padding)
      : graph_(graph), blocks_(std::move(blocks)), padding_(std::move(padding)), axes_(Start()) {}

  // What the node's op becomes without the batches.
  std::optional<Op> Convert(const Node& node) {
    if (const auto* conv = node.op.As<Conv>()) return Dilated(*conv, node);
    if (const auto expand = Rewriter::As<ExpandDims>(&node, 2)) {
      const std::vector<int64_t> axis = IntegersOf(graph_.Constant(expand.input(1)), 1);
      if (axes_.rank() != 3 || !IsSpatial(axis)) return std::nullopt;
      axes_.Insert(static_cast<int>(axis[0] + 4) % 4, kInserted);
      return node.op;
    }
    const auto squeeze = Rewriter::As<Squeeze>(&node, 1);
    if (!squeeze || axes_.rank() != 4 || !IsSpatial(squeeze.op->axes)) return std::nullopt;
    const int axis = axes_.Axis(squeeze.op->axes[0]);
    if (axes_[axis] != kInserted) return std::nullopt;
    axes_.Erase(axis);
    return node.op;
  }

  bool IsComplete() const { return has_convolved_ && axes_ == Start(); }

 private:
  Shape Start() const { return blocks_.size() == 1 ? Shape{kOther, 0, kOther} : Shape{kOther, 0, 1, kOther}; }

  static bool IsSpatial(const std::vector<int64_t>& axes) {
    return axes.size() == 1 && (axes[0] == 1 || axes[0] == 2 || axes[0] == -3 || axes[0] == -2);
  }

  std::optional<Op> Dilated(Conv conv, const Node& node) {
    if (axes_.rank() != 4 || node.inputs.size() < 2) return std::nullopt;
    for (const int axis : {1, 2}) {
      Window& window = axis == 1 ? conv.rows : conv.columns;
      const int64_t block = axes_[axis];
      if (block == kInserted) continue;
      if (window.same || window.stride != 1 || window.dilation != 1 || window.pad_before != 0 || window.pad_after != 0)
        return std::nullopt;
      window.dilation = blocks_[block];
      window.pad_before = std::exchange(padding_[2 * block], 0);
      window.pad_after = std::exchange(padding_[2 * block + 1], 0);
    }
    has_convolved_ = true;
    return conv;
  }

  const Rewriter& graph_;
  std::vector<int64_t> blocks_;
  std::vector<int64_t> padding_;
  Shape axes_;  // For each axis, the index of its block.
  bool has_convolved_ = false;
};

// What is padded and not cropped again, if that is constant and nothing else is cropped.
std::vector<int64_t> NetPadding(const Tensor* paddings, const Tensor* crops, int64_t count) {
  std::vector<int64_t> net = IntegersOf(paddings, count);
  const std::vector<int64_t> cropped = IntegersOf(crops, count);
  if (net.size() != cropped.size()) return {};
  for (size_t i = 0; i < net.size(); ++i) {
    if (cropped[i] < 0 || cropped[i] > net[i]) return {};
    net[i] -= cropped[i];
  }
  return net;
}

void FindDilation(Rewriter& graph, Node& node) {
  if (!graph.Find<BatchToSpace>(node.outputs[0], 3)) return;
  const std::vector<const Node*> chain = ChainTo(graph, node.inputs[0]);
  const Tensor* block_list = graph.Constant(node.inputs[1]);
  if (chain.empty() || block_list == nullptr || block_list->count() == 0 || block_list->count() > 2) return;
  const int64_t count = block_list->count();
  const std::vector<int64_t> blocks = IntegersOf(block_list, count);
  if (blocks.empty() || blocks != IntegersOf(graph.Constant(chain[0]->inputs[1]), count)) return;
  if (std::ranges::any_of(blocks, [](int64_t block) { return block < 1 || block > kMostBlock; })) return;
  const ValueId paddings = chain[0]->inputs[2];
  const ValueId crops = node.inputs[2];
  if (!graph.SameFormat(paddings, crops)) return;

  const std::vector<int64_t> net = NetPadding(graph.Constant(paddings), graph.Constant(crops), 2 * count);
  Dilator dilator(graph, blocks, net.empty() ? std::vector<int64_t>(4) : net);
  std::vector<Node> steps;
  for (const Node* step : std::span(chain).subspan(1)) {
    const std::optional<Op> op = dilator.Convert(*step);
    if (!op) return;
    steps.push_back({*op, step->inputs, {}, step->label});
  }
  if (!dilator.IsComplete()) return;

  ValueId x = chain[0]->inputs[0];
  if (net.empty()) {
    // With blocks of 1 the two ops only pad and crop, and a plan skips one that has nothing to do.
    const ValueId ones = graph.AddConstant(Tensor::Of(DType::kI64, {count}, std::vector<int64_t>(blocks.size(), 1)));
    const ValueId common = graph.Compute(Binary{Binary::Kind::kMinimum}, {paddings, crops});
    const auto rest = [&](ValueId margins) { return graph.Compute(Binary{Binary::Kind::kSub}, {margins, common}); };
    x = graph.Compute(SpaceToBatch{}, {x, ones, rest(paddings)});
    x = graph.Compute(BatchToSpace{}, {x, ones, rest(crops)});
  }
  for (Node& step : steps) {
    step.inputs[0] = x;
    x = graph.Compute(step.op, step.inputs, step.label);
  }
  Become(node, Identity{}, {x});
}

}  // namespace

void FindDilations(Graph& graph) {
  Rewriter rewriter(graph);
  rewriter.Run([&](Node& node) { FindDilation(rewriter, node); });
}

}  // namespace tl
