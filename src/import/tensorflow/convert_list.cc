// TensorList, TensorArray, Stack and Optional, which are all lists.
#include "import/tensorflow/node_context.h"
#include "ops/list.h"

namespace tl::tf {
namespace {

constexpr DType kHandle = DType::kResource;

ValueId AnyShape(NodeContext& node) { return node.graph.Integer(-1); }

PartialShape ShapeAttr(NodeContext& node, std::string_view name) {
  const Attr* attr = node.Find(name);
  return attr != nullptr ? attr->Shape() : std::nullopt;
}

ValueId Pattern(NodeContext& node, const PartialShape& shape) {
  return shape ? node.graph.Integers(*shape) : AnyShape(node);
}

ValueId ElementShape(NodeContext& node) { return Pattern(node, ShapeAttr(node, "element_shape")); }
DType TypeAttr(NodeContext& node, std::string_view name) { return DTypeOf(node.Get(name).Type()); }

ValueId Make(NodeContext& node, DType dtype, ValueId pattern, ValueId length) {
  return node.graph.Compute(ListMake{.dtype = dtype}, {pattern, length}, kHandle);
}

// An empty list for the rows of input 0.
ValueId MakeForRows(NodeContext& node, ValueId pattern) {
  return Make(node, node.graph.dtype(node.input(0)), pattern, node.graph.Integer(0));
}

ValueId Length(NodeContext& node, ValueId list) { return node.graph.Compute(ListLength{}, {list}, DType::kI32); }

ValueId LastIndex(NodeContext& node) {
  return node.graph.Sub(Length(node, node.input(0)), node.graph.Scalar(DType::kI32, 1));
}

// ---- TensorList ----

void ConvertEmptyList(NodeContext& node) {
  node.Emit(ListMake{.dtype = TypeAttr(node, "element_dtype")}, {node.input(0), node.graph.Integer(0), node.input(1)});
}

void ConvertReserve(NodeContext& node) { node.Emit(ListMake{.dtype = TypeAttr(node, "element_dtype")}); }

void ConvertFromTensor(NodeContext& node) {
  node.Emit(ListScatter{.grows = true}, {MakeForRows(node, node.input(1)), node.input(0)});
}

void ConvertScatter(NodeContext& node) {
  ValueId length = node.graph.Scalar(DType::kI32, 0);
  if (node.input_count() == 4) length = node.graph.Apply(Binary::Kind::kMaximum, node.input(3), length);
  const ValueId list = Make(node, node.graph.dtype(node.input(0)), node.input(2), length);
  node.Emit(ListScatter{.grows = true}, {list, node.input(0), node.input(1)});
}

void ConvertScatterInto(NodeContext& node) { node.Emit(ListScatter{.grows = true}); }

void ConvertListSplit(NodeContext& node) {
  node.Emit(ListSplit{.grows = true}, {MakeForRows(node, node.input(1)), node.input(0), node.input(2)});
}

void ConvertSetItem(NodeContext& node) {
  node.Emit(ListSet{.grows = node.Bool("resize_if_index_out_of_bounds", false)}, node.inputs({0, 2, 1}));
}

void ConvertPopBack(NodeContext& node) {
  const ValueId last = LastIndex(node);
  const ValueId element = node.graph.Compute(ListGet{}, {node.input(0), last, node.input(1)}, node.output_type(1));
  node.Return({node.graph.Compute(ListResize{}, {node.input(0), last}), element});
}

void ConvertStack(NodeContext& node) { node.Emit(ListGather{.length = node.Int("num_elements", -1)}); }
void ConvertListGather(NodeContext& node) { node.Emit(ListGather{}, node.inputs({0, 2, 1})); }
void ConvertListConcat(NodeContext& node) { node.Emit(ListConcat{}, {node.input(0), ElementShape(node)}); }

void ConvertConcatLists(NodeContext& node) {
  node.Ignore({"element_dtype"});
  node.Emit(ListExtend{});
}

// ---- TensorArray. Its edits keep their order as effects, so the flow only passes through. ----

// Before V3 a handle is a pair of strings.
ValueId ArrayOf(NodeContext& node) {
  const ValueId handle = node.input(0);
  return node.graph.dtype(handle) == DType::kString ? node.graph.Compute(ListAlias{}, {handle}, kHandle) : handle;
}

void ConvertArray(NodeContext& node) {
  node.Ignore({"clear_after_read", "identical_element_shapes", "tensor_array_name"});
  const ListMake make{.dtype = TypeAttr(node, "dtype"), .in_place = true, .grows = node.Bool("dynamic_size", false)};
  const ValueId array = node.graph.Compute(make, {ElementShape(node), node.input(0)}, kHandle);
  if (node.output_count() == 1) return node.Emit(ListAlias{}, {array});
  node.Return({array, node.graph.Scalar(DType::kF32, 0)});
}

// The inputs are the array, two operands, and the flow.
template <class Edit, int kValue, int kPlaces>
void ConvertArrayEdit(NodeContext& node) {
  node.graph.Compute(InPlace<Edit>{}, {ArrayOf(node), node.input(kValue), node.input(kPlaces)});
  node.Return(node.input(3));
}

void ConvertArrayRead(NodeContext& node) { node.Emit(ListGet{}, {ArrayOf(node), node.input(1), AnyShape(node)}); }
void ConvertArraySize(NodeContext& node) { node.Return(Length(node, ArrayOf(node))); }
void ConvertClose(NodeContext& /*node*/) {}

void ConvertArrayGather(NodeContext& node) {
  node.Emit(ListGather{}, {ArrayOf(node), ElementShape(node), node.input(1)});
}

void ConvertArrayConcat(NodeContext& node) {
  PartialShape shape = ShapeAttr(node, "element_shape_except0");
  if (shape) shape->insert(shape->begin(), -1);
  node.Emit(ListConcat{}, {ArrayOf(node), Pattern(node, shape)});
}

// ---- Stack ----

void ConvertStackMake(NodeContext& node) {
  node.Ignore({"stack_name"});
  node.Emit(ListMake{.dtype = TypeAttr(node, "elem_type"), .in_place = true},
            {AnyShape(node), node.graph.Integer(0), node.input(0)});
}

void ConvertStackPush(NodeContext& node) {
  node.Ignore({"swap_memory"});
  node.graph.Compute(InPlace<ListSet>{}, node.inputs());
  node.Return(node.input(1));
}

void ConvertStackPop(NodeContext& node) {
  const ValueId last = LastIndex(node);
  node.Emit(ListGet{}, {node.input(0), last, AnyShape(node)});
  node.graph.Compute(InPlace<ListResize>{}, {node.input(0), last});
}

// ---- Optional: a list that holds, for each component, a list of that one. ----

void ConvertOptional(NodeContext& node) {
  const auto empty = [&](DType dtype) { return Make(node, dtype, AnyShape(node), node.graph.Integer(0)); };
  ValueId optional = empty(kHandle);
  for (const ValueId component : node.inputs()) {
    const ValueId wrapped = node.graph.Compute(ListSet{}, {empty(node.graph.dtype(component)), component});
    optional = node.graph.Compute(ListSet{}, {optional, wrapped});
  }
  node.Return(optional);
}

void ConvertHasValue(NodeContext& node) { node.Return(node.graph.CastTo(DType::kBool, Length(node, node.input(0)))); }

void ConvertGetValue(NodeContext& node) {
  node.Ignore({"output_shapes"});
  Builder& graph = node.graph;
  std::vector<ValueId> components;
  for (int i = 0; i < node.output_count(); ++i) {
    const ValueId wrapped = graph.Compute(ListGet{}, {node.input(0), graph.Integer(i), graph.Integers({})});
    components.push_back(graph.Compute(ListGet{}, {wrapped, graph.Integer(0), AnyShape(node)}, node.output_type(i)));
  }
  node.Return(components);
}

constexpr OpEntry kListOps[] = {
    {"EmptyTensorList", "element_shape: shape_type, max_num_elements: int32 -> handle: variant", ConvertEmptyList},
    {"TensorListReserve", "element_shape: shape_type, num_elements: int32 -> handle: variant", ConvertReserve},
    {"TensorListFromTensor", "tensor: element_dtype, element_shape: shape_type -> output_handle: variant",
     ConvertFromTensor},
    {"TensorListScatter", "tensor: element_dtype, indices: int32, element_shape: shape_type -> output_handle: variant",
     ConvertScatter},
    {"TensorListScatterV2",
     "tensor: element_dtype, indices: int32, element_shape: shape_type, num_elements: int32 -> output_handle: variant",
     ConvertScatter},
    {"TensorListScatterIntoExistingList",
     "input_handle: variant, tensor: element_dtype, indices: int32 -> output_handle: variant", ConvertScatterInto},
    {"TensorListSplit", "tensor: element_dtype, element_shape: shape_type, lengths: int64 -> output_handle: variant",
     ConvertListSplit},
    {"TensorListLength", "input_handle: variant -> length: int32", ConvertPlain<ListLength>},
    {"TensorListElementShape", "input_handle: variant -> element_shape: shape_type", ConvertPlain<ListPattern>},
    {"TensorListResize", "input_handle: variant, size: int32 -> output_handle: variant", ConvertPlain<ListResize>},
    {"TensorListGetItem", "input_handle: variant, index: int32, element_shape: Tshape=int32 -> item: element_dtype",
     ConvertPlain<ListGet>},
    {"TensorListSetItem", "input_handle: variant, index: int32, item: element_dtype -> output_handle: variant",
     ConvertSetItem},
    {"TensorListPushBack", "input_handle: variant, tensor: element_dtype -> output_handle: variant",
     ConvertPlain<ListSet>},
    {"TensorListPushBackBatch", "input_handles: variant, tensor: element_dtype -> output_handles: variant",
     ConvertPlain<ListAppendEach>},
    {"TensorListPopBack",
     "input_handle: variant, element_shape: int32 -> output_handle: variant, tensor: element_dtype", ConvertPopBack},
    {"TensorListStack", "input_handle: variant, element_shape: int32 -> tensor: element_dtype", ConvertStack},
    {"TensorListGather", "input_handle: variant, indices: int32, element_shape: int32 -> values: element_dtype",
     ConvertListGather},
    {"TensorListConcat", "input_handle: variant -> tensor: element_dtype, lengths: int64", ConvertListConcat},
    {"TensorListConcatV2",
     "input_handle: variant, element_shape: shape_type, leading_dims: int64 -> tensor: element_dtype, lengths: int64",
     ConvertPlain<ListConcat>},
    {"TensorListConcatLists", "input_a: variant, input_b: variant -> output: variant", ConvertConcatLists},

    {"TensorArrayV2", "size: int32 -> handle: string", ConvertArray},
    {"TensorArrayV3", "size: int32 -> handle: resource, flow: float", ConvertArray},
    {"TensorArrayWriteV2", "handle: string, index: int32, value: T, flow_in: float -> flow_out: float",
     ConvertArrayEdit<ListSet, 2, 1>},
    {"TensorArrayWriteV3", "handle: resource, index: int32, value: T, flow_in: float -> flow_out: float",
     ConvertArrayEdit<ListSet, 2, 1>},
    {"TensorArrayScatterV2", "handle: string, indices: int32, value: T, flow_in: float -> flow_out: float",
     ConvertArrayEdit<ListScatter, 2, 1>},
    {"TensorArrayScatterV3", "handle: resource, indices: int32, value: T, flow_in: float -> flow_out: float",
     ConvertArrayEdit<ListScatter, 2, 1>},
    {"TensorArraySplitV2", "handle: string, value: T, lengths: int64, flow_in: float -> flow_out: float",
     ConvertArrayEdit<ListSplit, 1, 2>},
    {"TensorArraySplitV3", "handle: resource, value: T, lengths: int64, flow_in: float -> flow_out: float",
     ConvertArrayEdit<ListSplit, 1, 2>},
    {"TensorArrayReadV2", "handle: string, index: int32, flow_in: float -> value: dtype", ConvertArrayRead},
    {"TensorArrayReadV3", "handle: resource, index: int32, flow_in: float -> value: dtype", ConvertArrayRead},
    {"TensorArrayGatherV2", "handle: string, indices: int32, flow_in: float -> value: dtype", ConvertArrayGather},
    {"TensorArrayGatherV3", "handle: resource, indices: int32, flow_in: float -> value: dtype", ConvertArrayGather},
    {"TensorArrayConcatV2", "handle: string, flow_in: float -> value: dtype, lengths: int64", ConvertArrayConcat},
    {"TensorArrayConcatV3", "handle: resource, flow_in: float -> value: dtype, lengths: int64", ConvertArrayConcat},
    {"TensorArraySizeV2", "handle: string, flow_in: float -> size: int32", ConvertArraySize},
    {"TensorArraySizeV3", "handle: resource, flow_in: float -> size: int32", ConvertArraySize},
    {"TensorArrayCloseV2", "handle: string ->", ConvertClose},
    {"TensorArrayCloseV3", "handle: resource ->", ConvertClose},

    {"StackV2", "max_size: int32 -> handle: resource", ConvertStackMake},
    {"StackPushV2", "handle: resource, elem: T -> output: T", ConvertStackPush},
    {"StackPopV2", "handle: resource -> elem: elem_type", ConvertStackPop},
    {"StackCloseV2", "handle: resource ->", ConvertClose},

    {"OptionalNone", "-> optional: variant", ConvertOptional},
    {"OptionalFromValue", "components: *Toutput_types -> optional: variant", ConvertOptional},
    {"OptionalHasValue", "optional: variant -> has_value: bool", ConvertHasValue},
    {"OptionalGetValue", "optional: variant -> components: *output_types", ConvertGetValue},
};

}  // namespace

std::span<const OpEntry> ListOps() { return kListOps; }

}  // namespace tl::tf
