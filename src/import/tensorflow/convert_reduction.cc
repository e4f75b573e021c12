// Ops that combine, count or rank elements.
#include "import/compose.h"
#include "import/tensorflow/node_context.h"
#include "ops/positions.h"

namespace tl::tf {
namespace {

using R = Reduce::Kind;
using C = Compare::Kind;

// ---- Along axes ----

template <R kKind, R kOfFloats = kKind>
void ConvertReduce(NodeContext& node) {
  const R kind = IsFloat(node.output_type()) ? kOfFloats : kKind;
  node.Return(Reduced(node.graph, kind, node.input(0), node.input(1), node.Bool("keep_dims", false)));
}

void ConvertEuclideanNorm(NodeContext& node) {
  Builder& graph = node.graph;
  const ValueId x = node.input(0);
  const ValueId squares = graph.Mul(x, Conjugate(graph, x));
  ValueId sums = Reduced(graph, R::kSum, squares, node.input(1), node.Bool("keep_dims", false));
  if (IsInteger(graph.dtype(x))) sums = graph.CastTo(DType::kF64, sums);
  node.Return(graph.CastTo(graph.dtype(x), graph.Apply(Unary::Kind::kSqrt, sums)));
}

template <ArgReduce::Kind kKind>
void ConvertArgReduce(NodeContext& node) {
  const DType dtype = node.output_type();
  const ValueId places =
      node.graph.Compute(ArgReduce{kKind}, node.inputs(), dtype == DType::kI64 ? dtype : DType::kI32);
  node.Return(node.graph.CastTo(dtype, places));
}

template <CumulativeSum::Kind kKind>
void ConvertCumulative(NodeContext& node) {
  const CumulativeSum op{node.Bool("exclusive", false), node.Bool("reverse", false), kKind};
  if (kKind != CumulativeSum::Kind::kSum) return node.Emit(op);
  node.Return(ByParts(node.graph, node.input(0), [&](ValueId x) {
    return node.graph.Compute(op, {x, node.input(1)});
  }));
}

// ---- Segments ----

ValueId ReducedSegments(NodeContext& node, R kind) {
  const auto reduce = [&](ValueId x) {
    std::vector<ValueId> inputs = node.inputs();
    inputs[0] = x;
    return node.graph.Compute(SegmentReduce{kind}, inputs);
  };
  return kind == R::kSum ? ByParts(node.graph, node.input(0), reduce) : reduce(node.input(0));
}

template <R kKind>
void ConvertSegments(NodeContext& node) {
  node.Return(ReducedSegments(node, kKind));
}

// In the oldest forms a segment without members gives 0.
template <R kKind>
void ConvertSegmentsOrZero(NodeContext& node) {
  Builder& graph = node.graph;
  const ValueId totals = ReducedSegments(node, kKind == R::kMean ? R::kSum : kKind);
  const ValueId one = graph.Integer(1);
  const ValueId ones = Filled(graph, graph.ShapeOf(node.input(1)), one);
  const ValueId counts = graph.Compute(SegmentReduce{}, {ones, node.input(1), graph.SizeAt(totals, 0)});
  const ValueId other_axes = Filled(graph, graph.Sub(RankAsScalar(graph, totals), one), one);
  const ValueId column = ReshapedTo(graph, counts, {graph.ShapeOf(counts), other_axes});
  if (kKind == R::kMean) {
    return node.Return(graph.Div(totals, graph.CastTo(graph.dtype(totals), Clamped(graph, column, {.low = 1}))));
  }
  node.Return(Chosen(graph, graph.CastTo(DType::kBool, column), totals, ScalarLike(graph, totals, 0)));
}

// ---- Bins ----

void ConvertBincount(NodeContext& node) { node.Emit(Bincount{}, node.inputs({0, 2, 1})); }

// `rows` has the number of rows, or is empty.
void EmitBincount(NodeContext& node, ValueId rows, ValueId row_of_each) {
  const ValueId shape = Joined(node.graph, {rows, node.input_list("size")[0]});
  const ValueId values = node.input_list(row_of_each == kNoValue ? "input" : "values")[0];
  std::vector<ValueId> inputs = {values, node.input_list("weights")[0], shape};
  if (row_of_each != kNoValue) inputs.push_back(row_of_each);
  node.Emit(Bincount{node.Bool("binary_output", false)}, inputs);
}

void ConvertDenseBincount(NodeContext& node) {
  EmitBincount(node, Sliced(node.graph, node.graph.ShapeOf(node.input(0)), 0, -1), kNoValue);
}

void ConvertSparseBincount(NodeContext& node) {
  Builder& graph = node.graph;
  // Of rank 1 there are no rows, and of any higher rank they are along the first axis.
  EmitBincount(node, Sliced(graph, Sliced(graph, node.input(2), 0, -1), 0, 1), AtLastAxis(graph, node.input(0), 0));
}

void ConvertRaggedBincount(NodeContext& node) {
  Builder& graph = node.graph;
  const ValueId ends = Sliced(graph, node.input(0), 1, kToEnd);
  const ValueId places = Counting(graph, graph.SizeAt(node.input(1), 0));
  const ValueId rows = graph.Compute(SearchSorted{true}, {Expanded(graph, ends, 0), Expanded(graph, places, 0)});
  EmitBincount(node, graph.ShapeOf(ends), rows);
}

void ConvertHistogram(NodeContext& node) {
  Builder& graph = node.graph;
  const auto wide = [&](ValueId x) { return graph.CastTo(DType::kF64, x); };
  const ValueId low = AtLastAxis(graph, node.input(1), 0);
  const ValueId high = AtLastAxis(graph, node.input(1), 1);
  const ValueId bins = wide(node.input(2));
  const ValueId width = graph.Sub(graph.Div(wide(high), bins), graph.Div(wide(low), bins));
  const ValueId offsets = wide(graph.Sub(graph.Apply(Binary::Kind::kMaximum, node.input(0), low), low));
  const ValueId last = graph.Sub(bins, ScalarLike(graph, bins, 1));
  const ValueId places = graph.Apply(Binary::Kind::kMinimum, graph.Div(offsets, width), last);
  const ValueId no_weights = graph.CastTo(node.output_type(), graph.Integers({}));
  node.Emit(Bincount{}, {graph.CastTo(DType::kI64, places), no_weights, node.input(2)});
}

void ConvertBucketize(NodeContext& node) { node.Emit(Bucketize{node.Get("boundaries").Floats()}); }

template <bool kOrEqual>
void ConvertSearchSorted(NodeContext& node) {
  node.Emit(SearchSorted{kOrEqual});
}

// ---- Ranks ----

// Old forms have k as an attribute, and new ones as their last input.
ValueId KOf(NodeContext& node) {
  return node.op().ends_with("V2") ? node.inputs().back() : node.graph.Integer(node.Get("k").Int());
}

void ConvertTopK(NodeContext& node) {
  node.Ignore({"sorted"});  // Without it any order will do.
  node.Emit(TopK{}, {node.input(0), KOf(node)});
}

void ConvertInTopK(NodeContext& node) {
  Builder& graph = node.graph;
  const ValueId scores = node.input(0);
  const ValueId last_axis = graph.Integer(-1);
  const ValueId targets = Expanded(graph, graph.CastTo(DType::kI64, node.input(1)), -1);
  const ValueId is_target = graph.Apply(C::kEqual, targets, Counting(graph, graph.SizeAt(scores, 1)));
  const ValueId zero = ScalarLike(graph, scores, 0);
  const ValueId target_scores = Reduced(graph, R::kSum, Chosen(graph, is_target, scores, zero), last_axis, true);
  const ValueId better = graph.CastTo(DType::kI64, graph.Apply(C::kGreater, scores, target_scores));
  const ValueId among =
      graph.Apply(C::kLess, Reduced(graph, R::kSum, better, last_axis), graph.CastTo(DType::kI64, KOf(node)));
  // A row fails if its target is out of range, or if any score is not finite.
  const ValueId finite = Reduced(graph, R::kAll, graph.Apply(C::kEqual, graph.Sub(scores, scores), zero), last_axis);
  const ValueId valid = graph.Apply(Binary::Kind::kLogicalAnd, finite, Reduced(graph, R::kAny, is_target, last_axis));
  node.Return(graph.Apply(Binary::Kind::kLogicalAnd, among, valid));
}

void ConvertNthElement(NodeContext& node) {
  Builder& graph = node.graph;
  const ValueId x = node.input(0);
  const ValueId n = graph.CastTo(DType::kI64, node.input(1));
  const ValueId k = node.Bool("reverse", false) ? graph.Add(n, graph.Integer(1)) : graph.Sub(graph.SizeAt(x, -1), n);
  node.Return(AtLastAxis(graph, graph.Emit(TopK{}, {x, k}, {graph.dtype(x), DType::kI64})[0], -1));
}

constexpr std::string_view kReduction = "input: T, reduction_indices: Tidx=int32 -> output: T";
constexpr std::string_view kCumulative = "x: T, axis: Tidx=int32 -> out: T";
constexpr std::string_view kSegments = "data: T, segment_ids: Tindices -> output: T";
constexpr std::string_view kCountedSegments =
    "data: T, segment_ids: Tindices, num_segments: Tnumsegments=int32 -> output: T";

constexpr OpEntry kReductionOps[] = {
    {"Sum", kReduction, ConvertReduce<R::kSum>},
    {"Mean", kReduction, ConvertReduce<R::kMean>},
    {"Prod", kReduction, ConvertReduce<R::kProd>},
    {"Max", kReduction, ConvertReduce<R::kMax, R::kMaxOrNan>},
    {"Min", kReduction, ConvertReduce<R::kMin, R::kMinOrNan>},
    {"All", "input: bool, reduction_indices: Tidx=int32 -> output: bool", ConvertReduce<R::kAll>},
    {"Any", "input: bool, reduction_indices: Tidx=int32 -> output: bool", ConvertReduce<R::kAny>},
    {"EuclideanNorm", kReduction, ConvertEuclideanNorm},
    {"ArgMax", "input: T, dimension: Tidx=int32 -> output: output_type=int64", ConvertArgReduce<ArgReduce::Kind::kMax>},
    {"ArgMin", "input: T, dimension: Tidx=int32 -> output: output_type=int64", ConvertArgReduce<ArgReduce::Kind::kMin>},
    {"Cumsum", kCumulative, ConvertCumulative<CumulativeSum::Kind::kSum>},
    {"Cumprod", kCumulative, ConvertCumulative<CumulativeSum::Kind::kProduct>},
    {"CumulativeLogsumexp", kCumulative, ConvertCumulative<CumulativeSum::Kind::kLogSumExp>},

    {"SegmentSum", kSegments, ConvertSegments<R::kSum>},
    {"SegmentProd", kSegments, ConvertSegments<R::kProd>},
    {"SegmentMean", kSegments, ConvertSegmentsOrZero<R::kMean>},
    {"SegmentMax", kSegments, ConvertSegmentsOrZero<R::kMax>},
    {"SegmentMin", kSegments, ConvertSegmentsOrZero<R::kMin>},
    {"SegmentSumV2 UnsortedSegmentSum", kCountedSegments, ConvertSegments<R::kSum>},
    {"SegmentProdV2 UnsortedSegmentProd", kCountedSegments, ConvertSegments<R::kProd>},
    {"SegmentMaxV2 UnsortedSegmentMax", kCountedSegments, ConvertSegments<R::kMax>},
    {"SegmentMinV2 UnsortedSegmentMin", kCountedSegments, ConvertSegments<R::kMin>},

    {"Bincount", "arr: int32, size: int32, weights: T -> bins: T", ConvertBincount},
    {"DenseBincount", "input: Tidx, size: Tidx, weights: T -> output: T", ConvertDenseBincount},
    {"SparseBincount", "indices: int64, values: Tidx, dense_shape: int64, size: Tidx, weights: T -> output: T",
     ConvertSparseBincount},
    {"RaggedBincount", "splits: int64, values: Tidx, size: Tidx, weights: T -> output: T", ConvertRaggedBincount},
    {"HistogramFixedWidth", "values: T, value_range: T, nbins: int32 -> out: dtype=int32", ConvertHistogram},
    {"Bucketize", "input: T -> output: int32", ConvertBucketize},
    {"LowerBound", "sorted_inputs: T, values: T -> output: out_type=int32", ConvertSearchSorted<false>},
    {"UpperBound", "sorted_inputs: T, values: T -> output: out_type=int32", ConvertSearchSorted<true>},

    {"TopK", "input: T -> values: T, indices: int32", ConvertTopK},
    {"TopKV2", "input: T, k: Tk=int32 -> values: T, indices: index_type=int32", ConvertTopK},
    {"InTopK", "predictions: float, targets: T=int32 -> precision: bool", ConvertInTopK},
    {"InTopKV2", "predictions: float, targets: T=int32, k: T=int32 -> precision: bool", ConvertInTopK},
    {"NthElement", "input: T, n: int32 -> values: T", ConvertNthElement},
};

}  // namespace

std::span<const OpEntry> ReductionOps() { return kReductionOps; }

}  // namespace tl::tf
