// Quantised ops. Their products run in float32 on the stored levels, since zero points are not known before a run.
#include "import/tensorflow/layer_parts.h"
#include "ops/concat.h"
#include "ops/convolution.h"
#include "ops/ranged.h"
#include "ops/reshape.h"
#include "ops/resize.h"

namespace tl::tf {
namespace {

struct Ranged {
  ValueId levels;
  ValueId low;
  ValueId high;
};

// The range is in two neighbouring inputs.
Ranged OperandAt(const NodeContext& node, int levels, int range) {
  return {node.input(levels), node.input(range), node.input(range + 1)};
}

ValueId Real(Builder& graph, double number) { return graph.Scalar(DType::kF32, number); }
ValueId Least(Builder& graph, ValueId a, ValueId b) { return graph.Apply(Binary::Kind::kMinimum, a, b); }
ValueId Most(Builder& graph, ValueId a, ValueId b) { return graph.Apply(Binary::Kind::kMaximum, a, b); }

void Return(NodeContext& node, const Ranged& y) {
  Builder& graph = node.graph;
  node.Return({graph.CastTo(node.output_type(), y.levels), graph.Reshaped(y.low, {}), graph.Reshaped(y.high, {})});
}

ValueId LevelOf(Builder& graph, const Ranged& x, float real) {
  return graph.Compute(LevelInRange{graph.dtype(x.levels), real}, {x.low, x.high});
}

ValueId InRange(Builder& graph, const Ranged& x, ValueId low, ValueId high, DType type) {
  return graph.Compute(ChangeRange{}, {x.levels, x.low, x.high, low, high}, type);
}

ValueId Dequantized(Builder& graph, const Ranged& x) {
  return graph.Compute(DequantizeFromRange{{LevelScheme::Kind::kShifted}}, {x.levels, x.low, x.high}, DType::kF32);
}

// The greatest magnitude in the operands' ranges.
ValueId LargestMagnitude(Builder& graph, const std::vector<Ranged>& operands) {
  ValueId reach = Real(graph, 0);
  for (const Ranged& x : operands) {
    for (const ValueId end : {x.low, x.high}) reach = Most(graph, reach, graph.Apply(Unary::Kind::kAbs, end));
  }
  return reach;
}

LevelScheme SchemeOf(NodeContext& node) {
  return {static_cast<LevelScheme::Kind>(node.Choice("mode", {"MIN_COMBINED", "MIN_FIRST", "SCALED"})),
          node.Bool("narrow_range", false), node.Int("axis", -1)};
}

void ConvertQuantize(NodeContext& node) {
  const Tie tie =
      node.Choice("round_mode", {"HALF_AWAY_FROM_ZERO", "HALF_TO_EVEN"}) == 0 ? Tie::kAwayFromZero : Tie::kToEven;
  node.Emit(QuantizeToRange{SchemeOf(node), tie, node.Float("ensure_minimum_range", 0.01F)});
}

void ConvertDequantize(NodeContext& node) {
  const ValueId y = node.graph.Compute(DequantizeFromRange{SchemeOf(node)}, node.inputs(), DType::kF32);
  node.Return(node.graph.CastTo(node.output_type(), y));
}

void ReturnInRange(NodeContext& node, ValueId low, ValueId high) {
  Return(node, {InRange(node.graph, OperandAt(node, 0, 1), low, high, node.output_type()), low, high});
}

void ConvertRequantize(NodeContext& node) { ReturnInRange(node, node.input(3), node.input(4)); }

// The least of the real numbers and 0, and the greatest of them.
std::vector<ValueId> UsedRange(NodeContext& node) {
  Builder& graph = node.graph;
  const ValueId list = graph.Reshaped(node.input(0), {-1});
  const auto real = [&](Reduce::Kind kind) {
    const ValueId level = Reduced(graph, kind, list, graph.Integer(0));
    return graph.Compute(RealOfLevel{}, {level, node.input(1), node.input(2)}, DType::kF32);
  };
  return {Least(graph, real(Reduce::Kind::kMin), Real(graph, 0)), real(Reduce::Kind::kMax)};
}

void ConvertRequantizationRange(NodeContext& node) { node.Return(UsedRange(node)); }

void ConvertShrinkRange(NodeContext& node) {
  const std::vector<ValueId> range = UsedRange(node);
  ReturnInRange(node, range[0], range[1]);
}

// `op` multiplies its operands, and may add up the products.
void ReturnProduct(NodeContext& node, const Op& op) {
  Builder& graph = node.graph;
  if (node.output_type() != DType::kI32) Unsupported("its output is {}, expected qint32", node.output_type());
  std::vector<ValueId> factors;
  std::vector<ValueId> steps;
  for (const Ranged& x : {OperandAt(node, 0, 2), OperandAt(node, 1, 4)}) {
    if (!Is8Bit(graph.dtype(x.levels))) Unsupported("an operand is {}, expected 8 bits", graph.dtype(x.levels));
    factors.push_back(graph.Sub(graph.CastTo(DType::kF32, x.levels), LevelOf(graph, x, 0)));
    steps.push_back(graph.Div(graph.Sub(x.high, x.low), Real(graph, 255)));
  }
  const ValueId high = graph.Mul(graph.Mul(steps[0], steps[1]), Real(graph, 0x1p31));
  Return(node,
         {graph.Apply(Unary::Kind::kRound, graph.Compute(op, factors)), graph.Apply(Unary::Kind::kNeg, high), high});
}

void ConvertQuantizedConv(NodeContext& node) {
  const std::vector<Window> w = ImageFormat(node, 2).Windows();
  ReturnProduct(node, Conv{w[0], w[1], Conv::Layout::kHWIO});
}

void ConvertQuantizedMatMul(NodeContext& node) {
  node.Ignore({"Tactivation"});
  ReturnProduct(node, MatMul{node.Bool("transpose_a", false), node.Bool("transpose_b", false)});
}

void ConvertQuantizedMul(NodeContext& node) { ReturnProduct(node, Binary{Binary::Kind::kMul}); }

template <int kHeadroomBits>
void ConvertQuantizedAdd(NodeContext& node) {
  Builder& graph = node.graph;
  if (node.output_type() != DType::kI32) Unsupported("its output is {}, expected qint32", node.output_type());
  const Ranged a = OperandAt(node, 0, 2);
  const Ranged b = OperandAt(node, 1, 4);
  const ValueId high = graph.Mul(LargestMagnitude(graph, {a, b}), Real(graph, 1 << kHeadroomBits));
  const ValueId low = graph.Apply(Unary::Kind::kNeg, high);
  const ValueId first = InRange(graph, a, low, high, DType::kI32);
  Return(node, {graph.Add(first, InRange(graph, b, low, high, DType::kI32)), low, high});
}

void ConvertQuantizedRelu(NodeContext& node) {
  Builder& graph = node.graph;
  Ranged x = OperandAt(node, 0, 1);
  const DType type = graph.dtype(x.levels);
  if (node.output_type() != type) Unsupported("its output is {}, and its input {}", node.output_type(), type);
  x.levels = Most(graph, x.levels, graph.CastTo(type, LevelOf(graph, x, 0)));
  if (node.op() == "QuantizedRelu6") x.levels = Least(graph, x.levels, graph.CastTo(type, LevelOf(graph, x, 6)));
  Return(node, x);
}

void ConvertQuantizedMaxPool(NodeContext& node) {
  Return(node, {Pooled(node, ImageFormat(node, 2), Pool::Kind::kMax, node.input(0)), node.input(1), node.input(2)});
}

// The average is rounded towards 0. A whole one must not fall below itself by float32's error.
void ConvertQuantizedAvgPool(NodeContext& node) {
  Builder& graph = node.graph;
  const ValueId mean =
      Pooled(node, ImageFormat(node, 2), Pool::Kind::kAverage, graph.CastTo(DType::kF32, node.input(0)));
  Return(node, {graph.Mul(mean, Real(graph, 1 + 0x1p-21)), node.input(1), node.input(2)});
}

void ConvertQuantizedReshape(NodeContext& node) {
  Return(node, {node.graph.Compute(Reshape{}, node.inputs({0, 1})), node.input(2), node.input(3)});
}

void ConvertQuantizedResize(NodeContext& node) {
  Builder& graph = node.graph;
  const Resize op{Resize::Mode::kBilinear, node.Bool("align_corners", false), node.Bool("half_pixel_centers", false)};
  const ValueId x = Is8Bit(node.output_type()) ? node.input(0) : graph.CastTo(DType::kF32, node.input(0));
  Return(node, {graph.Compute(op, {x, node.input(1)}), node.input(2), node.input(3)});
}

void ConvertQuantizedConcat(NodeContext& node) {
  Builder& graph = node.graph;
  const Tensor* axis = graph.constant(node.input(0));
  if (axis == nullptr || axis->count() != 1) Unsupported("its axis is no constant scalar");
  const int count = (node.input_count() - 1) / 3;
  Require(count > 0, "it has nothing to join");
  std::vector<Ranged> parts;
  for (int i = 1; i <= count; ++i) parts.push_back({node.input(i), node.input(count + i), node.input(2 * count + i)});
  ValueId low = Real(graph, 0);
  ValueId high = parts[0].high;
  for (const Ranged& part : parts) {
    low = Least(graph, low, part.low);
    high = Most(graph, high, part.high);
  }
  std::vector<ValueId> changed;
  for (const Ranged& part : parts) changed.push_back(InRange(graph, part, low, high, node.output_type()));
  Return(node, {graph.Compute(Concat{axis->IntegerAt(0)}, changed), low, high});
}

void ConvertQuantizedBatchNorm(NodeContext& node) {
  Builder& graph = node.graph;
  if (node.output_type() != DType::kI32) Unsupported("its output is {}, expected qint32", node.output_type());
  const auto real = [&](int i) { return Dequantized(graph, OperandAt(node, 3 * i, 3 * i + 1)); };
  const ValueId scale = node.Get("scale_after_normalization").Bool() ? real(4) : kNoValue;
  const ValueId y =
      BatchNormalized(graph, real(0), scale, real(3), real(1), real(2), node.Get("variance_epsilon").Float());
  const ValueId levels = graph.Apply(Unary::Kind::kRound, graph.Mul(y, Real(graph, 0x1p11)));
  Return(node, {levels, Real(graph, -0x1p20), Real(graph, 0x1p20)});
}

void ConvertQuantizedInstanceNorm(NodeContext& node) {
  Builder& graph = node.graph;
  const auto mean = [&](ValueId x) { return Reduced(graph, Reduce::Kind::kMean, x, graph.Integers({1, 2}), true); };
  const ValueId x = Dequantized(graph, OperandAt(node, 0, 1));
  const ValueId centred = graph.Sub(x, mean(x));
  const ValueId variance =
      graph.Add(mean(graph.Apply(Unary::Kind::kSquare, centred)), Real(graph, node.Float("variance_epsilon", 1e-5F)));
  const ValueId y = graph.Mul(centred, graph.Apply(Unary::Kind::kRsqrt, variance));
  const bool given = node.Bool("output_range_given", false);
  const auto end = [&](Reduce::Kind kind, std::string_view name) {
    const float fixed = node.Float(name, 0);
    return given ? Real(graph, fixed) : Reduced(graph, kind, y, graph.Integers({0, 1, 2, 3}));
  };
  const ValueId low = end(Reduce::Kind::kMin, "given_y_min");
  const ValueId high = Most(graph, end(Reduce::Kind::kMax, "given_y_max"),
                            graph.Add(low, Real(graph, node.Float("min_separation", 1e-3F))));
  const ValueId scale = graph.Div(Real(graph, 255), graph.Sub(high, low));
  const auto steps = [&](ValueId real) { return graph.Apply(Unary::Kind::kRound, graph.Mul(real, scale)); };
  Return(node, {graph.Sub(steps(y), steps(low)), low, high});
}

void ConvertFakeQuant(NodeContext& node) {
  std::vector<ValueId> operands = node.inputs();
  if (operands.size() == 1) {
    const float low = node.Float("min", -6);
    const float high = node.Float("max", 6);
    Require(low < high, "the range is {} to {}, expected it to rise", low, high);
    operands.insert(operands.end(), {Real(node.graph, low), Real(node.graph, high)});
  }
  node.Emit(RoundInRange{node.Int("num_bits", 8), node.Bool("narrow_range", false)}, operands);
}

void ConvertQuantizeAndDequantize(NodeContext& node) {
  Builder& graph = node.graph;
  const bool is_first = node.input_count() == 1;
  const bool is_third = node.input_count() == 4;
  const bool to_even = node.Choice("round_mode", {"HALF_TO_EVEN", "HALF_UP"}) == 0;
  std::vector<ValueId> operands{AsFloat32(graph, node.input(0)),
                                is_third ? node.input(3) : graph.Integer(node.Int("num_bits", 8))};
  node.Ignore({"input_min", "input_max"});
  if (node.Bool("range_given", is_third)) {
    operands.push_back(is_first ? Real(graph, node.Float("input_min", 0)) : AsFloat32(graph, node.input(1)));
    operands.push_back(is_first ? Real(graph, node.Float("input_max", 0)) : AsFloat32(graph, node.input(2)));
  }
  const RoundSymmetrically op{node.Bool("signed_input", true), node.Bool("narrow_range", false),
                              to_even ? Tie::kToEven : Tie::kUp, node.Int("axis", -1)};
  node.Return(graph.CastTo(node.output_type(), graph.Compute(op, operands)));
}

constexpr OpEntry kQuantizedOps[] = {
    {"QuantizeV2",
     "input: float, min_range: float, max_range: float -> output: T, output_min: float, output_max: float",
     ConvertQuantize},
    {"Dequantize", "input: T, min_range: float, max_range: float -> output: dtype=float", ConvertDequantize},
    {"Requantize",
     "input: Tinput, input_min: float, input_max: float, requested_output_min: float, requested_output_max: float -> "
     "output: out_type, output_min: float, output_max: float",
     ConvertRequantize},
    {"RequantizationRange", "input: Tinput, input_min: float, input_max: float -> output_min: float, output_max: float",
     ConvertRequantizationRange},
    {"QuantizeDownAndShrinkRange",
     "input: Tinput, input_min: float, input_max: float -> output: out_type, output_min: float, output_max: float",
     ConvertShrinkRange},
    {"QuantizedConv2D",
     "input: Tinput, filter: Tfilter, min_input: float, max_input: float, min_filter: float, max_filter: float -> "
     "output: out_type=qint32, min_output: float, max_output: float",
     ConvertQuantizedConv},
    {"QuantizedMatMul",
     "a: T1, b: T2, min_a: float, max_a: float, min_b: float, max_b: float -> "
     "out: Toutput=qint32, min_out: float, max_out: float",
     ConvertQuantizedMatMul},
    {"QuantizedMul",
     "x: T1, y: T2, min_x: float, max_x: float, min_y: float, max_y: float -> "
     "z: Toutput=qint32, min_z: float, max_z: float",
     ConvertQuantizedMul},
    {"QuantizedAdd",
     "x: T1, y: T2, min_x: float, max_x: float, min_y: float, max_y: float -> "
     "z: Toutput=qint32, min_z: float, max_z: float",
     ConvertQuantizedAdd<14>},
    {"QuantizedBiasAdd",
     "input: T1, bias: T2, min_input: float, max_input: float, min_bias: float, max_bias: float -> "
     "output: out_type, min_out: float, max_out: float",
     ConvertQuantizedAdd<17>},
    {"QuantizedRelu QuantizedRelu6",
     "features: Tinput, min_features: float, max_features: float -> "
     "activations: out_type=quint8, min_activations: float, max_activations: float",
     ConvertQuantizedRelu},
    {"QuantizedMaxPool",
     "input: T, min_input: float, max_input: float -> output: T, min_output: float, max_output: float",
     ConvertQuantizedMaxPool},
    {"QuantizedAvgPool",
     "input: T, min_input: float, max_input: float -> output: T, min_output: float, max_output: float",
     ConvertQuantizedAvgPool},
    {"QuantizedReshape",
     "tensor: T, shape: Tshape=int32, input_min: float, input_max: float -> "
     "output: T, output_min: float, output_max: float",
     ConvertQuantizedReshape},
    {"QuantizedResizeBilinear",
     "images: T, size: int32, min: float, max: float -> resized_images: T, out_min: float, out_max: float",
     ConvertQuantizedResize},
    {"QuantizedConcat",
     "concat_dim: int32, values: N*T, input_mins: N*float, input_maxes: N*float -> "
     "output: T, output_min: float, output_max: float",
     ConvertQuantizedConcat},
    {"QuantizedBatchNormWithGlobalNormalization",
     "t: Tinput, t_min: float, t_max: float, m: Tinput, m_min: float, m_max: float, v: Tinput, v_min: float, "
     "v_max: float, beta: Tinput, beta_min: float, beta_max: float, gamma: Tinput, gamma_min: float, "
     "gamma_max: float -> result: out_type, result_min: float, result_max: float",
     ConvertQuantizedBatchNorm},
    {"QuantizedInstanceNorm", "x: T, x_min: float, x_max: float -> y: T, y_min: float, y_max: float",
     ConvertQuantizedInstanceNorm},
    {"FakeQuantWithMinMaxArgs", "inputs: float -> outputs: float", ConvertFakeQuant},
    {"FakeQuantWithMinMaxVars FakeQuantWithMinMaxVarsPerChannel",
     "inputs: float, min: float, max: float -> outputs: float", ConvertFakeQuant},
    {"QuantizeAndDequantize", "input: T -> output: T", ConvertQuantizeAndDequantize},
    {"QuantizeAndDequantizeV2 QuantizeAndDequantizeV4", "input: T, input_min: T, input_max: T -> output: T",
     ConvertQuantizeAndDequantize},
    {"QuantizeAndDequantizeV3", "input: T, input_min: T, input_max: T, num_bits: int32 -> output: T",
     ConvertQuantizeAndDequantize},
};

}  // namespace

std::span<const OpEntry> QuantizedOps() { return kQuantizedOps; }

}  // namespace tl::tf
