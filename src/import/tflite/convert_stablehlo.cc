// The StableHLO operators that converters from JAX and PyTorch leave in a model, where no builtin one can stand in.
#include <optional>

#include "base/checked.h"
#include "import/tflite/converters.h"
#include "import/tflite/schema.h"
#include "ops/elementwise.h"
#include "ops/indexed_windows.h"
#include "ops/pad.h"
#include "ops/reshape.h"
#include "ops/slice.h"

namespace tl::tflite {
namespace {

using List = std::vector<int64_t>;

// On bools, StableHLO's arithmetic is logic.
template <Binary::Kind kOfNumbers, Binary::Kind kOfBools>
void ConvertArithmetic(NodeContext& node) {
  if (node.input_value(0).quantization) Unsupported("it does not take quantised tensors");
  node.Emit(Binary{.kind = node.input_value(0).dtype == DType::kBool ? kOfBools : kOfNumbers});
}

// What a subgraph does with its two arguments, or nothing if it gives the second.
std::optional<Reduce::Kind> CombinerOf(const NodeContext& node, int32_t index) {
  using enum Reduce::Kind;
  const Table model = node.model();
  const std::vector<Table> subgraphs = model.Children(field::model::kSubgraphs);
  Require(index >= 0 && index < std::ssize(subgraphs), "there is no subgraph {}", index);
  const auto arguments = subgraphs[index].List<int32_t>(field::subgraph::kInputs);
  const auto results = subgraphs[index].List<int32_t>(field::subgraph::kOutputs);
  const std::vector<Table> ops = subgraphs[index].Children(field::subgraph::kOperators);
  Require(arguments.size() == 2 && results.size() == 1, "its subgraph must have 2 arguments and 1 result");
  if (ops.empty() && results[0] == arguments[1]) return std::nullopt;
  if (ops.size() == 1 && std::ranges::is_permutation(ops[0].List<int32_t>(field::op::kInputs), arguments) &&
      ops[0].List<int32_t>(field::op::kOutputs) == results) {
    const std::vector<Table> codes = model.Children(field::model::kOperatorCodes);
    const auto at = ops[0].Get<uint32_t>(field::op::kCodeIndex);
    const int32_t code = at < codes.size() ? BuiltinCodeOf(codes[at]) : -1;
    const std::string_view name = code >= 0 && code < std::ssize(BuiltinOps()) ? BuiltinOps()[code] : "";
    if (name == "STABLEHLO_ADD") return kSum;
    if (name == "STABLEHLO_MULTIPLY") return kProd;
    if (name == "STABLEHLO_MAXIMUM") return kMax;
    if (name == "STABLEHLO_MINIMUM") return kMin;
  }
  Unsupported("its subgraph is not one sum, product, maximum or minimum of its arguments");
}

WindowStack StackOf(const Table& options, int first_field) {
  return {options.List<int64_t>(first_field), options.List<int64_t>(first_field + 1),
          options.List<int64_t>(first_field + 2), options.Get<int64_t>(first_field + 3)};
}

void ConvertHloGather(NodeContext& node) {
  const Table options = node.Options("StablehloGatherOptions");
  node.Emit(GatherWindows{StackOf(options, 0), options.List<int64_t>(4)});
}

void ConvertScatter(NodeContext& node) {
  const Table options = node.Options("StablehloScatterOptions");
  node.Emit(ScatterWindows{StackOf(options, 1), CombinerOf(node, options.Get<int32_t>(6))});
}

// `count` numbers, which are all `fallback` if the file has none.
List ListOr(const Table& options, int field, size_t count, int64_t fallback) {
  const List list = options.List<int64_t>(field);
  Require(list.empty() || list.size() == count, "an option has {} numbers, expected {}", list.size(), count);
  return list.empty() ? List(count, fallback) : list;
}

ValueId AddList(NodeContext& node, const List& list) {
  return node.AddConstant(Tensor::Of(DType::kI64, {std::ssize(list)}, list));
}

// Input 0, spread out and padded with input 1. `margins` has a pair for each axis, and a negative one crops.
ValueId Padded(NodeContext& node, const List& distances, List margins) {
  node.ExpectInputs(2);
  const Value& type = node.input_value(0);
  const int rank = type.rank();
  List begin;
  List end;
  for (int axis = 0; axis < rank; ++axis) {
    begin.push_back(CheckedMul(std::min<int64_t>(margins[2 * axis], 0), -1));
    end.push_back(margins[2 * axis + 1] < 0 ? margins[2 * axis + 1] : INT64_MAX);
  }
  for (int64_t& margin : margins) margin = std::max<int64_t>(margin, 0);
  ValueId x = node.input(0);
  if (distances != List(rank, 1)) x = node.Compute(Dilate{}, {x, AddList(node, distances), node.input(1)}, type);
  x = node.Compute(Pad{}, {x, node.AddConstant(Tensor::Of(DType::kI64, {rank, 2}, margins)), node.input(1)}, type);
  return node.Compute(StridedSlice{}, {x, AddList(node, begin), AddList(node, end), AddList(node, List(rank, 1))},
                      type);
}

void ConvertHloPad(NodeContext& node) {
  const Table options = node.Options("StablehloPadOptions");
  const size_t rank = node.input_value(0).rank();
  const List before = ListOr(options, 0, rank, 0);
  const List after = ListOr(options, 1, rank, 0);
  List distances = ListOr(options, 2, rank, 0);
  List margins;
  for (size_t axis = 0; axis < rank; ++axis) {
    distances[axis] = CheckedAdd(distances[axis], 1);
    margins.insert(margins.end(), {before[axis], after[axis]});
  }
  node.Emit(Identity{}, {Padded(node, distances, margins)});
}

void ConvertHloReduceWindow(NodeContext& node) {
  const Table options = node.Options("StablehloReduceWindowOptions");
  const std::optional<Reduce::Kind> kind = CombinerOf(node, options.Get<int32_t>(5));
  if (!kind) Unsupported("its subgraph combines nothing");
  const size_t rank = node.input_value(0).rank();
  const auto ones_or = [&](int field) { return AddList(node, ListOr(options, field, rank, 1)); };
  const ValueId x = Padded(node, ListOr(options, 2, rank, 1), ListOr(options, 4, 2 * rank, 0));
  node.Emit(WindowReduce{*kind}, {x, node.input(1), ones_or(0), ones_or(1), ones_or(3)});
}

constexpr Converter kStableHloConverters[] = {
    {"STABLEHLO_ADD", ConvertArithmetic<Binary::Kind::kAdd, Binary::Kind::kLogicalOr>},
    {"STABLEHLO_MULTIPLY", ConvertArithmetic<Binary::Kind::kMul, Binary::Kind::kLogicalAnd>},
    {"STABLEHLO_MAXIMUM", ConvertArithmetic<Binary::Kind::kMaximum, Binary::Kind::kLogicalOr>},
    {"STABLEHLO_MINIMUM", ConvertArithmetic<Binary::Kind::kMinimum, Binary::Kind::kLogicalAnd>},
    {"STABLEHLO_GATHER", ConvertHloGather},
    {"STABLEHLO_SCATTER", ConvertScatter},
    {"STABLEHLO_PAD", ConvertHloPad},
    {"STABLEHLO_REDUCE_WINDOW", ConvertHloReduceWindow},
};

}  // namespace

std::span<const Converter> StableHloConverters() { return kStableHloConverters; }

}  // namespace tl::tflite
