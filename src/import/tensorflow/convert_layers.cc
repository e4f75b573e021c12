// Biases, pooling, normalisation and losses.
#include <limits>
#include <numeric>

#include "import/tensorflow/layer_parts.h"
#include "ops/gather.h"
#include "ops/normalize.h"
#include "ops/patches.h"
#include "ops/softmax.h"
#include "ops/transpose.h"

namespace tl::tf {
namespace {

ValueId PooledBy(Builder& graph, Pool::Kind kind, ValueId x, const PoolWindow& window) {
  const DType type = graph.dtype(x);
  const bool is_narrow_integer = Is8Bit(type) || type == DType::kI16;
  if (is_narrow_integer) return graph.Compute(Pool{kind, window}, {x});
  if (kind == Pool::Kind::kMax && (IsInteger(type) || type == DType::kF64)) {
    const Patches patches{{window.rows, window.columns}, {window.height, window.width}};
    const ValueId least = graph.Scalar(type, -std::numeric_limits<double>::infinity());
    return Reduced(graph, Reduce::Kind::kMax, graph.Compute(patches, {x, least}), graph.Integers({3}));
  }
  return graph.CastTo(type, graph.Compute(Pool{kind, window}, {AsFloat32(graph, x)}));
}

// The lists are as the attributes have them.
ValueId PooledWith(NodeContext& node, const ImageFormat& format, Pool::Kind kind, ValueId x,
                   const std::vector<int64_t>& ksize, const std::vector<int64_t>& strides) {
  Builder& graph = node.graph;
  if (const int64_t run = format.Ordered("ksize", ksize).back(); run > 1 && kind == Pool::Kind::kMax) {
    if (format.Ordered("ksize", ksize) != std::vector<int64_t>{1, 1, 1, run} || strides != ksize) {
      Unsupported("a window over the channels must be 1 x 1, and as long as its stride");
    }
    node.Ignore({"padding", "explicit_paddings"});
    const ValueId runs = graph.Div(graph.SizeAt(x, 3), graph.Integer(run));
    x = ReshapedTo(graph, x, {graph.SizeAt(x, 0), graph.SizeAt(x, 1), graph.SizeAt(x, 2), runs, graph.Integer(run)});
    return Reduced(graph, Reduce::Kind::kMax, x, graph.Integers({4}));
  }
  const std::vector<int64_t> sizes = format.Spatial("ksize", ksize);
  const std::vector<Window> w = format.Windows(format.Spatial("strides", strides));
  if (sizes.size() == 2) return PooledBy(graph, kind, x, {w[0], w[1], sizes[0], sizes[1]});

  // A volume is pooled slice by slice, and then across the slices.
  const ValueId batch = graph.SizeAt(x, 0);
  const ValueId depth = graph.SizeAt(x, 1);
  const ValueId channels = graph.SizeAt(x, 4);
  x = ReshapedTo(graph, x, {graph.Mul(batch, depth), graph.SizeAt(x, 2), graph.SizeAt(x, 3), channels});
  x = PooledBy(graph, kind, x, {w[1], w[2], sizes[1], sizes[2]});
  const ValueId rows = graph.SizeAt(x, 1);
  const ValueId columns = graph.SizeAt(x, 2);
  x = ReshapedTo(graph, x, {batch, depth, graph.Mul(rows, columns), channels});
  x = PooledBy(graph, kind, x, {w[0], {}, sizes[0], 1});
  return ReshapedTo(graph, x, {batch, graph.SizeAt(x, 1), rows, columns, channels});
}

}  // namespace

ValueId Pooled(NodeContext& node, const ImageFormat& format, Pool::Kind kind, ValueId x) {
  return PooledWith(node, format, kind, x, node.Get("ksize").Ints(), node.Get("strides").Ints());
}

ValueId BatchNormalized(Builder& graph, ValueId x, ValueId scale, ValueId offset, ValueId mean, ValueId variance,
                        float epsilon) {
  ValueId factor = graph.Apply(Unary::Kind::kRsqrt, graph.Add(variance, graph.Scalar(graph.dtype(variance), epsilon)));
  if (scale != kNoValue) factor = graph.Mul(factor, scale);
  const ValueId shift = graph.Sub(offset, graph.Mul(mean, factor));
  return graph.Add(graph.Mul(x, factor), shift);
}

namespace {

// The rank of `x` if a recent transposition shows it, as one does after any layer with its channels first.
std::optional<int64_t> EvidentRank(const Builder& graph, ValueId x) {
  constexpr size_t kReach = 256;
  const std::vector<Node>& nodes = graph.nodes();
  for (const Node& node : std::span(nodes).last(std::min(kReach, nodes.size()))) {
    if (node.op.As<Transpose>() == nullptr || node.outputs[0] != x) continue;
    if (const Tensor* order = graph.constant(node.inputs[1])) return order->count();
  }
  return std::nullopt;
}

void ConvertBiasAdd(NodeContext& node) {
  Builder& graph = node.graph;
  const ValueId x = node.input(0);
  ValueId bias = node.input(1);
  if (const Tensor* list = graph.constant(bias)) {
    Require(list->rank() == 1, "the bias has shape {}, expected rank 1", list->shape);
  }
  if (ImageFormat(node, 2).channels_first()) {
    const std::optional<int64_t> evident = EvidentRank(graph, x);
    const ValueId rank = evident ? graph.Integer(*evident) : RankAsScalar(graph, x);
    const ValueId ones = Filled(graph, graph.Sub(rank, graph.Integers({2})), graph.Integer(1));
    bias = ReshapedTo(graph, bias, {graph.ShapeOf(bias), ones});
  }
  node.Return(graph.Add(x, bias));
}

template <int kSpatialAxes, Pool::Kind kKind>
void ConvertPool(NodeContext& node) {
  const ImageFormat format(node, kSpatialAxes);
  node.Return(format.FromLast(Pooled(node, format, kKind, format.ToLast(node.input(0)))));
}

void ConvertMaxPoolV2(NodeContext& node) {
  Builder& graph = node.graph;
  const ImageFormat format(node, 2);
  const ValueId x = format.ToLast(node.input(0));
  const Tensor* sizes = graph.constant(node.input(1));
  const Tensor* strides = graph.constant(node.input(2));
  if (sizes != nullptr && strides != nullptr) {
    const ValueId y = PooledWith(node, format, Pool::Kind::kMax, x, sizes->Integers(), strides->Integers());
    return node.Return(format.FromLast(y));
  }
  const auto ordered = [&](int i) {
    return graph.Compute(Gather{}, {node.input(i), graph.Integers(format.ToLastOrder())});
  };
  const VariableMaxPool op{node.Choice("padding", {"VALID", "SAME"}) == 1};
  const ValueId y = graph.Compute(op, {AsFloat32(graph, x), ordered(1), ordered(2)});
  node.Return(format.FromLast(graph.CastTo(node.output_type(), y)));
}

void ConvertMaxPoolWithArgmax(NodeContext& node) {
  const ImageFormat format(node, 2);
  const std::vector<int64_t> sizes = format.Spatial("ksize");
  const std::vector<Window> w = format.Windows();
  node.Emit(MaxPoolWithOffsets{{w[0], w[1], sizes[0], sizes[1]}, node.Bool("include_batch_in_index", false)});
}

struct Statistics {
  ValueId mean;
  ValueId variance;
};

// Moves the running statistics towards those of this batch, whose variance is then made unbiased.
Statistics Updated(NodeContext& node, ValueId x, const Statistics& batch) {
  Builder& graph = node.graph;
  const auto number = [&](double value) { return graph.Scalar(DType::kF32, value); };
  const ValueId elements = graph.CastTo(DType::kF32, ProductOfList(graph, graph.ShapeOf(x)));
  const ValueId count = graph.Div(elements, graph.CastTo(DType::kF32, graph.SizeAt(x, -1)));
  const ValueId freedom = graph.Apply(Binary::Kind::kMaximum, graph.Sub(count, number(1)), number(1));
  const float factor = node.Float("exponential_avg_factor", 1);
  const auto blend = [&](ValueId old, ValueId now) {
    return factor == 1 ? now : graph.Add(graph.Mul(old, number(1 - factor)), graph.Mul(now, number(factor)));
  };
  return {blend(node.input(3), batch.mean), blend(node.input(4), graph.Mul(batch.variance, graph.Div(count, freedom)))};
}

void ConvertFusedBatchNorm(NodeContext& node) {
  Builder& graph = node.graph;
  const int spatial_axes = node.String("data_format", "NHWC").size() == 5 ? 3 : 2;
  const ImageFormat format(node, spatial_axes);
  const ValueId x = AsFloat32(graph, format.ToLast(node.input(0)));
  Statistics used{node.input(3), node.input(4)};
  Statistics running = used;
  node.Ignore({"exponential_avg_factor"});
  if (node.Bool("is_training", true)) {
    std::vector<int64_t> axes(spatial_axes + 1);
    std::iota(axes.begin(), axes.end(), 0);
    used.mean = Reduced(graph, Reduce::Kind::kMean, x, graph.Integers(axes));
    used.variance = Reduced(graph, Reduce::Kind::kMean, graph.Apply(Binary::Kind::kSquaredDifference, x, used.mean),
                            graph.Integers(axes));
    running = Updated(node, x, used);
  }
  const float epsilon = node.Float("epsilon", 1e-4F);
  const ValueId y = BatchNormalized(graph, x, node.input(1), node.input(2), used.mean, used.variance, epsilon);
  std::vector<ValueId> results{format.FromLast(graph.CastTo(node.output_type(), y)), running.mean, running.variance,
                               used.mean, used.variance};
  if (node.output_count() == 6) results.push_back(graph.Scalar(DType::kF32, 0));
  node.Return(results);
}

void ConvertGlobalNormalization(NodeContext& node) {
  const ValueId scale = node.Get("scale_after_normalization").Bool() ? node.input(4) : kNoValue;
  node.Return(BatchNormalized(node.graph, node.input(0), scale, node.input(3), node.input(1), node.input(2),
                              node.Get("variance_epsilon").Float()));
}

void ConvertLrn(NodeContext& node) {
  const LocalResponseNormalize op{node.Int("depth_radius", 5), node.Float("bias", 1), node.Float("alpha", 1),
                                  node.Float("beta", 0.5F)};
  node.Return(node.graph.CastTo(node.output_type(), node.graph.Compute(op, {AsFloat32(node.graph, node.input(0))})));
}

template <bool kLog>
void ConvertSoftmax(NodeContext& node) {
  node.Emit(Softmax{.log = kLog});
}

void ConvertL2Loss(NodeContext& node) {
  Builder& graph = node.graph;
  const ValueId squares = graph.Apply(Unary::Kind::kSquare, graph.Reshaped(node.input(0), {-1}));
  node.Return(graph.Mul(Reduced(graph, Reduce::Kind::kSum, squares, graph.Integers({0})),
                        graph.Scalar(node.output_type(), 0.5)));
}

void ConvertCrossEntropy(NodeContext& node) {
  Builder& graph = node.graph;
  const ValueId logarithms = graph.Compute(Softmax{.log = true}, {node.input(0)});
  const ValueId gain = Reduced(graph, Reduce::Kind::kSum, graph.Mul(logarithms, node.input(1)), graph.Integers({1}));
  node.Return(
      {graph.Apply(Unary::Kind::kNeg, gain), graph.Sub(graph.Compute(Softmax{}, {node.input(0)}), node.input(1))});
}

void ConvertSparseCrossEntropy(NodeContext& node) {
  Builder& graph = node.graph;
  const ValueId logits = node.input(0);
  const ValueId labels = graph.CastTo(DType::kI64, node.input(1));
  const ValueId gain = graph.Compute(Gather{1, 1}, {graph.Compute(Softmax{.log = true}, {logits}), labels});
  const ValueId classes = Counting(graph, graph.SizeAt(logits, 1));
  const ValueId hits = graph.Apply(Compare::Kind::kEqual, Expanded(graph, labels, 1), classes);
  node.Return({graph.Apply(Unary::Kind::kNeg, gain),
               graph.Sub(graph.Compute(Softmax{}, {logits}), graph.CastTo(node.output_type(), hits))});
}

constexpr OpEntry kLayerOps[] = {
    {"BiasAdd BiasAddV1", "value: T, bias: T -> output: T", ConvertBiasAdd},
    {"AvgPool", "value: T -> output: T", ConvertPool<2, Pool::Kind::kAverage>},
    {"AvgPool3D", "input: T -> output: T", ConvertPool<3, Pool::Kind::kAverage>},
    {"MaxPool", "input: T=float -> output: T", ConvertPool<2, Pool::Kind::kMax>},
    {"MaxPool3D", "input: T -> output: T", ConvertPool<3, Pool::Kind::kMax>},
    {"MaxPoolV2", "input: T=float, ksize: int32, strides: int32 -> output: T", ConvertMaxPoolV2},
    {"MaxPoolWithArgmax", "input: T -> output: T, argmax: Targmax=int64", ConvertMaxPoolWithArgmax},
    {"FusedBatchNorm",
     "x: T, scale: T, offset: T, mean: T, variance: T -> "
     "y: T, batch_mean: T, batch_variance: T, reserve_space_1: T, reserve_space_2: T",
     ConvertFusedBatchNorm},
    {"FusedBatchNormV2",
     "x: T, scale: U, offset: U, mean: U, variance: U -> "
     "y: T, batch_mean: U, batch_variance: U, reserve_space_1: U, reserve_space_2: U",
     ConvertFusedBatchNorm},
    {"FusedBatchNormV3",
     "x: T, scale: U, offset: U, mean: U, variance: U -> "
     "y: T, batch_mean: U, batch_variance: U, reserve_space_1: U, reserve_space_2: U, reserve_space_3: U",
     ConvertFusedBatchNorm},
    {"BatchNormWithGlobalNormalization", "t: T, m: T, v: T, beta: T, gamma: T -> result: T",
     ConvertGlobalNormalization},
    {"LRN", "input: T=float -> output: T", ConvertLrn},
    {"Softmax", "logits: T -> softmax: T", ConvertSoftmax<false>},
    {"LogSoftmax", "logits: T -> logsoftmax: T", ConvertSoftmax<true>},
    {"L2Loss", "t: T -> output: T", ConvertL2Loss},
    {"SoftmaxCrossEntropyWithLogits", "features: T, labels: T -> loss: T, backprop: T", ConvertCrossEntropy},
    {"SparseSoftmaxCrossEntropyWithLogits", "features: T, labels: Tlabels=int64 -> loss: T, backprop: T",
     ConvertSparseCrossEntropy},
};

}  // namespace

std::span<const OpEntry> LayerOps() { return kLayerOps; }

}  // namespace tl::tf
