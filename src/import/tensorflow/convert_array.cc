// Ops that read shapes, make tensors, or move elements by a fixed rule.
#include "import/compose.h"
#include "import/tensorflow/node_context.h"
#include "ops/concat.h"
#include "ops/enumerate.h"
#include "ops/gather.h"
#include "ops/integer_list.h"
#include "ops/pad.h"
#include "ops/positions.h"
#include "ops/reshape.h"
#include "ops/scatter.h"
#include "ops/slice.h"
#include "ops/tile.h"
#include "ops/transpose.h"

namespace tl::tf {
namespace {

// ---- Shapes ----

void ConvertShapeN(NodeContext& node) {
  std::vector<ValueId> shapes;
  for (const ValueId x : node.inputs()) shapes.push_back(node.graph.Compute(ShapeOf{}, {x}, node.output_type()));
  node.Return(shapes);
}

void ConvertSize(NodeContext& node) {
  node.Return(node.graph.CastTo(node.output_type(), ProductOfList(node.graph, node.graph.ShapeOf(node.input(0)))));
}

void ConvertSqueeze(NodeContext& node) { node.Emit(Squeeze{node.Ints("squeeze_dims", {})}); }

void ConvertDeepCopy(NodeContext& node) { node.Return(node.input(0)); }

// ---- New tensors ----

void ConvertZerosLike(NodeContext& node) {
  if (node.output_type() == DType::kResource) Unsupported("it does not take resources or variants");
  node.Emit(ZerosLike{});
}

void ConvertOnesLike(NodeContext& node) {
  node.Emit(Fill{}, {node.graph.ShapeOf(node.input(0)), ScalarLike(node.graph, node.input(0), 1)});
}

void ConvertEmpty(NodeContext& node) {
  node.Ignore({"init"});  // Zeros will do either way.
  node.Emit(Fill{}, {node.input(0), Zero(node.graph, node.output_type())});
}

void ConvertRange(NodeContext& node) {
  const DType dtype = node.output_type();
  const bool is_native = dtype == DType::kF64 || dtype == DType::kI32;
  const DType wide = is_native ? dtype : IsFloat(dtype) ? DType::kF32 : DType::kI64;
  std::vector<ValueId> inputs = node.inputs();
  for (ValueId& input : inputs) input = node.graph.CastTo(wide, input);
  node.Return(node.graph.CastTo(dtype, node.graph.Compute(Range{.multiplies = true}, inputs)));
}

// The last of several elements is exactly the end.
void ConvertLinSpace(NodeContext& node) {
  Builder& graph = node.graph;
  const DType dtype = node.output_type();
  const ValueId start = node.input(0);
  const ValueId stop = node.input(1);
  const ValueId places = Counting(graph, node.input(2));
  const ValueId last =
      Clamped(graph, graph.Sub(graph.CastTo(DType::kI64, node.input(2)), graph.Integer(1)), {.low = 1});
  const ValueId step = graph.Div(graph.Sub(stop, start), graph.CastTo(dtype, last));
  const ValueId values = graph.Add(start, graph.Mul(step, graph.CastTo(dtype, places)));
  node.Return(Chosen(graph, graph.Apply(Compare::Kind::kEqual, places, last), stop, values));
}

void ConvertOneHot(NodeContext& node) { node.Emit(OneHot{node.Int("axis", -1)}); }

void ConvertWhere(NodeContext& node) {
  const ValueId x = node.input(0);
  node.Emit(Where{},
            {IsComplex(node.graph.dtype(x)) ? PartOfComplex(node.graph, ComplexPart::Kind::kMagnitude, x) : x});
}

// ---- Joining and parting ----

void EmitConcat(NodeContext& node, ValueId axis) {
  std::vector<ValueId> values = node.input_list("values");
  if (const Tensor* known = node.graph.constant(axis)) return node.Emit(Concat{ScalarOf(*known)}, values);
  values.push_back(axis);
  node.Emit(ConcatAlong{}, values);
}

void ConvertConcat(NodeContext& node) { EmitConcat(node, node.input(0)); }
void ConvertConcatV2(NodeContext& node) { EmitConcat(node, node.inputs().back()); }

void ConvertParallelConcat(NodeContext& node) {
  node.Ignore({"shape"});
  node.Emit(Concat{});
}

void ConvertPack(NodeContext& node) { node.Emit(Pack{node.Int("axis", 0)}); }

void ConvertUnpack(NodeContext& node) { node.Emit(Unpack{node.Int("axis", 0)}); }
void ConvertSplit(NodeContext& node) { node.Emit(Split{}, node.inputs({1, 0})); }
void ConvertSplitV(NodeContext& node) { node.Emit(Split{}, node.inputs({0, 2, 1})); }

// ---- Rearranging ----

void ConvertMirrorPad(NodeContext& node) {
  node.Get("mode");
  node.Emit(Pad{node.Choice("mode", {"REFLECT", "SYMMETRIC"}) == 0 ? Pad::Mode::kReflect : Pad::Mode::kSymmetric});
}

void ConvertConjugateTranspose(NodeContext& node) {
  node.Emit(Transpose{}, {Conjugate(node.graph, node.input(0)), node.input(1)});
}

// The oldest form has a flag for each axis.
void ConvertReverse(NodeContext& node) {
  const ValueId axes = node.graph.Compute(Where{}, {node.input(1)}, DType::kI64);
  node.Emit(Reverse{}, {node.input(0), node.graph.Reshaped(axes, {-1})});
}

void ConvertReverseSequence(NodeContext& node) {
  node.Emit(ReverseSequence{node.Get("seq_dim").Int(), node.Int("batch_dim", 0)});
}

template <class T>
void ConvertDepthBlocks(NodeContext& node) {
  Builder& graph = node.graph;
  const T op{node.Get("block_size").Int()};
  if (node.Choice("data_format", {"NHWC", "NCHW"}) == 0) return node.Emit(op);
  node.Return(graph.Transposed(graph.Compute(op, {graph.Transposed(node.input(0), {0, 2, 3, 1})}), {0, 3, 1, 2}));
}

template <class T>
void ConvertBatchBlocks(NodeContext& node) {
  const int64_t block = node.Get("block_size").Int();
  node.Emit(T{}, {node.input(0), node.graph.Integers({block, block}), node.input(1)});
}

constexpr OpEntry kArrayOps[] = {
    {"Shape", "input: T -> output: out_type=int32", ConvertPlain<ShapeOf>},
    {"ShapeN", "input: N*T -> output: N*out_type=int32", ConvertShapeN},
    {"Size", "input: T -> output: out_type=int32", ConvertSize},
    {"Rank", "input: T -> output: int32", ConvertPlain<RankOf>},
    {"BroadcastArgs", "s0: T=int32, s1: T=int32 -> r0: T=int32", ConvertPlain<BroadcastShapes>},
    {"Reshape", "tensor: T, shape: Tshape=int32 -> output: T", ConvertPlain<Reshape>},
    {"Squeeze", "input: T -> output: T", ConvertSqueeze},
    {"ExpandDims", "input: T, dim: Tdim=int32 -> output: T", ConvertPlain<ExpandDims>},
    {"Bitcast", "input: T -> output: type", ConvertPlain<Bitcast>},
    {"DeepCopy", "x: T -> y: T", ConvertDeepCopy},

    {"Fill", "dims: index_type=int32, value: T -> output: T", ConvertPlain<Fill>},
    {"ZerosLike", "x: T -> y: T", ConvertZerosLike},
    {"OnesLike", "x: T -> y: T", ConvertOnesLike},
    {"Empty", "shape: int32 -> output: dtype", ConvertEmpty},
    {"Range", "start: Tidx=int32, limit: Tidx=int32, delta: Tidx=int32 -> output: Tidx=int32", ConvertRange},
    {"LinSpace", "start: T, stop: T, num: Tidx=int32 -> output: T", ConvertLinSpace},
    {"OneHot", "indices: TI=int64, depth: int32, on_value: T, off_value: T -> output: T", ConvertOneHot},
    {"Where", "input: T=bool -> index: int64", ConvertWhere},
    {"Unique", "x: T -> y: T, idx: out_idx=int32", ConvertPlain<Unique>},
    {"UniqueV2", "x: T, axis: Taxis=int64 -> y: T, idx: out_idx=int32", ConvertPlain<Unique>},
    {"UniqueWithCounts", "x: T -> y: T, idx: out_idx=int32, count: out_idx=int32", ConvertPlain<Unique>},
    {"UniqueWithCountsV2", "x: T, axis: Taxis=int64 -> y: T, idx: out_idx=int32, count: out_idx=int32",
     ConvertPlain<Unique>},
    {"ListDiff", "x: T, y: T -> out: T, idx: out_idx=int32", ConvertPlain<ListDifference>},
    {"InvertPermutation", "x: T=int32 -> y: T=int32", ConvertPlain<InvertPermutation>},
    {"UnravelIndex", "indices: Tidx=int32, dims: Tidx=int32 -> output: Tidx=int32", ConvertPlain<UnravelIndex>},

    {"Concat", "concat_dim: int32, values: N*T -> output: T", ConvertConcat},
    {"ConcatV2", "values: N*T, axis: Tidx=int32 -> output: T", ConvertConcatV2},
    {"ParallelConcat", "values: N*T -> output: T", ConvertParallelConcat},
    {"Pack", "values: N*T -> output: T", ConvertPack},
    {"Unpack", "value: T -> output: num*T", ConvertUnpack},
    {"Split", "split_dim: int32, value: T -> output: num_split*T", ConvertSplit},
    {"SplitV", "value: T, size_splits: Tlen=int64, split_dim: int32 -> output: num_split*T", ConvertSplitV},
    {"Slice", "input: T, begin: Index, size: Index -> output: T", ConvertPlain<Slice>},

    {"Tile", "input: T, multiples: Tmultiples=int32 -> output: T", ConvertPlain<Tile>},
    {"BroadcastTo", "input: T, shape: Tidx=int32 -> output: T", ConvertPlain<BroadcastTo>},
    {"Pad", "input: T, paddings: Tpaddings=int32 -> output: T", ConvertPlain<Pad>},
    {"PadV2", "input: T, paddings: Tpaddings=int32, constant_values: T -> output: T", ConvertPlain<Pad>},
    {"MirrorPad", "input: T, paddings: Tpaddings=int32 -> output: T", ConvertMirrorPad},
    {"Transpose", "x: T, perm: Tperm=int32 -> y: T", ConvertPlain<Transpose>},
    {"ConjugateTranspose", "x: T, perm: Tperm=int32 -> y: T", ConvertConjugateTranspose},
    {"Reverse", "tensor: T, dims: bool -> output: T", ConvertReverse},
    {"ReverseV2", "tensor: T, axis: Tidx=int32 -> output: T", ConvertPlain<Reverse>},
    {"ReverseSequence", "input: T, seq_lengths: Tlen=int64 -> output: T", ConvertReverseSequence},
    {"Roll", "input: T, shift: Tshift, axis: Taxis -> output: T", ConvertPlain<Roll>},
    {"SpaceToDepth", "input: T -> output: T", ConvertDepthBlocks<SpaceToDepth>},
    {"DepthToSpace", "input: T -> output: T", ConvertDepthBlocks<DepthToSpace>},
    {"SpaceToBatch", "input: T, paddings: Tpaddings=int32 -> output: T", ConvertBatchBlocks<SpaceToBatch>},
    {"BatchToSpace", "input: T, crops: Tidx=int32 -> output: T", ConvertBatchBlocks<BatchToSpace>},
    {"SpaceToBatchND", "input: T, block_shape: Tblock_shape=int32, paddings: Tpaddings=int32 -> output: T",
     ConvertPlain<SpaceToBatch>},
    {"BatchToSpaceND", "input: T, block_shape: Tblock_shape=int32, crops: Tcrops=int32 -> output: T",
     ConvertPlain<BatchToSpace>},
};

}  // namespace

std::span<const OpEntry> ArrayOps() { return kArrayOps; }

}  // namespace tl::tf
