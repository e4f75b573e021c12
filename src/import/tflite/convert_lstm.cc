#include <cmath>

#include "base/checked.h"
#include "import/tflite/convert_recurrent.h"
#include "ops/concat.h"
#include "ops/convolution.h"
#include "ops/lstm.h"
#include "ops/reshape.h"

namespace tl::tflite {
namespace {

constexpr int kAbsent = std::numeric_limits<int>::max() / 2;

// Where the inputs of one direction begin. The file orders the gates (input, forget, candidate, output).
struct InputPlaces {
  int weights = 1;
  int states = 18;
  int norm = 20;
  int auxiliary = kAbsent;

  int recurrent() const { return weights + 4; }
  int peephole() const { return weights + 8; }  // The candidate has none.
  int bias() const { return weights + 11; }
  int projection() const { return weights + 15; }
};

constexpr std::array<int, 4> kFileOrder = {2, 3, 1, 0};  // By LstmGate.

// The power of two that a scale is.
int Log2OfScale(const TensorType& type) {
  const double exponent = std::log2(type.scale());
  Require(std::abs(exponent - std::round(exponent)) < 1e-3, "its cell state has scale {}, expected a power of two",
          type.scale());
  return static_cast<int>(std::lround(exponent));
}

class LstmBuilder {
 public:
  // All three tables of options begin alike.
  LstmBuilder(NodeContext& node, const Table& options, const Direction& direction, const InputPlaces& at)
      : node_(node),
        direction_(direction),
        at_(at),
        fixed_(node.value(direction.input).dtype == DType::kI8),
        op_{.sequence = direction.sequence,
            .has_input_gate = node.has_input(at.weights),
            .activation = CellActivation(options.Get<Activation>(0)),
            .cell_limit = options.Get<float>(1),
            .projection_limit = options.Get<float>(2)} {}

  void Emit() {
    std::vector<ValueId> inputs(Lstm::kInputCount, kNoValue);
    const ValueId weights = Stack(GateInputs(at_.weights));
    ValueId bias = Stack(GateInputs(at_.bias()));
    inputs[Lstm::kRecurrent] = Stack(GateInputs(at_.recurrent()));
    inputs[Lstm::kHidden] = node_.input(at_.states);
    inputs[Lstm::kCell] = node_.input(at_.states + 1);
    if (has_peephole()) inputs[Lstm::kPeephole] = Stack(PeepholeInputs());
    if (has_norm()) {
      inputs[Lstm::kNormWeights] = Stack(GateInputs(at_.norm));
      inputs[Lstm::kNormBias] = std::exchange(bias, kNoValue);
    }
    inputs[Lstm::kProjection] = Operand(at_.projection());
    inputs[Lstm::kProjectionBias] = Operand(at_.projection() + 1);
    if (fixed_) {
      inputs[Lstm::kGates] = node_.Compute(SetUpFixedPoint(), {direction_.input, weights, bias}, {DType::kI32});
      if (has_peephole() && has_projection()) inputs[Lstm::kPeephole] = NarrowPeephole(inputs[Lstm::kPeephole]);
    } else {
      const ValueId auxiliary = direction_.auxiliary != kNoValue ? Stack(GateInputs(at_.auxiliary)) : kNoValue;
      inputs[Lstm::kGates] = WeighInputs(node_, direction_, weights, bias, auxiliary);
    }
    node_.Emit(op_, std::move(inputs),
               {direction_.output, node_.UpdateVariable(at_.states), node_.UpdateVariable(at_.states + 1)});
  }

 private:
  bool has_peephole() const { return node_.has_input(at_.peephole() + 1) || node_.has_input(at_.peephole() + 2); }
  bool has_norm() const { return node_.has_input(at_.norm + 1); }
  bool has_projection() const { return node_.has_input(at_.projection()); }
  float ScaleOf(int i) const { return node_.input_value(i).scale(); }
  ValueId Operand(int i) const { return fixed_ ? node_.optional_input(i) : RealInput(node_, i); }

  std::vector<int> GateInputs(int first) const {
    std::vector<int> positions(kFileOrder.begin(), kFileOrder.begin() + op_.gate_count());
    for (int& position : positions) position += first;
    return positions;
  }

  std::vector<int> PeepholeInputs() const {
    std::vector<int> positions = {at_.peephole() + 2, at_.peephole() + 1};
    if (op_.has_input_gate) positions.push_back(at_.peephole());
    return positions;
  }

  // Integers are joined as they are stored: their scales go into the multipliers.
  ValueId Stack(const std::vector<int>& positions) const {
    const Shape& shape = node_.input_value(positions[0]).shape;
    std::vector<ValueId> parts;
    for (const int i : positions) {
      Require(node_.input_value(i).shape == shape, "input {} has shape {}, expected {} like input {}", i,
              node_.input_value(i).shape, shape, positions[0]);
      parts.push_back(Operand(i));
    }
    const DType dtype = node_.value(parts[0]).dtype;
    return node_.Compute(Concat{}, std::move(parts), {dtype});
  }

  // Upstream's integer peephole reaches only as many units as the projection has outputs.
  ValueId NarrowPeephole(ValueId peephole) const {
    const Shape& projection = node_.input_value(at_.projection()).shape;
    if (projection.rank() != 2 || projection[0] >= projection[1]) return peephole;
    Tensor mask = Tensor::Zeros({DType::kI16, {(op_.gate_count() - 1) * projection[1]}});
    const ValueId id = node_.AddConstant(mask);
    for (int64_t i = 0; i < mask.count(); i += projection[1]) std::fill_n(mask.as<int16_t>() + i, projection[0], 1);
    return node_.Compute(Binary{.kind = Binary::Kind::kMul}, {peephole, id}, {DType::kI16});
  }

  // Returns the product with the input weights. Scales are combined in upstream's order and precision.
  FixedDense SetUpFixedPoint() {
    if (node_.intermediate_count() == 12) Unsupported("an LSTM with 8-bit gates (8x8->8) is not supported");
    Require(node_.intermediate_count() == 5, "it has {} intermediates, expected 5", node_.intermediate_count());
    const Value& input = node_.value(direction_.input);
    const Value& state = node_.input_value(at_.states);
    const Value& cell = node_.input_value(at_.states + 1);
    const Value& hidden = node_.intermediate(4);
    const int cell_exponent = Log2OfScale(cell);
    FixedDense product{input.zero_point()};
    FixedLstm& fixed = op_.fixed.emplace(FixedLstm{.recurrent = {state.zero_point()}});
    for (int gate = 0; gate < op_.gate_count(); ++gate) {
      const int offset = kFileOrder[gate];
      const float scale = has_norm() ? node_.intermediate(offset).scale() : 0x1p-12F;
      product.multipliers.push_back(FixedMultiplier::Of(ScaleOf(at_.weights + offset) * input.scale() / scale));
      fixed.recurrent.multipliers.push_back(
          FixedMultiplier::Of(ScaleOf(at_.recurrent() + offset) * state.scale() / scale));
      if (has_peephole() && gate != kCandidateGate) {
        const double weight = ScaleOf(PeepholeInputs()[gate - 1]);
        fixed.gates[gate].peephole = FixedMultiplier::Of(static_cast<float>(std::ldexp(weight, cell_exponent) / scale));
      }
      if (has_norm()) {
        const float weight = ScaleOf(at_.norm + offset);
        fixed.gates[gate].norm = FixedMultiplier::Of(weight * 0x1p12);
        fixed.gates[gate].least_variance = static_cast<int32_t>(std::clamp(10000 * weight, 1.0F, 0x1p30F));
      }
    }
    fixed.cell_integer_bits = 15 + cell_exponent;
    fixed.hidden = FixedMultiplier::Of(static_cast<float>(0x1p-30 / hidden.scale()));
    // Before a projection, upstream applies this zero point with the other sign.
    fixed.hidden_zero_point =
        has_projection() ? -int32_t{CheckedCast<int8_t>(hidden.zero_point())} : hidden.zero_point();
    if (has_projection()) {
      fixed.projection = FixedMultiplier::Of(ScaleOf(at_.projection()) * hidden.scale() / state.scale());
    }
    op_.cell_limit /= cell.scale();
    op_.projection_limit /= node_.output_value().scale();
    return product;
  }

  NodeContext& node_;
  Direction direction_;
  InputPlaces at_;
  bool fixed_;
  Lstm op_;
};

// Inputs: x, hidden state, weights, bias, cell state. Outputs: hidden state, cell state, x joined to the hidden state,
// and the gates' sums in the order (input, candidate, forget, output).
void EmitBasicFloatLstm(NodeContext& node) {
  const auto apply = [&](Unary::Kind kind, ValueId x) { return node.Compute(Unary{kind}, {x}, {}); };
  const Binary multiply{.kind = Binary::Kind::kMul};
  const auto gated = [&](ValueId gate, ValueId x) { return std::vector{apply(Unary::Kind::kSigmoid, gate), x}; };
  node.Emit(Dense{}, {node.output(2), node.input(2), node.input(3)}, {node.output(3)});
  std::vector<ValueId> gates(4);
  for (ValueId& gate : gates) gate = node.AddValue({});
  node.Emit(Split{}, {node.output(3), node.AddConstant(Tensor::Of<int32_t>(DType::kI32, {}, {1}))}, gates);
  const ValueId added = node.Compute(multiply, gated(gates[0], apply(Unary::Kind::kTanh, gates[1])), {});
  const ValueId kept = node.Compute(multiply, gated(gates[2], node.input(4)), {});
  node.Emit(Binary{}, {added, kept}, {node.output(1)});
  node.Emit(multiply, gated(gates[3], apply(Unary::Kind::kTanh, node.output(1))), {node.output(0)});
}

void EmitBasicFixedLstm(NodeContext& node) {
  if (Log2OfScale(node.output_value(1)) != -11) Unsupported("the scale of its cell state must be 2^-11");
  const FixedDense product{
      128, node.input_value(2).zero_point(), {FixedMultiplier::Of(4096 * node.input_value(3).scale())}};
  const ValueId sums = node.Compute(product, {node.output(2), node.input(2), node.input(3)}, {DType::kI32});
  node.Emit(BasicFixedLstm{}, {sums, node.input(4)}, {node.output(0), node.output(1), node.output(3)});
}

void EmitBasicLstm(NodeContext& node) {
  node.ExpectInputs(5);
  Require(node.output_count() == 4, "it has {} outputs, expected 4", node.output_count());
  node.Emit(Concat{.axis = 1}, node.inputs({0, 1}), {node.output(2)});
  if (node.input_value(0).dtype == DType::kU8) {
    EmitBasicFixedLstm(node);
  } else {
    EmitBasicFloatLstm(node);
  }
  for (const auto& [state, result] : {std::pair(1, 0), std::pair(4, 1)}) {
    if (node.is_variable(state)) node.Emit(Identity{}, {node.output(result)}, {node.UpdateVariable(state)});
  }
}

}  // namespace

void ConvertLstm(NodeContext& node) {
  const Table options = node.Options("LSTMOptions");
  const int kernel = options.Get<uint8_t>(3);
  if (kernel > 1) Unsupported("kernel type {} is not known", kernel);
  if (kernel == 1) {
    EmitBasicLstm(node);
    return;
  }
  node.ExpectInputs(20, 24);
  LstmBuilder(node, options, Direction::Only(node, true), {}).Emit();
}

// The shape of the recurrent weights tells whether they are diagonal.
void ConvertSequenceLstm(NodeContext& node) {
  node.ExpectInputs(20, 24);
  const Table options = node.Options("UnidirectionalSequenceLSTMOptions");
  LstmBuilder(node, options, Direction::Only(node, options.Get<bool>(3)), {}).Emit();
}

void ConvertBidirectionalLstm(NodeContext& node) {
  node.ExpectInputs(48);
  if (node.input_value(0).dtype != DType::kF32)
    Unsupported("an input of {} is not supported", node.input_value(0).dtype);
  const Table options = node.Options("BidirectionalSequenceLSTMOptions");
  const Bidirectional layer{.time_major = options.Get<bool>(4, true),
                            .merge_outputs = options.Get<bool>(3),
                            .auxiliary_input = 39,
                            .has_auxiliary_weights = node.has_input(41)};
  EmitBothDirections(node, layer, [&](const Direction& direction) {
    const InputPlaces at =
        direction.sequence.reverse ? InputPlaces{18, 37, kAbsent, 44} : InputPlaces{1, 35, kAbsent, 40};
    LstmBuilder(node, options, direction, at).Emit();
  });
}

}  // namespace tl::tflite
