#include "import/tensorflow/convert_ragged.h"

#include "ops/ragged.h"
#include "ops/text_hash.h"

namespace tl::tf::sparse {
namespace {

ValueId SplitsOf(Builder& graph, ValueId rows, ValueId row_count) {
  return graph.Compute(RowsToSplits{}, {rows, row_count}, kIndex);
}

// Each as the two inputs of a FeatureCross.
std::vector<Values> SparseColumns(NodeContext& node, std::string_view indices_name, std::string_view values_name,
                                  std::string_view shapes_name) {
  const Values indices = node.input_list(indices_name);
  const Values values = node.input_list(values_name);
  const Values shapes = node.input_list(shapes_name);
  Require(values.size() == indices.size(), "it has {} lists of values for {} of indices", values.size(),
          indices.size());
  std::vector<Values> columns;
  for (size_t i = 0; i < values.size(); ++i) {
    const ValueId rows = Column(node.graph, indices[i], 0);
    columns.push_back({SplitsOf(node.graph, rows, First(node.graph, shapes[i])), values[i]});
  }
  return columns;
}

// For the ops whose attributes say how to cross. Outputs: the crosses and their row splits.
Values CrossByAttributes(NodeContext& node, Values columns, DType dtype) {
  const bool hashed = node.Get("hashed_output").Bool();
  const ValueId buckets = node.graph.Integer(node.Get("num_buckets").Int());
  constexpr std::string_view kSeparator[] = {"_X_"};
  columns.push_back(hashed ? buckets : node.graph.Constant(Tensor::OfStrings({}, kSeparator)));
  const FeatureCross cross{hashed ? FeatureCross::Kind::kSeeded : FeatureCross::Kind::kText,
                           static_cast<uint64_t>(node.Get("hash_key").Int())};
  return node.graph.Emit(cross, std::move(columns), {dtype, kIndex});
}

}  // namespace

void ConvertSparseCross(NodeContext& node) {
  node.Ignore({"internal_type"});
  Builder& graph = node.graph;
  Values columns;
  for (const Values& column : SparseColumns(node, "indices", "values", "shapes"))
    columns = Joined(std::move(columns), column);
  for (const ValueId dense : node.input_list("dense_inputs")) columns = Joined(std::move(columns), {kNoValue, dense});
  Values crosses;
  if (node.op() == "SparseCross") {
    crosses = CrossByAttributes(node, columns, node.output_type(1));
  } else {
    const bool keyed = node.op() == "SparseCrossHashed";
    for (int i = node.input_count() - (keyed ? 3 : 1); i < node.input_count(); ++i) columns.push_back(node.input(i));
    crosses = graph.Emit(FeatureCross{keyed ? FeatureCross::Kind::kKeyed : FeatureCross::Kind::kText}, columns,
                         {node.output_type(1), kIndex});
  }
  const Values sparse = graph.Emit(RaggedToSparse{}, crosses, {kIndex, kIndex});
  node.Return({sparse[0], crosses[0], sparse[1]});
}

void ConvertRaggedCross(NodeContext& node) {
  constexpr std::string_view kKinds = "RSD";
  std::vector<Values> by_kind[] = {{}, SparseColumns(node, "sparse_indices", "sparse_values", "sparse_shape"), {}};
  const Values values = node.input_list("ragged_values");
  const Values splits = node.input_list("ragged_row_splits");
  Require(values.size() == splits.size(), "it has {} lists of values for {} of row splits", values.size(),
          splits.size());
  for (size_t i = 0; i < values.size(); ++i) by_kind[0].push_back({splits[i], values[i]});
  for (const ValueId dense : node.input_list("dense_inputs")) by_kind[2].push_back({kNoValue, dense});
  Values columns;
  size_t taken[3] = {};
  for (const char letter : node.Get("input_order").String()) {
    const size_t kind = kKinds.find(letter);
    Require(kind < kKinds.size() && taken[kind] < by_kind[kind].size(), "its input_order does not fit its inputs");
    columns = Joined(std::move(columns), by_kind[kind][taken[kind]++]);
  }
  const Values crosses = CrossByAttributes(node, columns, node.output_type(0));
  node.Return({crosses[0], node.graph.CastTo(node.output_type(1), crosses[1])});
}

void ConvertRaggedToSparse(NodeContext& node) {
  const Values values = node.input_list("rt_dense_values");
  const Values sparse =
      node.graph.Emit(RaggedToSparse{}, Joined(values, node.input_list("rt_nested_splits")), {kIndex, kIndex});
  node.Return({sparse[0], node.graph.Reshaped(values[0], {-1}), sparse[1]});
}

void ConvertRaggedToTensor(NodeContext& node) {
  Builder& graph = node.graph;
  const std::vector<std::string> types = node.Get("row_partition_types").Strings();
  const Values partitions = node.input_list("row_partition_tensors");
  Require(types.size() == partitions.size(), "it has {} row partitions and {} types", partitions.size(), types.size());
  Values inputs = node.inputs({1, 0, 2});
  ValueId rows = kNoValue;  // That the next partition makes.
  for (size_t i = 0; i < types.size(); ++i) {
    if (types[i] == "FIRST_DIM_SIZE" && i == 0) {
      rows = partitions[i];
    } else if (types[i] == "ROW_SPLITS") {
      inputs.push_back(partitions[i]);
      rows = Take(graph, partitions[i], graph.Sub(graph.SizeAt(partitions[i], 0), graph.Integer(1)));
    } else if (types[i] == "VALUE_ROWIDS" && i > 0) {
      inputs.push_back(SplitsOf(graph, partitions[i], rows));
      rows = graph.SizeAt(partitions[i], 0);
    } else {
      Unsupported("row partition {} cannot be \"{}\"", i, types[i]);
    }
  }
  node.Emit(RaggedToDense{}, inputs);
}

void ConvertRaggedGather(NodeContext& node) {
  const int last = node.input_count() - 1;
  node.Emit(RaggedGather{}, Joined(node.inputs({last - 1, last}), node.input_list("params_nested_splits")));
}

void ConvertRaggedToVariant(NodeContext& node) {
  node.Emit(RaggedToHandles{node.Get("batched_input").Bool()},
            Joined(node.input_list("rt_dense_values"), node.input_list("rt_nested_splits")));
}

void ConvertRaggedFromVariant(NodeContext& node) {
  node.Ignore({"input_ragged_rank"});  // It follows from the output's, and the shape of the input.
  node.Emit(RaggedFromHandles{});
}

}  // namespace tl::tf::sparse
