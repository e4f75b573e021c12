// Elementwise ops: arithmetic, activations, comparisons, casts and complex numbers.
#include <cmath>

#include "import/compose.h"
#include "import/tensorflow/node_context.h"
#include "ops/reshape.h"
#include "ops/special.h"
#include "ops/text.h"
#include "ops/tile.h"

namespace tl::tf {
namespace {

using U = Unary::Kind;
using B = Binary::Kind;
using C = Compare::Kind;
using S = Special::Kind;
using Part = ComplexPart::Kind;

constexpr float kInfinity = std::numeric_limits<float>::infinity();

// For an op that is a function of its one or two inputs alone.
template <ValueId (*kFunction)(Builder&, ValueId)>
void OfOne(NodeContext& node) {
  node.Return(kFunction(node.graph, node.input(0)));
}

template <ValueId (*kFunction)(Builder&, ValueId, ValueId)>
void OfTwo(NodeContext& node) {
  node.Return(kFunction(node.graph, node.input(0), node.input(1)));
}

// ---- One input ----

template <U kKind>
void ConvertUnary(NodeContext& node) {
  node.Return(node.graph.Apply(kKind, node.input(0)));
}

template <S kKind>
void ConvertSpecial(NodeContext& node) {
  node.Emit(Special{kKind});
}

ValueId Rounded(Builder& graph, ValueId x) { return IsInteger(graph.dtype(x)) ? x : graph.Apply(U::kRound, x); }
ValueId Reciprocal(Builder& graph, ValueId x) { return graph.Div(ScalarLike(graph, x, 1), x); }
ValueId Relu(Builder& graph, ValueId x) { return Clamped(graph, x, {0, kInfinity}); }
ValueId Relu6(Builder& graph, ValueId x) { return Clamped(graph, x, {0, 6}); }

void ConvertLeakyRelu(NodeContext& node) {
  node.Emit(Unary{.kind = U::kLeakyRelu, .alpha = node.Float("alpha", 0.2F)});
}

ValueId Selu(Builder& graph, ValueId x) {
  const ValueId bent = graph.Compute(Unary{.kind = U::kLeakyRelu, .alpha = 1.67326324F}, {graph.Apply(U::kElu, x)});
  return graph.Mul(bent, ScalarLike(graph, x, 1.0507009873554805));
}

ValueId Softsign(Builder& graph, ValueId x) {
  return graph.Div(x, graph.Add(graph.Apply(U::kAbs, x), ScalarLike(graph, x, 1)));
}

ValueId IsNan(Builder& graph, ValueId x) { return graph.Apply(C::kNotEqual, x, x); }

template <C kKind>
ValueId AgainstInfinity(Builder& graph, ValueId x) {
  return graph.Apply(kKind, graph.Apply(U::kAbs, x), ScalarLike(graph, x, kInfinity));
}

// ---- Arithmetic ----

// No kernel takes uint64, so where the sign does not matter it is computed as int64.
ValueId Signed(Builder& graph, ValueId x) { return graph.dtype(x) == DType::kU64 ? graph.CastTo(DType::kI64, x) : x; }

template <B kKind>
ValueId Wrapping(Builder& graph, ValueId x, ValueId y) {
  return graph.CastTo(graph.dtype(x), graph.Apply(kKind, Signed(graph, x), Signed(graph, y)));
}

ValueId Sum(Builder& graph, ValueId x, ValueId y) {
  if (graph.dtype(x) != DType::kString) return Wrapping<B::kAdd>(graph, x, y);
  const ValueId shape = graph.Compute(BroadcastShapes{}, {graph.ShapeOf(x), graph.ShapeOf(y)});
  return graph.Compute(TextJoin{},
                       {graph.Compute(BroadcastTo{}, {x, shape}), graph.Compute(BroadcastTo{}, {y, shape})});
}

template <B kKind>
ValueId Combined(Builder& graph, ValueId x, ValueId y) {
  return graph.Apply(kKind, x, y);
}

// The quotient of floats is rounded to their type first.
ValueId FloorDiv(Builder& graph, ValueId x, ValueId y) {
  return IsFloat(graph.dtype(x)) ? graph.Apply(U::kFloor, graph.Div(x, y)) : graph.Apply(B::kFloorDiv, x, y);
}

ValueId TruncateDiv(Builder& graph, ValueId x, ValueId y) {
  const ValueId quotient = graph.Div(x, y);
  if (!IsFloat(graph.dtype(x))) return quotient;
  const ValueId magnitude = graph.Apply(U::kFloor, graph.Apply(U::kAbs, quotient));
  return graph.Mul(graph.Apply(U::kSign, quotient), magnitude);
}

// A constant float32 scalar, or else NaN.
float BoundOf(const Builder& graph, ValueId x) {
  const Tensor* bound = graph.constant(x);
  return bound != nullptr && bound->dtype == DType::kF32 && bound->rank() == 0 ? *bound->as<float>() : NAN;
}

// A constant bound makes it a clamp, which the op before it can take on.
template <bool kMaximum>
ValueId Extreme(Builder& graph, ValueId x, ValueId y) {
  if (!std::isnan(BoundOf(graph, x))) std::swap(x, y);
  if (const float bound = BoundOf(graph, y); !std::isnan(bound)) {
    return Clamped(graph, x, kMaximum ? Clamp{.low = bound} : Clamp{.high = bound});
  }
  if (IsFloat(graph.dtype(x))) return graph.Apply(kMaximum ? B::kMaximumOrNan : B::kMinimumOrNan, x, y);
  return graph.Apply(kMaximum ? B::kMaximum : B::kMinimum, x, y);
}

void ConvertClipByValue(NodeContext& node) {
  Builder& graph = node.graph;
  const Clamp clamp{BoundOf(graph, node.input(1)), BoundOf(graph, node.input(2))};
  if (clamp.low <= clamp.high) return node.Return(Clamped(graph, node.input(0), clamp));
  node.Return(Extreme<true>(graph, Extreme<false>(graph, node.input(0), node.input(2)), node.input(1)));
}

void ConvertAddN(NodeContext& node) {
  node.Ignore({"shape"});
  ValueId sum = node.input(0);
  for (int i = 1; i < node.input_count(); ++i) sum = Wrapping<B::kAdd>(node.graph, sum, node.input(i));
  node.Return(sum);
}

// ---- Comparison ----

ValueId Equality(Builder& graph, const Compare& op, ValueId x, ValueId y) {
  if (!IsComplex(graph.dtype(x))) return graph.Compute(op, {Signed(graph, x), Signed(graph, y)}, DType::kBool);
  const auto of = [&](Part part) {
    return graph.Compute(op, {PartOfComplex(graph, part, x), PartOfComplex(graph, part, y)}, DType::kBool);
  };
  return graph.Apply(op.kind == C::kEqual ? B::kLogicalAnd : B::kLogicalOr, of(Part::kReal), of(Part::kImaginary));
}

template <C kKind>
void ConvertEquality(NodeContext& node) {
  const Compare op{kKind, !node.Bool("incompatible_shape_error", true)};
  node.Return(Equality(node.graph, op, node.input(0), node.input(1)));
}

template <C kKind>
ValueId Ordered(Builder& graph, ValueId x, ValueId y) {
  return graph.Apply(kKind, x, y);
}

void ConvertApproximateEqual(NodeContext& node) {
  Builder& graph = node.graph;
  const ValueId distance = graph.Apply(U::kAbs, graph.Sub(node.input(0), node.input(1)));
  node.Return(graph.Apply(C::kLess, distance, ScalarLike(graph, distance, node.Float("tolerance", 1e-5F))));
}

void ConvertSelect(NodeContext& node) { node.Emit(Select{.by_rows = true}); }

ValueId ZeroWhereZero(Builder& graph, ValueId guard, ValueId result) {
  const ValueId zero = ScalarLike(graph, guard, 0);
  return Chosen(graph, Equality(graph, {}, guard, zero), zero, result);
}

ValueId DivNoNan(Builder& graph, ValueId x, ValueId y) { return ZeroWhereZero(graph, y, graph.Div(x, y)); }
ValueId MulNoNan(Builder& graph, ValueId x, ValueId y) { return ZeroWhereZero(graph, y, graph.Mul(x, y)); }
ValueId Xdivy(Builder& graph, ValueId x, ValueId y) { return ZeroWhereZero(graph, x, graph.Div(x, y)); }

template <U kLogarithm>
ValueId Xlogy(Builder& graph, ValueId x, ValueId y) {
  return ZeroWhereZero(graph, x, graph.Mul(x, graph.Apply(kLogarithm, y)));
}

// ---- Bits ----

// Binary shifts int64, so a longer shift than the type allows is cut here.
template <B kKind>
ValueId Shifted(Builder& graph, ValueId x, ValueId y) {
  const ValueId bits = Clamped(graph, Signed(graph, y), {0, static_cast<float>(8 * SizeOf(graph.dtype(x)) - 1)});
  return kKind == B::kLeftShift ? Wrapping<kKind>(graph, x, bits) : graph.Apply(kKind, x, bits);
}

ValueId Inverted(Builder& graph, ValueId x) {
  return Wrapping<B::kBitwiseXor>(graph, x, graph.CastTo(graph.dtype(x), graph.Integer(-1)));
}

ValueId PopulationCount(Builder& graph, ValueId x) {
  const ValueId places = Counting(graph, graph.Integer(8 * SizeOf(graph.dtype(x))));
  const ValueId shifted = graph.Apply(B::kRightShift, Expanded(graph, graph.CastTo(DType::kI64, x), -1), places);
  const ValueId bits = graph.Apply(B::kBitwiseAnd, shifted, graph.Integer(1));
  return graph.CastTo(DType::kU8, Reduced(graph, Reduce::Kind::kSum, bits, graph.Integer(-1)));
}

int FractionBits(DType dtype) {
  return dtype == DType::kF64 ? 52 : dtype == DType::kF32 ? 23 : dtype == DType::kF16 ? 10 : 7;
}

// Clears the bits for which a narrower type has no room.
ValueId Truncated(Builder& graph, ValueId x, DType to) {
  const DType from = graph.dtype(x);
  if (IsComplex(from) || IsComplex(to)) Unsupported("Truncate is not implemented for complex numbers");
  if (!IsFloat(from) || !IsFloat(to) || SizeOf(to) >= SizeOf(from)) return x;
  const ValueId bits = graph.Compute(Bitcast{}, {x}, from == DType::kF64 ? DType::kI64 : DType::kI32);
  const ValueId mask = ScalarLike(graph, bits, -std::ldexp(1, FractionBits(from) - FractionBits(to)));
  return Chosen(graph, IsNan(graph, x), x, graph.Compute(Bitcast{}, {graph.Apply(B::kBitwiseAnd, bits, mask)}, from));
}

void ConvertCast(NodeContext& node) {
  const ValueId x = node.input(0);
  const DType to = node.output_type();
  node.Return(node.graph.CastTo(to, node.Bool("Truncate", false) ? Truncated(node.graph, x, to) : x));
}

// ---- Complex numbers ----

template <Part kKind>
void ConvertComplexPart(NodeContext& node) {
  node.Emit(ComplexPart{kKind});
}

ValueId Angle(Builder& graph, ValueId z) {
  return graph.Apply(B::kAtan2, PartOfComplex(graph, Part::kImaginary, z), PartOfComplex(graph, Part::kReal, z));
}

ValueId BroadcastComplex(Builder& graph, ValueId real, ValueId imaginary) {
  const ValueId shape = graph.Compute(BroadcastShapes{}, {graph.ShapeOf(real), graph.ShapeOf(imaginary)});
  return ComplexOf(graph, graph.Compute(BroadcastTo{}, {real, shape}),
                   graph.Compute(BroadcastTo{}, {imaginary, shape}));
}

constexpr std::string_view kUnary = "x: T -> y: T";
constexpr std::string_view kActivation = "features: T -> activations: T";
constexpr std::string_view kTest = "x: T -> y: bool";
constexpr std::string_view kBinary = "x: T, y: T -> z: T";
constexpr std::string_view kComparison = "x: T, y: T -> z: bool";

constexpr OpEntry kMathOps[] = {
    {"Abs", kUnary, ConvertUnary<U::kAbs>},
    {"Ceil", kUnary, ConvertUnary<U::kCeil>},
    {"Cos", kUnary, ConvertUnary<U::kCos>},
    {"Erf", kUnary, ConvertUnary<U::kErf>},
    {"Erfc", kUnary, ConvertUnary<U::kErfc>},
    {"Exp", kUnary, ConvertUnary<U::kExp>},
    {"Expm1", kUnary, ConvertUnary<U::kExpm1>},
    {"Floor", kUnary, ConvertUnary<U::kFloor>},
    {"Log", kUnary, ConvertUnary<U::kLog>},
    {"Log1p", kUnary, ConvertUnary<U::kLog1p>},
    {"LogicalNot", "x: bool -> y: bool", ConvertUnary<U::kLogicalNot>},
    {"Neg", kUnary, ConvertUnary<U::kNeg>},
    {"Rsqrt", kUnary, ConvertUnary<U::kRsqrt>},
    {"Sigmoid", kUnary, ConvertUnary<U::kSigmoid>},
    {"Sign", kUnary, ConvertUnary<U::kSign>},
    {"Sin", kUnary, ConvertUnary<U::kSin>},
    {"Sqrt", kUnary, ConvertUnary<U::kSqrt>},
    {"Square", kUnary, ConvertUnary<U::kSquare>},
    {"Tanh", kUnary, ConvertUnary<U::kTanh>},
    {"Elu", kActivation, ConvertUnary<U::kElu>},
    {"Softplus", kActivation, ConvertUnary<U::kSoftplus>},
    {"Round Rint", kUnary, OfOne<Rounded>},
    {"Inv Reciprocal", kUnary, OfOne<Reciprocal>},
    {"Relu", kActivation, OfOne<Relu>},
    {"Relu6", kActivation, OfOne<Relu6>},
    {"LeakyRelu", "features: T=float -> activations: T=float", ConvertLeakyRelu},
    {"Selu", kActivation, OfOne<Selu>},
    {"Softsign", kActivation, OfOne<Softsign>},
    {"IsNan", kTest, OfOne<IsNan>},
    {"IsInf", kTest, OfOne<AgainstInfinity<C::kEqual>>},
    {"IsFinite", kTest, OfOne<AgainstInfinity<C::kLess>>},

    {"Tan", kUnary, ConvertSpecial<S::kTan>},
    {"Asin", kUnary, ConvertSpecial<S::kAsin>},
    {"Acos", kUnary, ConvertSpecial<S::kAcos>},
    {"Atan", kUnary, ConvertSpecial<S::kAtan>},
    {"Sinh", kUnary, ConvertSpecial<S::kSinh>},
    {"Cosh", kUnary, ConvertSpecial<S::kCosh>},
    {"Asinh", kUnary, ConvertSpecial<S::kAsinh>},
    {"Acosh", kUnary, ConvertSpecial<S::kAcosh>},
    {"Atanh", kUnary, ConvertSpecial<S::kAtanh>},
    {"Lgamma", kUnary, ConvertSpecial<S::kLogGamma>},
    {"Digamma", kUnary, ConvertSpecial<S::kDigamma>},
    {"Erfinv", kUnary, ConvertSpecial<S::kInverseErf>},
    {"Ndtri", kUnary, ConvertSpecial<S::kNormalQuantile>},
    {"BesselI0", kUnary, ConvertSpecial<S::kBesselI0>},
    {"BesselI0e", kUnary, ConvertSpecial<S::kBesselI0Scaled>},
    {"BesselI1", kUnary, ConvertSpecial<S::kBesselI1>},
    {"BesselI1e", kUnary, ConvertSpecial<S::kBesselI1Scaled>},
    {"Igamma", "a: T, x: T -> z: T", ConvertSpecial<S::kLowerGamma>},
    {"Igammac", "a: T, x: T -> z: T", ConvertSpecial<S::kUpperGamma>},
    {"Polygamma", "a: T, x: T -> z: T", ConvertSpecial<S::kPolygamma>},
    {"Zeta", "x: T, q: T -> z: T", ConvertSpecial<S::kZeta>},
    {"NextAfter", "x1: T=float, x2: T=float -> output: T=float", ConvertSpecial<S::kNextAfter>},
    {"Betainc", "a: T, b: T, x: T -> z: T", ConvertSpecial<S::kIncompleteBeta>},

    {"Sub", kBinary, OfTwo<Wrapping<B::kSub>>},
    {"Add AddV2", kBinary, OfTwo<Sum>},
    {"Mul", kBinary, OfTwo<Wrapping<B::kMul>>},
    {"Div RealDiv", kBinary, OfTwo<Combined<B::kDiv>>},
    {"FloorDiv", kBinary, OfTwo<FloorDiv>},
    {"TruncateDiv", kBinary, OfTwo<TruncateDiv>},
    {"FloorMod", kBinary, OfTwo<Combined<B::kFloorMod>>},
    {"Mod TruncateMod", kBinary, OfTwo<Combined<B::kRemainder>>},
    {"Pow", kBinary, OfTwo<Combined<B::kPow>>},
    {"SquaredDifference", kBinary, OfTwo<Combined<B::kSquaredDifference>>},
    {"Atan2", "y: T, x: T -> z: T", OfTwo<Combined<B::kAtan2>>},
    {"Maximum", kBinary, OfTwo<Extreme<true>>},
    {"Minimum", kBinary, OfTwo<Extreme<false>>},
    {"ClipByValue", "t: T, clip_value_min: T, clip_value_max: T -> output: T", ConvertClipByValue},
    {"AddN AccumulateNV2", "inputs: N*T -> sum: T", ConvertAddN},
    {"DivNoNan", kBinary, OfTwo<DivNoNan>},
    {"MulNoNan", kBinary, OfTwo<MulNoNan>},
    {"Xdivy", kBinary, OfTwo<Xdivy>},
    {"Xlogy", kBinary, OfTwo<Xlogy<U::kLog>>},
    {"Xlog1py", kBinary, OfTwo<Xlogy<U::kLog1p>>},

    {"Equal", kComparison, ConvertEquality<C::kEqual>},
    {"NotEqual", kComparison, ConvertEquality<C::kNotEqual>},
    {"Less", kComparison, OfTwo<Ordered<C::kLess>>},
    {"LessEqual", kComparison, OfTwo<Ordered<C::kLessEqual>>},
    {"Greater", kComparison, OfTwo<Ordered<C::kGreater>>},
    {"GreaterEqual", kComparison, OfTwo<Ordered<C::kGreaterEqual>>},
    {"ApproximateEqual", kComparison, ConvertApproximateEqual},
    {"LogicalAnd", "x: bool, y: bool -> z: bool", OfTwo<Combined<B::kLogicalAnd>>},
    {"LogicalOr", "x: bool, y: bool -> z: bool", OfTwo<Combined<B::kLogicalOr>>},
    {"Select", "condition: bool, t: T, e: T -> output: T", ConvertSelect},
    {"SelectV2", "condition: bool, t: T, e: T -> output: T", ConvertPlain<Select>},

    {"BitwiseAnd", kBinary, OfTwo<Wrapping<B::kBitwiseAnd>>},
    {"BitwiseOr", kBinary, OfTwo<Wrapping<B::kBitwiseOr>>},
    {"BitwiseXor", kBinary, OfTwo<Wrapping<B::kBitwiseXor>>},
    {"LeftShift", kBinary, OfTwo<Shifted<B::kLeftShift>>},
    {"RightShift", kBinary, OfTwo<Shifted<B::kRightShift>>},
    {"Invert", kUnary, OfOne<Inverted>},
    {"PopulationCount", "x: T -> y: uint8", OfOne<PopulationCount>},
    {"Cast", "x: SrcT -> y: DstT", ConvertCast},

    {"Complex", "real: T=float, imag: T=float -> out: Tout=complex64", OfTwo<BroadcastComplex>},
    {"Real", "input: T=complex64 -> output: Tout=float", ConvertComplexPart<Part::kReal>},
    {"Imag", "input: T=complex64 -> output: Tout=float", ConvertComplexPart<Part::kImaginary>},
    {"ComplexAbs", "x: T=complex64 -> y: Tout=float", ConvertComplexPart<Part::kMagnitude>},
    {"Angle", "input: T=complex64 -> output: Tout=float", OfOne<Angle>},
    {"Conj", "input: T=complex64 -> output: T=complex64", OfOne<Conjugate>},
};

}  // namespace

std::span<const OpEntry> MathOps() { return kMathOps; }

}  // namespace tl::tf
