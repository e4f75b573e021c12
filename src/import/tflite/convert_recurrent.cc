#include "import/tflite/convert_recurrent.h"

#include "ops/concat.h"
#include "ops/convolution.h"
#include "ops/fixed_dense.h"
#include "ops/reshape.h"
#include "ops/rnn.h"

namespace tl::tflite {
namespace {

// The inputs from `first` on are the weights, the recurrent weights, the bias and the state.
void EmitRnn(NodeContext& node, const Direction& direction, Activation activation, int first, int auxiliary_weights) {
  const ValueId sums = WeighInputs(node, direction, RealInput(node, first), RealInput(node, first + 2),
                                   RealInput(node, auxiliary_weights));
  std::vector<ValueId> inputs = {sums, RealInput(node, first + 1), node.input(first + 3)};
  node.Emit(Rnn{direction.sequence, CellActivation(activation)}, std::move(inputs),
            {direction.output, node.UpdateVariable(first + 3)});
}

}  // namespace

Unary CellActivation(Activation activation) {
  return activation == Activation::kTanh ? Unary{.kind = Unary::Kind::kTanh} : Unary{.clamp = ClampOf(activation)};
}

ValueId RealInput(NodeContext& node, int i) {
  ValueId id = node.optional_input(i);
  if (id == kNoValue || node.value(id).dtype == DType::kF32) return id;
  const Value& stored = node.value(id);
  Require(Is8Bit(stored.dtype) && stored.quantization, "input {} is {}, expected float32 or quantised to 8 bits", i,
          stored.dtype);
  // Old files declare these weights uint8, but they hold int8 without a zero point.
  if (stored.dtype == DType::kU8) {
    const auto symmetric = std::make_shared<Quantization>(Quantization{{stored.scale()}, {0}});
    id = node.Compute(Bitcast{}, {id}, {DType::kI8, {}, symmetric});
  }
  return node.Compute(Convert{}, {id}, {});
}

ValueId WeighInputs(NodeContext& node, const Direction& direction, ValueId weights, ValueId bias,
                    ValueId auxiliary_weights) {
  const DType dtype = node.value(direction.input).dtype;
  if (dtype != DType::kF32) Unsupported("an input of {} is not supported", dtype);
  const Dense product{.keep_dims = true};
  const ValueId sums = node.Compute(product, {direction.input, weights, bias}, {});
  if (direction.auxiliary == kNoValue) return sums;
  return node.Compute(Binary{}, {sums, node.Compute(product, {direction.auxiliary, auxiliary_weights}, {})}, {});
}

void EmitBothDirections(NodeContext& node, const Bidirectional& layer, FunctionRef<void(const Direction&)> emit) {
  Require(node.output_count() == (layer.merge_outputs ? 1 : 2), "it has {} outputs, expected {}", node.output_count(),
          layer.merge_outputs ? 1 : 2);
  std::vector<ValueId> results;
  for (const bool reverse : {false, true}) {
    Direction direction{{layer.time_major, reverse}, node.input(0)};
    if (layer.has_auxiliary_weights) {
      direction.auxiliary = node.input(layer.auxiliary_input);
    } else if (reverse && node.has_input(layer.auxiliary_input)) {
      direction.input = node.input(layer.auxiliary_input);
    }
    direction.output = results.emplace_back(layer.merge_outputs ? node.AddValue({}) : node.output(reverse ? 1 : 0));
    emit(direction);
  }
  if (layer.merge_outputs) node.Emit(Concat{.axis = -1}, results);
}

void ConvertRnn(NodeContext& node) {
  node.ExpectInputs(5);
  EmitRnn(node, Direction::Only(node, true), node.Options("RNNOptions").Get<Activation>(0), 1, 5);
}

void ConvertSequenceRnn(NodeContext& node) {
  node.ExpectInputs(5);
  const Table options = node.Options("SequenceRNNOptions");
  EmitRnn(node, Direction::Only(node, options.Get<bool>(0)), options.Get<Activation>(1), 1, 5);
}

void ConvertBidirectionalRnn(NodeContext& node) {
  node.ExpectInputs(12);
  const Table options = node.Options("BidirectionalSequenceRNNOptions");
  const Bidirectional layer{.time_major = options.Get<bool>(0),
                            .merge_outputs = options.Get<bool>(2),
                            .auxiliary_input = 9,
                            .has_auxiliary_weights = node.has_input(10)};
  EmitBothDirections(node, layer, [&](const Direction& direction) {
    const bool backward = direction.sequence.reverse;
    EmitRnn(node, direction, options.Get<Activation>(1), backward ? 5 : 1, backward ? 11 : 10);
  });
}

void ConvertSvdf(NodeContext& node) {
  node.ExpectInputs(5);
  const Table options = node.Options("SVDFOptions");
  const auto activation = options.Get<Activation>(1);
  const Value& input = node.input_value(0);
  const ValueId state = node.input(4);
  Svdf op{.rank = options.Get<int32_t>(0)};
  if (input.dtype != DType::kI8) {
    const ValueId features = WeighInputs(node, Direction::Only(node, true), RealInput(node, 1), kNoValue, kNoValue);
    const ValueId sums = node.AddValue({});
    node.Emit(op, {features, RealInput(node, 2), node.optional_input(3), state}, {sums, node.UpdateVariable(4)});
    node.Emit(CellActivation(activation), {sums});
    return;
  }
  // Upstream asks for RELU here, and leaves it to the range of the output.
  if (activation != Activation::kRelu) Unsupported("a quantised SVDF must have the activation RELU");
  const float state_scale = node.value(state).scale();
  const FixedDense product{
      input.zero_point(), 0, {FixedMultiplier::Of(input.scale() * node.input_value(1).scale() / state_scale)}};
  op.multiplier = FixedMultiplier::Of(state_scale * node.input_value(2).scale() / node.output_value().scale());
  const ValueId features = node.Compute(product, node.inputs({0, 1}), {DType::kI32});
  node.Emit(op, {features, node.input(2), node.optional_input(3), state}, {node.output(), node.UpdateVariable(4)});
}

}  // namespace tl::tflite
