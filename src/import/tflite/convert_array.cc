// Data movement, pooling and resizing.
#include "import/tflite/converters.h"
#include "ops/concat.h"
#include "ops/diagonal.h"
#include "ops/elementwise.h"
#include "ops/enumerate.h"
#include "ops/gather.h"
#include "ops/pad.h"
#include "ops/pool.h"
#include "ops/reshape.h"
#include "ops/resize.h"
#include "ops/scatter.h"
#include "ops/slice.h"
#include "ops/tile.h"
#include "ops/transpose.h"

namespace tl::tflite {
namespace {

int32_t IntOption(const NodeContext& node, std::string_view type, int field = 0) {
  return node.Options(type).Get<int32_t>(field);
}

void ExpectCount(int32_t declared, int found) {
  Require(declared == found, "its options count {} tensors, but it has {}", declared, found);
}

// Input `i`, on the scale of the output.
ValueId Rescaled(NodeContext& node, int i) {
  const Value& x = node.input_value(i);
  const Value& y = node.output_value();
  const bool quantized = (Is8Bit(y.dtype) || y.dtype == DType::kI16) && x.quantization && y.quantization;
  if (!quantized || x.dtype != y.dtype || *x.quantization == *y.quantization) return node.input(i);
  return node.Compute(Convert{}, {node.input(i)}, y);
}

std::vector<ValueId> RescaledInputs(NodeContext& node) {
  std::vector<ValueId> inputs(node.input_count());
  for (int i = 0; i < node.input_count(); ++i) inputs[i] = Rescaled(node, i);
  return inputs;
}

// Older files have the shape in the options, where [0] stands for a scalar.
void ConvertReshape(NodeContext& node) {
  node.ExpectInputs(1, 2);
  if (node.has_input(1) && node.input_value(1).rank() == 1 && IsInteger(node.input_value(1).dtype)) {
    node.Emit(Reshape{});
    return;
  }
  auto dims = node.Options("ReshapeOptions").List<int32_t>(0);
  if (dims.size() == 1 && dims[0] == 0) dims.clear();
  node.Emit(Reshape{}, {node.input(0), node.AddConstant(Tensor::Of(DType::kI32, {std::ssize(dims)}, dims))});
}

void ConvertSqueeze(NodeContext& node) {
  const auto axes = node.Options("SqueezeOptions").List<int32_t>(0);
  node.Emit(Squeeze{{axes.begin(), axes.end()}});
}

void ConvertConcatenation(NodeContext& node) {
  const Table options = node.Options("ConcatenationOptions");
  node.EmitActivated(Concat{options.Get<int32_t>(0)}, RescaledInputs(node), options.Get<Activation>(1));
}

void ConvertPack(NodeContext& node) {
  ExpectCount(IntOption(node, "PackOptions"), node.input_count());
  node.Emit(Pack{IntOption(node, "PackOptions", 1)}, RescaledInputs(node));
}

void ConvertUnpack(NodeContext& node) {
  ExpectCount(IntOption(node, "UnpackOptions"), node.output_count());
  node.Emit(Unpack{IntOption(node, "UnpackOptions", 1)});
}

void ConvertSplit(NodeContext& node) {
  node.ExpectInputs(2);
  ExpectCount(IntOption(node, "SplitOptions"), node.output_count());
  node.Emit(Split{}, node.inputs({1, 0}));
}

void ConvertSplitV(NodeContext& node) {
  node.ExpectInputs(3);
  ExpectCount(IntOption(node, "SplitVOptions"), node.output_count());
  node.Emit(Split{}, {node.input(0), node.input(2), node.input(1)});
}

void ConvertStridedSlice(NodeContext& node) {
  const Table options = node.Options("StridedSliceOptions");
  const auto mask = [&](int field) { return options.Get<uint32_t>(field); };
  node.Emit(StridedSlice{mask(0), mask(1), mask(2), mask(3), mask(4), options.Get<bool>(5)});
}

void ConvertGather(NodeContext& node) {
  node.Emit(Gather{.axis = IntOption(node, "GatherOptions"), .batch_dims = IntOption(node, "GatherOptions", 1)});
}

void ConvertEmbeddingLookup(NodeContext& node) {
  node.ExpectInputs(2);
  std::vector<ValueId> inputs = node.inputs({1, 0});
  const Value& table = node.input_value(1);
  const DType dtype = node.output_value().dtype;
  if (table.dtype == dtype) return node.Emit(Gather{}, inputs);

  // Old files declare their signed weights as uint8.
  if (table.dtype == DType::kU8 && table.quantization && table.quantization->zero_point() == 0) {
    inputs[0] = node.Compute(Bitcast{}, {inputs[0]}, {DType::kI8, table.shape, table.quantization});
  }
  const bool real = IsFloat(table.dtype);
  const Op lookup = real ? Op(Gather{}) : Op(EmbeddingLookup{});
  if (dtype == DType::kF32 && !real) return node.Emit(lookup, inputs);
  node.Emit(Convert{}, {node.Compute(lookup, inputs, {real ? table.dtype : DType::kF32})});
}

void ConvertPad(NodeContext& node) {
  std::vector<ValueId> inputs = node.inputs();
  if (node.has_input(2)) inputs[2] = Rescaled(node, 2);
  node.Emit(Pad{}, inputs);
}

void ConvertMirrorPad(NodeContext& node) {
  const int mode = node.Options("MirrorPadOptions").Get<uint8_t>(0);
  if (mode > 1) Unsupported("mirror mode {} is not known", mode);
  node.Emit(Pad{mode == 0 ? Pad::Mode::kReflect : Pad::Mode::kSymmetric});
}

// Upstream stores 0 off the diagonal, whatever the zero point is.
void ConvertMatrixDiag(NodeContext& node) {
  if (!node.output_value().quantization) return node.Emit(MatrixDiag{});
  node.Emit(Bitcast{}, {node.Compute(MatrixDiag{}, node.inputs(), {node.output_value().dtype})});
}

void ConvertReverseSequence(NodeContext& node) {
  const Table options = node.Options("ReverseSequenceOptions");
  node.Emit(ReverseSequence{.sequence_axis = options.Get<int32_t>(0), .batch_axis = options.Get<int32_t>(1)});
}

// `sizes` are in the order of the schema's Pool2DOptions.
PoolWindow PoolWindowOf(int8_t padding, const std::array<int32_t, 4>& sizes) {
  const auto [stride_x, stride_y, width, height] = sizes;
  return {WindowOf(padding, stride_y), WindowOf(padding, stride_x), height, width};
}

template <Pool::Kind kKind>
void ConvertPool(NodeContext& node) {
  const Table options = node.Options("Pool2DOptions");
  const auto size = [&](int field) { return options.Get<int32_t>(field); };
  const PoolWindow window = PoolWindowOf(options.Get<int8_t>(0), {size(1), size(2), size(3), size(4)});
  node.EmitActivated(Pool{.kind = kKind, .window = window}, node.inputs(), options.Get<Activation>(5));
}

// MediaPipe stores the bytes of a C struct, in which 1 is SAME and 2 is VALID.
PoolWindow MediaPipeWindow(const NodeContext& node) {
  struct {
    int32_t padding;
    std::array<int32_t, 4> sizes;
    int32_t activation;
  } stored{};
  const std::span<const std::byte> bytes = node.custom_options();
  CopyBytes(&stored, bytes.data(), static_cast<int64_t>(std::min(bytes.size(), sizeof(stored))));
  Require(stored.padding == 1 || stored.padding == 2, "its padding is {}, expected 1 or 2", stored.padding);
  if (stored.activation != 0) Unsupported("it has a fused activation");
  return PoolWindowOf(static_cast<int8_t>(stored.padding - 1), stored.sizes);
}

void ConvertMaxUnpooling(NodeContext& node) {
  const PoolWindow window = MediaPipeWindow(node);
  if (window.rows.stride != window.height || window.columns.stride != window.width) {
    Unsupported("its strides differ from its window of {} x {}", window.height, window.width);
  }
  node.Emit(MaxUnpool{window.height, window.width});
}

void ConvertResizeBilinear(NodeContext& node) {
  const Table options = node.Options("ResizeBilinearOptions");
  node.Emit(Resize{Resize::Mode::kBilinear, options.Get<bool>(2), options.Get<bool>(3)});
}

void ConvertResizeNearest(NodeContext& node) {
  const Table options = node.Options("ResizeNearestNeighborOptions");
  node.Emit(Resize{Resize::Mode::kNearest, options.Get<bool>(0), options.Get<bool>(1)});
}

constexpr Converter kArrayConverters[] = {
    {"AVERAGE_POOL_2D", ConvertPool<Pool::Kind::kAverage>},
    {"BATCH_TO_SPACE_ND", ConvertPlain<BatchToSpace>},
    {"BITCAST", ConvertPlain<Bitcast>},
    {"BROADCAST_ARGS", ConvertPlain<BroadcastShapes>},
    {"BROADCAST_TO", ConvertPlain<BroadcastTo>},
    {"CONCATENATION", ConvertConcatenation},
    {"DEPTH_TO_SPACE", [](NodeContext& node) { node.Emit(DepthToSpace{IntOption(node, "DepthToSpaceOptions")}); }},
    {"DILATE", ConvertPlain<Dilate>},
    {"DYNAMIC_UPDATE_SLICE", ConvertPlain<UpdateSlice>},
    {"EMBEDDING_LOOKUP", ConvertEmbeddingLookup},
    {"EXPAND_DIMS", ConvertPlain<ExpandDims>},
    {"FILL", ConvertPlain<Fill>},
    {"GATHER", ConvertGather},
    {"GATHER_ND", ConvertPlain<GatherNd>},
    {"L2_POOL_2D", ConvertPool<Pool::Kind::kL2>},
    {"MATRIX_DIAG", ConvertMatrixDiag},
    {"MATRIX_SET_DIAG", ConvertPlain<MatrixSetDiag>},
    {"MAX_POOL_2D", ConvertPool<Pool::Kind::kMax>},
    {"MIRROR_PAD", ConvertMirrorPad},
    {"MaxPoolingWithArgmax2D", [](NodeContext& node) { node.Emit(MaxPoolWithArgmax{MediaPipeWindow(node)}); }},
    {"MaxUnpooling2D", ConvertMaxUnpooling},
    {"ONE_HOT", [](NodeContext& node) { node.Emit(OneHot{IntOption(node, "OneHotOptions")}); }},
    {"PACK", ConvertPack},
    {"PAD", ConvertPad},
    {"PADV2", ConvertPad},
    {"RANGE", ConvertPlain<Range>},
    {"RANK", ConvertPlain<RankOf>},
    {"RESHAPE", ConvertReshape},
    {"RESIZE_BILINEAR", ConvertResizeBilinear},
    {"RESIZE_NEAREST_NEIGHBOR", ConvertResizeNearest},
    {"REVERSE_SEQUENCE", ConvertReverseSequence},
    {"REVERSE_V2", ConvertPlain<Reverse>},
    {"SCATTER_ND", ConvertPlain<ScatterNd>},
    {"SHAPE", ConvertPlain<ShapeOf>},
    {"SLICE", ConvertPlain<Slice>},
    {"SPACE_TO_BATCH_ND", ConvertPlain<SpaceToBatch>},
    {"SPACE_TO_DEPTH", [](NodeContext& node) { node.Emit(SpaceToDepth{IntOption(node, "SpaceToDepthOptions")}); }},
    {"SPARSE_TO_DENSE", ConvertPlain<SparseToDense>},
    {"SPLIT", ConvertSplit},
    {"SPLIT_V", ConvertSplitV},
    {"SQUEEZE", ConvertSqueeze},
    {"STRIDED_SLICE", ConvertStridedSlice},
    {"TILE", ConvertPlain<Tile>},
    {"TRANSPOSE", ConvertPlain<Transpose>},
    {"UNIQUE", ConvertPlain<Unique>},
    {"UNPACK", ConvertUnpack},
    {"WHERE", ConvertPlain<Where>},
    {"ZEROS_LIKE", ConvertPlain<ZerosLike>},
};

}  // namespace

std::span<const Converter> ArrayConverters() { return kArrayConverters; }

}  // namespace tl::tflite
