// Sparse and ragged tensors.
#include "import/tensorflow/convert_ragged.h"
#include "ops/concat.h"
#include "ops/enumerate.h"
#include "ops/gather.h"
#include "ops/ragged.h"
#include "ops/reduce.h"
#include "ops/reshape.h"
#include "ops/scatter.h"
#include "ops/sparse.h"
#include "ops/sparse_rows.h"
#include "ops/tile.h"

namespace tl::tf {
namespace {

using namespace sparse;

struct Sparse {
  ValueId indices;
  ValueId values;
  ValueId shape;

  Values all() const { return {indices, values, shape}; }
};

Sparse SparseAt(const NodeContext& node, int first) {
  return {node.input(first), node.input(first + 1), node.input(first + 2)};
}

ValueId FilledLike(Builder& graph, ValueId x, DType dtype, double number) {
  return graph.Compute(Fill{}, {graph.ShapeOf(x), graph.Scalar(dtype, number)}, dtype);
}

Sparse Reordered(Builder& graph, const Sparse& x) {
  const ValueId order = graph.Compute(SparseOrder{}, x.all());
  return {Take(graph, x.indices, order), Take(graph, x.values, order), x.shape};
}

// The entries of a sparse tensor that share an index.
class Groups {
 public:
  Groups(Builder& graph, const Values& indices_and_shape)
      : graph_(graph),
        groups_(graph.Emit(SparseGroup{}, {indices_and_shape[0]}, {kIndex, kIndex})),
        shape_(indices_and_shape[1]) {}

  ValueId Combine(Reduce::Kind kind, ValueId values) const {
    return graph_.Compute(SegmentReduce{.kind = kind}, {values, groups_[1], graph_.SizeAt(groups_[0], 0)});
  }
  ValueId Spread(ValueId combined) const { return Take(graph_, combined, groups_[1]); }
  Sparse With(ValueId combined) const { return {groups_[0], combined, shape_}; }

 private:
  Builder& graph_;
  Values groups_;
  ValueId shape_;
};

Groups GroupsWithout(Builder& graph, const Sparse& x, ValueId axes, bool keep_dims) {
  return {graph, graph.Emit(SparseDropAxes{keep_dims}, {x.indices, x.shape, axes}, {kIndex, kIndex})};
}

// Of the two sparse tensors that are the first inputs.
Groups Overlaid(NodeContext& node) {
  return {node.graph, node.graph.Emit(SparseConcat{}, node.inputs({0, 1, 2, 3, 4, 5}), {kIndex, kIndex})};
}

ValueId Dense(Builder& graph, const Sparse& x) {
  const DType dtype = graph.dtype(x.values);
  return graph.Compute(SparseToDense{}, {x.indices, x.shape, x.values, graph.Scalar(dtype, 0)}, dtype);
}

// ---- Structure ----

void ConvertToDense(NodeContext& node) {
  node.Ignore({"validate_indices"});
  node.Emit(SparseToDense{});
}

void ConvertReorder(NodeContext& node) {
  const Sparse y = Reordered(node.graph, SparseAt(node, 0));
  node.Return({y.indices, y.values});
}

void ConvertConcat(NodeContext& node) {
  const int count = node.input_count() / 3;
  Values inputs;
  for (int i = 0; i < count; ++i) inputs = Joined(std::move(inputs), node.inputs({i, count + i, 2 * count + i}));
  const Values joint = node.graph.Emit(SparseConcat{node.Get("concat_dim").Int()}, inputs, {kIndex, kIndex});
  node.Return(
      Reordered(node.graph, {joint[0], node.graph.Compute(Concat{}, node.input_list("values")), joint[1]}).all());
}

void ConvertSplit(NodeContext& node) {
  const int parts = node.output_count() / 3;
  Values results(node.output_count());
  for (int part = 0; part < parts; ++part) {
    const Values slice =
        node.graph.Emit(SparseSlice{part, parts}, node.inputs({1, 2, 3, 0}), {kIndex, node.output_type(parts), kIndex});
    for (int i = 0; i < 3; ++i) results[i * parts + part] = slice[i];
  }
  node.Return(results);
}

void ConvertRaggedFill(NodeContext& node) {
  Builder& graph = node.graph;
  const Sparse x{graph.Compute(ExpandDims{}, {node.input(0), graph.Integer(1)}), node.input(1),
                 graph.Reshaped(node.input(2), {1})};
  Values results = graph.Emit(SparseFillRows{}, Joined(x.all(), {node.input(3)}), node.output_types());
  results[0] = graph.Reshaped(results[0], {-1});
  node.Return(results);
}

// ---- Arithmetic ----

template <RowSums::Divisor kDivisor>
void ConvertSegments(NodeContext& node) {
  node.Ignore({"sparse_gradient"});
  node.Emit(RowSums{kDivisor});
}

void ConvertDenseMatMul(NodeContext& node) {
  Builder& graph = node.graph;
  const Sparse a = SparseAt(node, 0);
  const int row_axis = node.Bool("adjoint_a", false) ? 1 : 0;
  const ValueId b = graph.Transposed(
      node.input(3), node.Bool("adjoint_b", false) ? std::vector<int64_t>{1, 0} : std::vector<int64_t>{0, 1});
  const Values sizes = graph.Emit(Unpack{}, {a.shape}, {kIndex, kIndex});
  const Values places = graph.Emit(Unpack{.axis = 1}, {a.indices}, std::vector(2, graph.dtype(a.indices)));
  // The reshape fails unless the inner sizes agree.
  const ValueId table = graph.Compute(Reshape{}, {b, graph.Compute(Pack{}, {sizes[1 - row_axis], graph.SizeAt(b, 1)})});
  node.Emit(RowSums{}, {table, places[1 - row_axis], places[row_axis], sizes[row_axis], a.values});
}

void ConvertDenseAdd(NodeContext& node) {
  Builder& graph = node.graph;
  const ValueId a = graph.Compute(ScatterNd{}, node.inputs({0, 1, 2}), node.output_type());
  node.Return(graph.Add(a, graph.Compute(Reshape{}, node.inputs({3, 2}))));
}

// The threshold applies only where both tensors have an entry.
void ConvertAdd(NodeContext& node) {
  Builder& graph = node.graph;
  const Groups groups = Overlaid(node);
  const ValueId values = graph.Compute(Concat{}, node.inputs({1, 4}));
  const Sparse sum = groups.With(groups.Combine(Reduce::Kind::kSum, values));
  const ValueId terms = groups.Combine(Reduce::Kind::kSum, FilledLike(graph, values, DType::kI32, 1));
  const ValueId alone = graph.Apply(Compare::Kind::kEqual, terms, graph.Scalar(DType::kI32, 1));
  const ValueId large =
      graph.Apply(Compare::Kind::kLessEqual, node.input(6), graph.Apply(Unary::Kind::kAbs, sum.values));
  const ValueId kept =
      Column(graph, graph.Compute(Where{}, {graph.Apply(Binary::Kind::kLogicalOr, alone, large)}, kIndex), 0);
  node.Return({Take(graph, sum.indices, kept), Take(graph, sum.values, kept), sum.shape});
}

template <Binary::Kind kKind>
void ConvertExtreme(NodeContext& node) {
  Builder& graph = node.graph;
  const Groups groups = Overlaid(node);
  const auto only = [&](int side) {
    Values values = node.inputs({1, 4});
    values[1 - side] = graph.Compute(ZerosLike{}, {values[1 - side]});
    return groups.Combine(Reduce::Kind::kSum, graph.Compute(Concat{}, values));
  };
  const ValueId a = only(0);
  const Sparse y = groups.With(graph.Apply(kKind, a, only(1)));
  node.Return({y.indices, y.values});
}

template <Binary::Kind kKind>
void ConvertWithDense(NodeContext& node) {
  node.Return(
      node.graph.Apply(kKind, node.input(1), node.graph.Compute(SparsePick{}, node.inputs(), node.output_type())));
}

template <Reduce::Kind kKind>
void ConvertReduce(NodeContext& node) {
  const Groups groups = GroupsWithout(node.graph, SparseAt(node, 0), node.input(3), node.Bool("keep_dims", false));
  const Sparse y = groups.With(groups.Combine(kKind, node.input(1)));
  node.Return(node.output_count() == 1 ? Values{Dense(node.graph, y)} : y.all());
}

void ConvertSoftmax(NodeContext& node) {
  Builder& graph = node.graph;
  const Sparse x = Reordered(graph, SparseAt(node, 0));
  const Groups rows = GroupsWithout(graph, x, graph.Integer(-1), false);
  const ValueId greatest = rows.Spread(rows.Combine(Reduce::Kind::kMax, x.values));
  const ValueId powers = graph.Apply(Unary::Kind::kExp, graph.Sub(x.values, greatest));
  node.Return(graph.Div(powers, rows.Spread(rows.Combine(Reduce::Kind::kSum, powers))));
}

// ---- Rows ----

void ConvertSets(NodeContext& node) {
  node.Ignore({"validate_indices"});
  const auto dense = [&](int i) { return Values{kNoValue, node.input(i), kNoValue}; };
  Values inputs = node.inputs();
  if (inputs.size() < 6) inputs = Joined(dense(0), inputs.size() == 2 ? dense(1) : SparseAt(node, 1).all());
  node.Emit(RowSets{static_cast<RowSets::Kind>(node.Choice("set_operation", {"a-b", "b-a", "intersection", "union"}))},
            inputs);
}

void ConvertSetSize(NodeContext& node) {
  node.Ignore({"validate_indices"});
  Builder& graph = node.graph;
  const Values set =
      graph.Emit(RowSets{}, node.inputs({0, 1, 2, 0, 1, 2}), {kIndex, graph.dtype(node.input(1)), kIndex});
  const Groups rows = GroupsWithout(graph, {set[0], set[1], set[2]}, graph.Integer(-1), false);
  node.Return(Dense(graph, rows.With(rows.Combine(Reduce::Kind::kSum, FilledLike(graph, set[1], DType::kI32, 1)))));
}

void ConvertEditDistance(NodeContext& node) { node.Emit(EditDistance{node.Bool("normalize", true)}); }

constexpr OpEntry kSparseOps[] = {
    {"SparseToDense",
     "sparse_indices: Tindices, output_shape: Tindices, sparse_values: T, default_value: T -> dense: T",
     ConvertToDense},
    {"SparseReshape",
     "input_indices: int64, input_shape: int64, new_shape: int64 -> output_indices: int64, output_shape: int64",
     ConvertPlain<SparseReshape>},
    {"SparseReorder",
     "input_indices: int64, input_values: T, input_shape: int64 -> output_indices: int64, output_values: T",
     ConvertReorder},
    {"SparseConcat",
     "indices: N*int64, values: N*T, shapes: N*int64 -> output_indices: int64, output_values: T, output_shape: int64",
     ConvertConcat},
    {"SparseSlice",
     "indices: int64, values: T, shape: int64, start: int64, size: int64 -> output_indices: int64, output_values: T, "
     "output_shape: int64",
     ConvertPlain<SparseSlice>},
    {"SparseSplit",
     "split_dim: int64, indices: int64, values: T, shape: int64 -> output_indices: num_split*int64, output_values: "
     "num_split*T, output_shape: num_split*int64",
     ConvertSplit},
    {"SparseFillEmptyRows",
     "indices: int64, values: T, dense_shape: int64, default_value: T -> output_indices: int64, output_values: T, "
     "empty_row_indicator: bool, reverse_index_map: int64",
     ConvertPlain<SparseFillRows>},

    {"SparseSegmentSum", "data: T, indices: Tidx=int32, segment_ids: Tsegmentids=int32 -> output: T",
     ConvertSegments<RowSums::Divisor::kOne>},
    {"SparseSegmentMean", "data: T, indices: Tidx=int32, segment_ids: Tsegmentids=int32 -> output: T",
     ConvertSegments<RowSums::Divisor::kCount>},
    {"SparseSegmentSqrtN", "data: T, indices: Tidx=int32, segment_ids: Tsegmentids=int32 -> output: T",
     ConvertSegments<RowSums::Divisor::kRootOfCount>},
    {"SparseSegmentSumWithNumSegments",
     "data: T, indices: Tidx=int32, segment_ids: Tsegmentids=int32, num_segments: Tnumsegments=int32 -> output: T",
     ConvertSegments<RowSums::Divisor::kOne>},
    {"SparseSegmentMeanWithNumSegments",
     "data: T, indices: Tidx=int32, segment_ids: Tsegmentids=int32, num_segments: Tnumsegments=int32 -> output: T",
     ConvertSegments<RowSums::Divisor::kCount>},
    {"SparseSegmentSqrtNWithNumSegments",
     "data: T, indices: Tidx=int32, segment_ids: Tsegmentids=int32, num_segments: Tnumsegments=int32 -> output: T",
     ConvertSegments<RowSums::Divisor::kRootOfCount>},
    {"SparseTensorDenseMatMul", "a_indices: Tindices=int64, a_values: T, a_shape: int64, b: T -> product: T",
     ConvertDenseMatMul},
    {"SparseTensorDenseAdd", "a_indices: Tindices, a_values: T, a_shape: Tindices, b: T -> output: T", ConvertDenseAdd},
    {"SparseAdd",
     "a_indices: int64, a_values: T, a_shape: int64, b_indices: int64, b_values: T, b_shape: int64, thresh: Treal -> "
     "sum_indices: int64, sum_values: T, sum_shape: int64",
     ConvertAdd},
    {"SparseSparseMaximum",
     "a_indices: int64, a_values: T, a_shape: int64, b_indices: int64, b_values: T, b_shape: int64 -> output_indices: "
     "int64, output_values: T",
     ConvertExtreme<Binary::Kind::kMaximum>},
    {"SparseSparseMinimum",
     "a_indices: int64, a_values: T, a_shape: int64, b_indices: int64, b_values: T, b_shape: int64 -> output_indices: "
     "int64, output_values: T",
     ConvertExtreme<Binary::Kind::kMinimum>},
    {"SparseDenseCwiseAdd", "sp_indices: int64, sp_values: T, sp_shape: int64, dense: T -> output: T",
     ConvertWithDense<Binary::Kind::kAdd>},
    {"SparseDenseCwiseMul", "sp_indices: int64, sp_values: T, sp_shape: int64, dense: T -> output: T",
     ConvertWithDense<Binary::Kind::kMul>},
    {"SparseDenseCwiseDiv", "sp_indices: int64, sp_values: T, sp_shape: int64, dense: T -> output: T",
     ConvertWithDense<Binary::Kind::kDiv>},
    {"SparseReduceSum", "input_indices: int64, input_values: T, input_shape: int64, reduction_axes: int32 -> output: T",
     ConvertReduce<Reduce::Kind::kSum>},
    {"SparseReduceMax", "input_indices: int64, input_values: T, input_shape: int64, reduction_axes: int32 -> output: T",
     ConvertReduce<Reduce::Kind::kMax>},
    {"SparseReduceSumSparse",
     "input_indices: int64, input_values: T, input_shape: int64, reduction_axes: int32 -> output_indices: int64, "
     "output_values: T, output_shape: int64",
     ConvertReduce<Reduce::Kind::kSum>},
    {"SparseReduceMaxSparse",
     "input_indices: int64, input_values: T, input_shape: int64, reduction_axes: int32 -> output_indices: int64, "
     "output_values: T, output_shape: int64",
     ConvertReduce<Reduce::Kind::kMax>},
    {"SparseSoftmax", "sp_indices: int64, sp_values: T, sp_shape: int64 -> output: T", ConvertSoftmax},

    {"DenseToDenseSetOperation", "set1: T, set2: T -> result_indices: int64, result_values: T, result_shape: int64",
     ConvertSets},
    {"DenseToSparseSetOperation",
     "set1: T, set2_indices: int64, set2_values: T, set2_shape: int64 -> result_indices: int64, result_values: T, "
     "result_shape: int64",
     ConvertSets},
    {"SparseToSparseSetOperation",
     "set1_indices: int64, set1_values: T, set1_shape: int64, set2_indices: int64, set2_values: T, set2_shape: int64 "
     "-> result_indices: int64, result_values: T, result_shape: int64",
     ConvertSets},
    {"SetSize", "set_indices: int64, set_values: T, set_shape: int64 -> size: int32", ConvertSetSize},
    {"EditDistance",
     "hypothesis_indices: int64, hypothesis_values: T, hypothesis_shape: int64, truth_indices: int64, truth_values: T, "
     "truth_shape: int64 -> output: float",
     ConvertEditDistance},

    {"SparseCross",
     "indices: N*int64, values: *sparse_types, shapes: N*int64, dense_inputs: *dense_types -> output_indices: int64, "
     "output_values: out_type, output_shape: int64",
     ConvertSparseCross},
    {"SparseCrossV2",
     "indices: N*int64, values: *sparse_types, shapes: N*int64, dense_inputs: *dense_types, sep: string -> "
     "output_indices: int64, output_values: string, output_shape: int64",
     ConvertSparseCross},
    {"SparseCrossHashed",
     "indices: N*int64, values: *sparse_types, shapes: N*int64, dense_inputs: *dense_types, num_buckets: int64, "
     "strong_hash: bool, salt: int64 -> output_indices: int64, output_values: int64, output_shape: int64",
     ConvertSparseCross},
    {"RaggedCross",
     "ragged_values: *ragged_values_types, ragged_row_splits: *ragged_splits_types, sparse_indices: Nsparse*int64, "
     "sparse_values: *sparse_values_types, sparse_shape: Nsparse*int64, dense_inputs: *dense_types -> output_values: "
     "out_values_type, output_row_splits: out_row_splits_type",
     ConvertRaggedCross},

    {"RaggedTensorToSparse",
     "rt_nested_splits: RAGGED_RANK*Tsplits=int64, rt_dense_values: T -> sparse_indices: int64, sparse_values: T, "
     "sparse_dense_shape: int64",
     ConvertRaggedToSparse},
    {"RaggedTensorToTensor",
     "shape: Tshape, values: T, default_value: T, row_partition_tensors: num_row_partition_tensors*Tindex -> result: T",
     ConvertRaggedToTensor},
    {"RaggedRange",
     "starts: T=int32, limits: T=int32, deltas: T=int32 -> rt_nested_splits: Tsplits=int64, rt_dense_values: T=int32",
     ConvertPlain<RaggedRange>},
    {"RaggedGather",
     "params_nested_splits: PARAMS_RAGGED_RANK*Tsplits=int64, params_dense_values: Tvalues, indices: Tindices -> "
     "output_nested_splits: OUTPUT_RAGGED_RANK*Tsplits=int64, output_dense_values: Tvalues",
     ConvertRaggedGather},
    {"RaggedTensorToVariant",
     "rt_nested_splits: RAGGED_RANK*Tsplits=int64, rt_dense_values: Tvalues -> encoded_ragged: variant",
     ConvertRaggedToVariant},
    {"RaggedTensorFromVariant",
     "encoded_ragged: variant -> output_nested_splits: output_ragged_rank*Tsplits=int64, output_dense_values: Tvalues",
     ConvertRaggedFromVariant},
    {"RaggedFillEmptyRows",
     "value_rowids: int64, values: T, nrows: int64, default_value: T -> output_value_rowids: int64, output_values: T, "
     "empty_row_indicator: bool, reverse_index_map: int64",
     ConvertRaggedFill},
};

}  // namespace

std::span<const OpEntry> SparseOps() { return kSparseOps; }

}  // namespace tl::tf
