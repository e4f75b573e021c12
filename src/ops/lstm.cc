#include "ops/lstm.h"

#include "base/checked.h"
#include "ops/fixed_activation.h"
#include "ops/lstm_cell.h"

namespace tl {

LstmCell::LstmCell(const Lstm& op, const PlanNode& node, const Op& product, const Op& projection, DType sum,
                   NodeCompiler compile)
    : Cell(node, op.sequence), op_(op), units_(node.inputs[Lstm::kGates]->shape.back() / op.gate_count()) {
  const DType dtype = node.outputs[0]->dtype;
  const int64_t width = node.outputs[0]->shape.back();
  sums_ = Tensor::Allocate({sum, {batch(), op.gate_count() * units_}});
  if (PlanValue* weights = node.inputs[Lstm::kRecurrent]; weights->rank() == 2) {
    product_ = AddInnerOp(product, {dtype, {batch(), width}}, {weights}, sum, compile);
  }
  if (PlanValue* weights = node.optional_input(Lstm::kProjection)) {
    unprojected_ = Tensor::Allocate({dtype, {batch(), units_}});
    projected_ = Tensor::Allocate({sum, {batch(), width}});
    projection_ =
        AddInnerOp(projection, unprojected_, {weights, node.optional_input(Lstm::kProjectionBias)}, sum, compile);
  }
}

void LstmCell::Advance(const StepContext& context) {
  if (product_ != nullptr) (*product_)(context, hidden<void>(), sums_.data);
  char* emitted = projection_ != nullptr ? unprojected_.as<char>() : hidden<char>();
  const int64_t row_bytes = units_ * SizeOf(node().outputs[0]->dtype);
  for (int64_t item = 0; item < batch(); ++item) {
    OpenGate(context, item, kCandidateGate);
    OpenGate(context, item, kForgetGate);
    if (op_.has_input_gate) OpenGate(context, item, kInputGate);
    UpdateCell(item);
    OpenGate(context, item, kOutputGate);  // Its peephole sees the new cell state.
    Emit(context, item, emitted + item * row_bytes);
  }
  if (projection_ == nullptr) return;
  (*projection_)(context, emitted, projected_.data);
  FinishProjection(projected_.data, projected_.count());
}

void Lstm::Infer(InferContext& context) const {
  const auto pick = [&](DType integer) { return fixed ? integer : DType::kF32; };
  sequence.ExpectInputs(context, kCell + 1, kInputCount);
  context.ExpectType(kGates, pick(DType::kI32));
  Shape shape = context.input(kGates).shape;
  const int64_t batch = sequence.Batch(shape);
  const int64_t stacked = shape.back();
  const int64_t units = stacked / gate_count();
  Require(units > 0 && stacked % gate_count() == 0, "it has {} values for {} gates", stacked, gate_count());
  Require(cell_limit >= 0 && projection_limit >= 0, "its clips are {} and {}, expected 0 or more", cell_limit,
          projection_limit);

  const bool projects = context.has_input(kProjection);
  const int64_t width = projects ? context.input(kProjection, 2).shape[0] : units;
  Require(width > 0, "its projection is empty");
  if (projects) ExpectElements(context, kProjection, "projection", pick(DType::kI8), CheckedMul(width, units));
  if (context.has_input(kProjectionBias)) {
    Require(projects, "it has a projection bias and no projection");
    ExpectElements(context, kProjectionBias, "projection bias", pick(DType::kI32), width);
  }
  const Shape& recurrent = context.input(kRecurrent).shape;
  context.ExpectType(kRecurrent, pick(DType::kI8));
  Require(recurrent == Shape{stacked, width} || (recurrent == Shape{stacked} && width == units && !fixed),
          "the recurrent weights of its {} gates have shape {}, expected [{}, {}]", gate_count(), recurrent, stacked,
          width);
  ExpectElements(context, kHidden, "hidden state", pick(DType::kI8), CheckedMul(batch, width));
  ExpectElements(context, kCell, "cell state", pick(DType::kI16), batch * units);
  if (context.has_input(kPeephole)) ExpectElements(context, kPeephole, "peephole", pick(DType::kI16), stacked - units);
  if (context.has_input(kNormWeights)) {
    ExpectElements(context, kNormWeights, "layer norm", pick(DType::kI16), stacked);
    ExpectElements(context, kNormBias, "bias", pick(DType::kI32), stacked);
  }
  if (fixed) {
    Require(fixed->cell_integer_bits >= 0 && fixed->cell_integer_bits <= FixedActivation::kMaxIntegerBits,
            "the scale of its cell state is 2^{}, expected 2^-15 to 2^-9", fixed->cell_integer_bits - 15);
    context.input(kHidden).scale();  // Checks that there is one.
  }
  shape[shape.rank() - 1] = width;
  context.SetOutput(0, pick(DType::kI8), shape);
  context.SetOutput(1, pick(DType::kI8), context.input(kHidden).shape);
  context.SetOutput(2, pick(DType::kI16), context.input(kCell).shape);
}

Step Lstm::Compile(const PlanNode& node, NodeCompiler compile) const {
  return Cell::MakeStep(fixed ? MakeFixedLstmCell(*this, node, compile) : MakeFloatLstmCell(*this, node, compile));
}

void Lstm::Run(RunContext& context) const {
  RunPortably(*this, context, [this](const PlanNode& node, NodeCompiler compile) { return Compile(node, compile); });
}

}  // namespace tl
