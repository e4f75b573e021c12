#include "import/compose.h"

#include "ops/concat.h"
#include "ops/enumerate.h"
#include "ops/reshape.h"
#include "ops/slice.h"
#include "ops/tile.h"

namespace tl {

ValueId ScalarLike(Builder& graph, ValueId x, double number) { return graph.Scalar(graph.dtype(x), number); }

ValueId Zero(Builder& graph, DType dtype) {
  if (dtype == DType::kResource) Unsupported("a resource or variant has no zero");
  return graph.Constant(Tensor::Zeros({dtype, {}, nullptr}));
}

ValueId Chosen(Builder& graph, ValueId condition, ValueId yes, ValueId no) {
  return graph.Compute(Select{}, {condition, yes, no}, graph.dtype(yes));
}

ValueId Clamped(Builder& graph, ValueId x, const Clamp& clamp) { return graph.Compute(Unary{.clamp = clamp}, {x}); }

ValueId Reduced(Builder& graph, Reduce::Kind kind, ValueId x, ValueId axes, bool keep_dims) {
  const auto reduce = [&](ValueId from) { return graph.Compute(Reduce{kind, keep_dims}, {from, axes}); };
  return kind == Reduce::Kind::kSum || kind == Reduce::Kind::kMean ? ByParts(graph, x, reduce) : reduce(x);
}

ValueId RankAsScalar(Builder& graph, ValueId x) { return graph.Compute(RankOf{}, {x}, DType::kI64); }

ValueId Counting(Builder& graph, ValueId count) {
  return graph.Compute(Range{}, {graph.Integer(0), graph.CastTo(DType::kI64, count), graph.Integer(1)});
}

ValueId Joined(Builder& graph, std::vector<ValueId> lists) {
  for (ValueId& list : lists) list = graph.CastTo(DType::kI64, list);
  return graph.Compute(Concat{}, std::move(lists));
}

ValueId Sliced(Builder& graph, ValueId x, int64_t begin, int64_t end) {
  return graph.Compute(StridedSlice{}, {x, graph.Integers({begin}), graph.Integers({end}), graph.Integers({1})});
}

ValueId AtLastAxis(Builder& graph, ValueId x, int64_t index) {
  const ValueId place = graph.Integers({0, index});
  return graph.Compute(StridedSlice{.ellipsis_mask = 1, .shrink_mask = 2}, {x, place, place, graph.Integers({1, 1})});
}

ValueId ProductOfList(Builder& graph, ValueId list) {
  return Reduced(graph, Reduce::Kind::kProd, list, graph.Integer(0));
}

ValueId ReshapedTo(Builder& graph, ValueId x, std::vector<ValueId> lists) {
  return graph.Compute(Reshape{}, {x, Joined(graph, std::move(lists))});
}

ValueId Expanded(Builder& graph, ValueId x, int64_t axis) {
  return graph.Compute(ExpandDims{}, {x, graph.Integer(axis)});
}

ValueId Filled(Builder& graph, ValueId shape, ValueId scalar) {
  return graph.Compute(Fill{}, {shape, scalar}, graph.dtype(scalar));
}

ValueId PartOfComplex(Builder& graph, ComplexPart::Kind kind, ValueId z) {
  return graph.Compute(ComplexPart{kind}, {z}, graph.dtype(z) == DType::kC64 ? DType::kF32 : DType::kF64);
}

ValueId ComplexOf(Builder& graph, ValueId real, ValueId imaginary) {
  const DType dtype = graph.dtype(real);
  if (dtype != DType::kF32 && dtype != DType::kF64) Unsupported("no complex type has parts of {}", dtype);
  const ValueId pairs = graph.Compute(Pack{.axis = -1}, {real, imaginary});
  return graph.Compute(Bitcast{}, {pairs}, dtype == DType::kF32 ? DType::kC64 : DType::kC128);
}

ValueId Conjugate(Builder& graph, ValueId x) {
  if (!IsComplex(graph.dtype(x))) return x;
  const ValueId real = PartOfComplex(graph, ComplexPart::Kind::kReal, x);
  const ValueId imaginary = PartOfComplex(graph, ComplexPart::Kind::kImaginary, x);
  return ComplexOf(graph, real, graph.Apply(Unary::Kind::kNeg, imaginary));
}

ValueId ByParts(Builder& graph, ValueId x, FunctionRef<ValueId(ValueId)> function) {
  if (!IsComplex(graph.dtype(x))) return function(x);
  const ValueId real = function(PartOfComplex(graph, ComplexPart::Kind::kReal, x));
  return ComplexOf(graph, real, function(PartOfComplex(graph, ComplexPart::Kind::kImaginary, x)));
}

}  // namespace tl
