// Ops that read or write where their operands say, in tensors and in variables.
#include <optional>

#include "import/compose.h"
#include "import/tensorflow/node_context.h"
#include "ops/gather.h"
#include "ops/integer_list.h"
#include "ops/scatter.h"
#include "ops/slice.h"
#include "ops/tile.h"

namespace tl::tf {
namespace {

using B = Binary::Kind;

bool SkipsOutside(NodeContext& node) {
  return node.Choice("bad_indices_policy", {"", "DEFAULT", "ERROR", "IGNORE"}) == 3;
}

// ---- Reading ----

void ConvertGather(NodeContext& node) {
  node.Ignore({"validate_indices"});  // They always are.
  node.Emit(Gather{});
}

void ConvertGatherV2(NodeContext& node) {
  const int64_t batch_dims = node.Int("batch_dims", 0);
  const Tensor* axis = node.graph.constant(node.input(2));
  if (axis == nullptr) return node.Emit(GatherAlong{batch_dims});
  node.Emit(Gather{ScalarOf(*axis), batch_dims}, node.inputs({0, 1}));
}

void ConvertGatherNd(NodeContext& node) { node.Emit(GatherNd{SkipsOutside(node)}); }

void ConvertResourceGather(NodeContext& node) {
  node.Ignore({"validate_indices"});
  const int64_t batch_dims = node.Int("batch_dims", 0);
  if (batch_dims < 0) Unsupported("batch_dims is {}, expected 0 or more", batch_dims);
  node.Emit(Gather{batch_dims, batch_dims}, {node.ReadVariable(node.input(0), node.output_type()), node.input(1)});
}

void ConvertResourceGatherNd(NodeContext& node) {
  node.Emit(GatherNd{}, {node.ReadVariable(node.input(0), node.output_type()), node.input(1)});
}

StridedSlice SliceOf(NodeContext& node) {
  const auto mask = [&](std::string_view name) { return static_cast<uint32_t>(node.Int(name, 0)); };
  const uint32_t shrink = mask("shrink_axis_mask");
  return {mask("begin_mask") & ~shrink, mask("end_mask"), mask("ellipsis_mask"), mask("new_axis_mask"), shrink};
}

void ConvertStridedSlice(NodeContext& node) { node.Emit(SliceOf(node)); }

// ---- Writing. The last input has the new elements. ----

// Gives `change` the first input, or the value of the variable that it is, and then writes that back.
void Update(NodeContext& node, FunctionRef<ValueId(ValueId)> change) {
  const ValueId target = node.input(0);
  const bool is_variable = node.output_count() == 0 || FindOp(node.op())->inputs[0].is_reference;
  if (!is_variable) return node.Return(change(target));
  node.Ignore({"use_locking"});
  node.WriteVariable(target, change(node.ReadVariable(target, node.graph.dtype(node.inputs().back()))));
  node.Return(std::vector<ValueId>(node.output_count(), target));
}

void Scatter(NodeContext& node, ValueId positions, std::optional<B> combine) {
  const ScatterInto op{combine, SkipsOutside(node)};
  Update(node, [&](ValueId x) { return node.graph.Compute(op, {x, positions, node.input(2)}); });
}

// Without a kind, the new elements replace the old.
template <B... kKind>
void ConvertScatterRows(NodeContext& node) {
  Scatter(node, Expanded(node.graph, node.input(1), -1), {kKind...});
}

template <B... kKind>
void ConvertScatterSlices(NodeContext& node) {
  Scatter(node, node.input(1), {kKind...});
}

void ConvertScatterNd(NodeContext& node) {
  const bool skips_outside = SkipsOutside(node);
  const DType dtype = node.output_type();
  const bool is_half = IsFloat(dtype) && SizeOf(dtype) == 2;
  if (!skips_outside && !is_half && !IsComplex(dtype)) return node.Emit(ScatterNd{});
  const ValueId zeros = Filled(node.graph, node.input(2), node.graph.Scalar(dtype, 0));
  node.Emit(ScatterInto{B::kAdd, skips_outside}, {zeros, node.input(0), node.input(1)});
}

void ConvertSliceUpdate(NodeContext& node) {
  Builder& graph = node.graph;
  const StridedSlice slice = SliceOf(node);
  Update(node, [&](ValueId x) {
    std::vector<ValueId> inputs = {x, node.input(1), node.input(2), node.input(3)};
    inputs.push_back(graph.Compute(BroadcastTo{}, {node.input(4), graph.ShapeOf(graph.Compute(slice, inputs))}));
    return graph.Compute(StridedUpdate{slice}, inputs);
  });
}

constexpr std::string_view kTensorSlices = "tensor: T, indices: Tindices, updates: T -> output: T";
constexpr std::string_view kReference = "ref: &T, indices: Tindices, updates: T -> output_ref: &T";
constexpr std::string_view kResourceRows = "resource: resource, indices: Tindices, updates: dtype ->";
constexpr std::string_view kResourceSlices = "ref: resource, indices: Tindices, updates: T ->";

constexpr OpEntry kIndexingOps[] = {
    {"Gather", "params: Tparams, indices: Tindices -> output: Tparams", ConvertGather},
    {"GatherV2", "params: Tparams, indices: Tindices, axis: Taxis -> output: Tparams", ConvertGatherV2},
    {"GatherNd", "params: Tparams, indices: Tindices -> output: Tparams", ConvertGatherNd},
    {"ResourceGather", "resource: resource, indices: Tindices -> output: dtype", ConvertResourceGather},
    {"ResourceGatherNd", "resource: resource, indices: Tindices -> output: dtype", ConvertResourceGatherNd},
    {"StridedSlice", "input: T, begin: Index, end: Index, strides: Index -> output: T", ConvertStridedSlice},
    {"DynamicPartition", "data: T, partitions: int32 -> outputs: num_partitions*T", ConvertPlain<Partition>},
    {"DynamicStitch ParallelDynamicStitch", "indices: N*int32, data: N*T -> merged: T", ConvertPlain<Stitch>},

    {"ScatterNd", "indices: Tindices, updates: T, shape: Tindices -> output: T", ConvertScatterNd},
    {"ScatterNdNonAliasingAdd", "input: T, indices: Tindices, updates: T -> output: T", ConvertScatterSlices<B::kAdd>},
    {"TensorScatterUpdate", kTensorSlices, ConvertScatterSlices<>},
    {"TensorScatterAdd", kTensorSlices, ConvertScatterSlices<B::kAdd>},
    {"TensorScatterSub", kTensorSlices, ConvertScatterSlices<B::kSub>},
    {"TensorScatterMax", kTensorSlices, ConvertScatterSlices<B::kMaximum>},
    {"TensorScatterMin", kTensorSlices, ConvertScatterSlices<B::kMinimum>},
    {"InplaceUpdate", "x: T, i: int32, v: T -> y: T", ConvertScatterRows<>},
    {"InplaceAdd", "x: T, i: int32, v: T -> y: T", ConvertScatterRows<B::kAdd>},
    {"InplaceSub", "x: T, i: int32, v: T -> y: T", ConvertScatterRows<B::kSub>},
    {"TensorStridedSliceUpdate", "input: T, begin: Index, end: Index, strides: Index, value: T -> output: T",
     ConvertSliceUpdate},

    {"ScatterUpdate", kReference, ConvertScatterRows<>},
    {"ScatterAdd", kReference, ConvertScatterRows<B::kAdd>},
    {"ScatterSub", kReference, ConvertScatterRows<B::kSub>},
    {"ScatterMul", kReference, ConvertScatterRows<B::kMul>},
    {"ScatterDiv", kReference, ConvertScatterRows<B::kDiv>},
    {"ScatterMax", kReference, ConvertScatterRows<B::kMaximum>},
    {"ScatterMin", kReference, ConvertScatterRows<B::kMinimum>},
    {"ScatterNdUpdate", kReference, ConvertScatterSlices<>},
    {"ScatterNdAdd", kReference, ConvertScatterSlices<B::kAdd>},
    {"ScatterNdSub", kReference, ConvertScatterSlices<B::kSub>},
    {"ScatterNdMax", kReference, ConvertScatterSlices<B::kMaximum>},
    {"ScatterNdMin", kReference, ConvertScatterSlices<B::kMinimum>},
    {"StridedSliceAssign", "ref: &T, begin: Index, end: Index, strides: Index, value: T -> output_ref: &T",
     ConvertSliceUpdate},

    {"ResourceScatterUpdate", kResourceRows, ConvertScatterRows<>},
    {"ResourceScatterAdd", kResourceRows, ConvertScatterRows<B::kAdd>},
    {"ResourceScatterSub", kResourceRows, ConvertScatterRows<B::kSub>},
    {"ResourceScatterMul", kResourceRows, ConvertScatterRows<B::kMul>},
    {"ResourceScatterDiv", kResourceRows, ConvertScatterRows<B::kDiv>},
    {"ResourceScatterMax", kResourceRows, ConvertScatterRows<B::kMaximum>},
    {"ResourceScatterMin", kResourceRows, ConvertScatterRows<B::kMinimum>},
    {"ResourceScatterNdUpdate", kResourceSlices, ConvertScatterSlices<>},
    {"ResourceScatterNdAdd", kResourceSlices, ConvertScatterSlices<B::kAdd>},
    {"ResourceScatterNdSub", kResourceSlices, ConvertScatterSlices<B::kSub>},
    {"ResourceScatterNdMax", kResourceSlices, ConvertScatterSlices<B::kMaximum>},
    {"ResourceScatterNdMin", kResourceSlices, ConvertScatterSlices<B::kMinimum>},
    {"ResourceStridedSliceAssign", "ref: resource, begin: Index, end: Index, strides: Index, value: T ->",
     ConvertSliceUpdate},
};

}  // namespace

std::span<const OpEntry> IndexingOps() { return kIndexingOps; }

}  // namespace tl::tf
