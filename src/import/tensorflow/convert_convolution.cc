// Convolutions, their fused forms, and other ops that slide a filter.
#include <algorithm>
#include <numeric>

#include "import/tensorflow/layer_parts.h"
#include "ops/concat.h"
#include "ops/convolution.h"
#include "ops/convolution_3d.h"
#include "ops/gather.h"
#include "ops/pad.h"
#include "ops/patches.h"
#include "ops/reshape.h"
#include "ops/resize.h"

namespace tl::tf {

ImageFormat::ImageFormat(NodeContext& node, int spatial_axes)
    : node_(node),
      spatial_axes_(spatial_axes),
      channels_first_(node.op() == "Conv" ? node.Choice("data_format", {"CHANNELS_LAST", "CHANNELS_FIRST"}) == 1
                      : spatial_axes == 3 ? node.Choice("data_format", {"NDHWC", "NCDHW"}) == 1
                                          : node.Choice("data_format", {"NHWC", "NCHW"}) == 1) {}

std::vector<int64_t> ImageFormat::ToLastOrder() const {
  std::vector<int64_t> order(spatial_axes_ + 2);
  std::iota(order.begin(), order.end(), 0);
  if (channels_first_) std::rotate(order.begin() + 1, order.begin() + 2, order.end());
  return order;
}

ValueId ImageFormat::FromLast(ValueId x) const {
  if (!channels_first_) return x;
  return spatial_axes_ == 3 ? node_.graph.Transposed(x, {0, 4, 1, 2, 3}) : node_.graph.Transposed(x, {0, 3, 1, 2});
}

std::vector<int64_t> ImageFormat::Ordered(std::string_view name, const std::vector<int64_t>& list) const {
  Require(std::ssize(list) == spatial_axes_ + 2, "`{}` has {} numbers, expected {}", name, list.size(),
          spatial_axes_ + 2);
  std::vector<int64_t> ordered = ToLastOrder();
  for (int64_t& entry : ordered) entry = list[entry];
  return ordered;
}

std::vector<int64_t> ImageFormat::Spatial(std::string_view name, const std::vector<int64_t>& list) const {
  const std::vector<int64_t> ordered = Ordered(name, list);
  if (ordered.front() != 1 || ordered.back() != 1) Unsupported("`{}` is not 1 for the batch and the channels", name);
  return {ordered.begin() + 1, ordered.end() - 1};
}

std::vector<Window> ImageFormat::Windows(const std::vector<int64_t>& strides, std::string_view dilations) const {
  node_.Get("padding");
  const int padding = node_.Choice("padding", {"VALID", "SAME", "EXPLICIT"});
  std::vector<int64_t> rates = node_.Ints(dilations, {});
  rates = rates.empty() ? std::vector<int64_t>(spatial_axes_, 1) : Spatial(dilations, rates);
  std::vector<int64_t> pairs = node_.Ints("explicit_paddings", {});
  const std::vector<int64_t> order = ToLastOrder();
  const size_t expected = padding == 2 ? 2 * order.size() : 0;
  Require(pairs.size() == expected, "`explicit_paddings` has {} numbers, expected {}", pairs.size(), expected);
  pairs.resize(2 * order.size());
  for (const int64_t axis : {order.front(), order.back()}) {
    Require(pairs[2 * axis] == 0 && pairs[2 * axis + 1] == 0, "`explicit_paddings` pads the batch or the channels");
  }
  std::vector<Window> windows;
  for (int i = 0; i < spatial_axes_; ++i) {
    windows.push_back({strides[i], rates[i], padding == 1, pairs[2 * order[i + 1]], pairs[2 * order[i + 1] + 1]});
  }
  return windows;
}

ValueId AsFloat32(Builder& graph, ValueId x) {
  if (!IsFloat(graph.dtype(x))) Unsupported("an operand is {}, expected a floating-point type", graph.dtype(x));
  return graph.CastTo(DType::kF32, x);
}

namespace {

ValueId Activated(NodeContext& node, std::string_view name, ValueId x) {
  using enum Unary::Kind;
  const std::pair<std::string_view, Unary> activations[] = {
      {"Relu", {kClamp, {.low = 0}}},
      {"Relu6", {kClamp, {0, 6}}},
      {"LeakyRelu", {kLeakyRelu, {}, node.Float("leakyrelu_alpha", 0.2F)}},
      {"Elu", {kElu}},
      {"Tanh", {kTanh}},
      {"Sigmoid", {kSigmoid}},
      {"GeluApproximate", {kGeluTanh}},
      {"GeluExact", {kGelu}},
      {"_FusedHardSwish", {kHardSwish}},
      {"_MklSwish", {kSwish}},
  };
  for (const auto& [known, op] : activations) {
    if (known == name) return node.graph.Compute(op, {x});
  }
  Unsupported("the fused op {} is unknown", name);
}

// Channels last and float32, as are the next two.
ValueId Convolved(NodeContext& node, const ImageFormat& format, ValueId x, ValueId filter) {
  Builder& graph = node.graph;
  node.Ignore({"use_cudnn_on_gpu"});
  const std::vector<Window> w = format.Windows();
  const std::vector<ValueId> operands{AsFloat32(graph, x), AsFloat32(graph, filter)};
  if (w.size() == 3) return graph.Compute(Conv3D{{w[0], w[1], w[2]}}, operands);
  return graph.Compute(Conv{w[0], w[1], Conv::Layout::kHWIO}, operands);
}

ValueId ConvolvedDepthwise(NodeContext& node, const ImageFormat& format, ValueId x, ValueId filter) {
  Builder& graph = node.graph;
  const std::vector<Window> w = format.Windows();
  const ValueId channels = graph.Mul(graph.SizeAt(filter, 2), graph.SizeAt(filter, 3));
  filter = ReshapedTo(graph, filter, {graph.Integer(1), graph.SizeAt(filter, 0), graph.SizeAt(filter, 1), channels});
  return graph.Compute(Conv{w[0], w[1], Conv::Layout::k1HWO}, {AsFloat32(graph, x), AsFloat32(graph, filter)});
}

// Applies the `fused_ops` of a graph that TensorFlow has optimised.
ValueId WithFusedOps(NodeContext& node, ValueId x) {
  Builder& graph = node.graph;
  const std::vector<ValueId> arguments = node.input_list("args");
  size_t used = 0;
  const auto next = [&] {
    Require(used < arguments.size(), "its fused ops need more than {} arguments", arguments.size());
    return AsFloat32(graph, arguments[used++]);
  };
  node.Ignore({"num_args", "epsilon", "leakyrelu_alpha"});
  for (const std::string& name : node.Get("fused_ops").Strings()) {
    if (name == "BiasAdd" || name == "Add") {
      x = graph.Add(x, next());
    } else if (name == "Prelu") {
      x = graph.Apply(Binary::Kind::kPrelu, x, next());
    } else if (name == "FusedBatchNorm") {
      const ValueId operands[] = {next(), next(), next(), next()};
      x = BatchNormalized(graph, x, operands[0], operands[1], operands[2], operands[3], node.Float("epsilon", 1e-4F));
    } else {
      x = Activated(node, name, x);
    }
  }
  Require(used == arguments.size(), "its fused ops need {} arguments, not {}", used, arguments.size());
  return x;
}

void ReturnImage(NodeContext& node, const ImageFormat& format, ValueId y) {
  node.Return(format.FromLast(node.graph.CastTo(node.output_type(), y)));
}

template <int kSpatialAxes, auto kConvolve>
void ConvertConvolution(NodeContext& node) {
  const ImageFormat format(node, kSpatialAxes);
  ValueId y = kConvolve(node, format, format.ToLast(node.input(0)), node.input(1));
  if (node.op().starts_with("_Fused")) {
    node.Choice("filter_format", {"HWIO"});
    const std::vector<std::string> fused = node.Get("fused_ops").Strings();
    if (format.channels_first() && std::ranges::count(fused, "Add") > 0) Unsupported("a fused Add has channels first");
    y = WithFusedOps(node, y);
  }
  ReturnImage(node, format, y);
}

void ConvertConv(NodeContext& node) {
  Builder& graph = node.graph;
  const ImageFormat format(node, node.Get("strides").Ints().size() == 5 ? 3 : 2);
  node.Ignore({"groups"});  // The shapes decide them.
  const int64_t batch_axes = node.Int("batch_dims", 1);
  Require(batch_axes >= 0 && batch_axes < kMaxRank, "`batch_dims` is {}", batch_axes);
  const auto other_axes = std::ssize(format.ToLastOrder()) - 1;
  const auto after = [&](std::vector<ValueId> sizes, ValueId x) {
    for (int64_t axis = -other_axes; axis < 0; ++axis) sizes.push_back(graph.SizeAt(x, axis));
    return batch_axes == 1 ? x : ReshapedTo(graph, x, sizes);
  };
  std::vector<ValueId> batch;
  for (int64_t axis = 0; axis < batch_axes; ++axis) batch.push_back(graph.SizeAt(node.input(0), axis));
  const ValueId y = Convolved(node, format, format.ToLast(after({graph.Integer(-1)}, node.input(0))), node.input(1));
  node.Return(after(batch, format.FromLast(graph.CastTo(node.output_type(), y))));
}

void ConvertPaddedConv(NodeContext& node) {
  Builder& graph = node.graph;
  const ImageFormat format(node, 2);
  const int filter = node.input_count() - 1;
  ValueId x = AsFloat32(graph, node.input(0));
  if (filter == 3)
    x = graph.Compute(Resize{.align_corners = node.Bool("resize_align_corners", false)}, {x, node.input(1)});
  const Pad pad{node.Choice("mode", {"REFLECT", "SYMMETRIC"}) == 0 ? Pad::Mode::kReflect : Pad::Mode::kSymmetric};
  ReturnImage(node, format,
              Convolved(node, format, graph.Compute(pad, {x, node.input(filter - 1)}), node.input(filter)));
}

void ConvertFusedMatMul(NodeContext& node) {
  Builder& graph = node.graph;
  const MatMul op{node.Bool("transpose_a", false), node.Bool("transpose_b", false)};
  const ValueId y = graph.Compute(op, {AsFloat32(graph, node.input(0)), AsFloat32(graph, node.input(1))});
  node.Return(graph.CastTo(node.output_type(), WithFusedOps(node, y)));
}

// Input 0 is the output's shape, or its rows and columns, or a tensor that has that shape.
ValueId TransposedOutputShape(NodeContext& node, const ImageFormat& format) {
  Builder& graph = node.graph;
  ValueId shape = IsFloat(graph.dtype(node.input(0))) ? graph.ShapeOf(node.input(0)) : node.input(0);
  if (const Tensor* list = graph.constant(shape); list != nullptr && list->count() == 2) {
    const std::vector<ValueId> parts{graph.SizeAt(node.input(2), 0), graph.CastTo(DType::kI64, shape),
                                     graph.SizeAt(node.input(1), 2)};
    return graph.Compute(Concat{}, parts);
  }
  return format.channels_first() ? graph.Compute(Gather{}, {shape, graph.Integers(format.ToLastOrder())}) : shape;
}

// Only images have a fast kernel. So each slice is spread out with the taps of the depth as more channels, and a second
// transposed convolution, by ones and zeros, adds those to their slices.
ValueId TransposedVolume(Builder& graph, const std::vector<Window>& w, const std::vector<ValueId>& operands) {
  constexpr int64_t kMostChannels = 1024;
  const Tensor* filter = graph.constant(operands[1]);
  if (filter == nullptr || filter->rank() != 5 || filter->count() == 0 ||
      filter->shape[0] * filter->shape[3] > kMostChannels)
    return graph.Compute(TransposedConv3D{{w[0], w[1], w[2]}}, operands);
  const Shape& kernel = filter->shape;
  const int64_t channels = kernel[0] * kernel[3];
  const auto in = [&](int axis) { return graph.SizeAt(operands[0], axis); };
  const auto out = [&](int axis) { return AtLastAxis(graph, graph.CastTo(DType::kI64, operands[3]), axis); };
  const ValueId slices = graph.Mul(in(0), in(1));
  const ValueId pixels = graph.Mul(out(2), out(3));
  const ValueId spread = graph.Compute(
      TransposedConv{w[1], w[2]},
      {ReshapedTo(graph, operands[0], {slices, in(2), in(3), in(4)}),
       graph.Reshaped(graph.Transposed(operands[1], {0, 3, 1, 2, 4}), {channels, kernel[1], kernel[2], kernel[4]}),
       kNoValue, Joined(graph, {slices, out(2), out(3), graph.Integer(channels)})});
  const ValueId places = Counting(graph, graph.Integer(channels));
  const ValueId sources = graph.Transposed(graph.Reshaped(places, {kernel[0], kernel[3], 1, 1}), {1, 0, 2, 3});
  const ValueId added = graph.Compute(TransposedConv{w[0], {}},
                                      {ReshapedTo(graph, spread, {in(0), in(1), pixels, graph.Integer(channels)}),
                                       graph.CastTo(DType::kF32, graph.Apply(Compare::Kind::kEqual, sources, places)),
                                       kNoValue, Joined(graph, {out(0), out(1), pixels, out(4)})});
  return ReshapedTo(graph, added, {out(0), out(1), out(2), out(3), graph.Integer(kernel[3])});
}

template <int kSpatialAxes>
void ConvertTransposed(NodeContext& node) {
  Builder& graph = node.graph;
  const ImageFormat format(node, kSpatialAxes);
  node.Ignore({"use_cudnn_on_gpu"});
  const std::vector<Window> w = format.Windows();
  std::vector<ValueId> operands{AsFloat32(graph, format.ToLast(node.input(2))), AsFloat32(graph, node.input(1)),
                                kNoValue, TransposedOutputShape(node, format)};
  if (kSpatialAxes == 3) return ReturnImage(node, format, TransposedVolume(graph, w, operands));
  operands[1] = graph.Transposed(operands[1], {2, 0, 1, 3});
  const TransposedConv op{.rows = w[0], .columns = w[1], .grouped = node.op().starts_with("Depthwise")};
  ReturnImage(node, format, graph.Compute(op, operands));
}

template <int kSpatialAxes>
void ConvertExtractPatches(NodeContext& node) {
  const ImageFormat format(node, kSpatialAxes);
  const Patches op{format.Windows(format.Spatial("strides"), "rates"), format.Spatial("ksizes"), /*flat=*/true};
  node.Emit(op, {node.input(0), node.graph.Scalar(node.output_type(), 0)});
}

void ConvertDilation(NodeContext& node) {
  const ImageFormat format(node, 2);
  const std::vector<Window> w = format.Windows(format.Spatial("strides"), "rates");
  node.Emit(MaxPlusFilter{w[0], w[1]});
}

constexpr OpEntry kConvolutionOps[] = {
    {"Conv", "input: T, filter: T -> output: T", ConvertConv},
    {"Conv2D", "input: T, filter: T -> output: T", ConvertConvolution<2, Convolved>},
    {"Conv3D", "input: T, filter: T -> output: T", ConvertConvolution<3, Convolved>},
    {"DepthwiseConv2dNative", "input: T, filter: T -> output: T", ConvertConvolution<2, ConvolvedDepthwise>},
    {"_FusedConv2D", "input: T, filter: T, args: *TArgs, host_args: num_host_args*float -> output: T",
     ConvertConvolution<2, Convolved>},
    {"_FusedDepthwiseConv2dNative", "input: T, filter: T, args: num_args*T -> output: T",
     ConvertConvolution<2, ConvolvedDepthwise>},
    {"_FusedMatMul", "a: T, b: T, args: num_args*T -> product: T", ConvertFusedMatMul},
    {"FusedPadConv2D", "input: T, paddings: int32, filter: T -> output: T", ConvertPaddedConv},
    {"FusedResizeAndPadConv2D", "input: T, size: int32, paddings: int32, filter: T -> output: T", ConvertPaddedConv},
    {"Conv2DBackpropInput DepthwiseConv2dNativeBackpropInput",
     "input_sizes: int32, filter: T, out_backprop: T -> output: T", ConvertTransposed<2>},
    {"Conv2DBackpropInputV2", "input: T, filter: T, out_backprop: T -> output: T", ConvertTransposed<2>},
    {"Conv3DBackpropInput", "input: T, filter: T, out_backprop: T -> output: T", ConvertTransposed<3>},
    {"Conv3DBackpropInputV2", "input_sizes: Tshape=int32, filter: T, out_backprop: T -> output: T",
     ConvertTransposed<3>},
    {"Dilation2D", "input: T, filter: T -> output: T", ConvertDilation},
    {"ExtractImagePatches", "images: T -> patches: T", ConvertExtractPatches<2>},
    {"ExtractVolumePatches", "input: T -> patches: T", ConvertExtractPatches<3>},
};

}  // namespace

std::span<const OpEntry> ConvolutionOps() { return kConvolutionOps; }

}  // namespace tl::tf
