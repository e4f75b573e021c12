#include "ops/traced_lstm.h"

#include "base/checked.h"
#include "ops/convolution.h"
#include "ops/elementwise.h"

namespace tl {
namespace {

class TracedCell final : public Cell {
 public:
  TracedCell(const TracedLstm& op, const PlanNode& node, NodeCompiler compile)
      : Cell(node, {}),
        op_(op),
        units_(node.inputs[1]->shape[0]),
        hidden_(Tensor::Allocate({DType::kF32, {batch(), units_}})),
        sums_(Tensor::Allocate({DType::kF32, {batch(), 4 * units_}})),
        recurrent_(AddInnerOp(Dense{.transposed = true}, hidden_, {node.inputs[1]}, DType::kF32, compile)),
        sigmoid_(AddInnerOp(Unary{Unary::Kind::kSigmoid}, {DType::kF32, {units_}}, {}, DType::kF32, compile)),
        tanh_(AddInnerOp(Unary{Unary::Kind::kTanh}, {DType::kF32, {units_}}, {}, DType::kF32, compile)) {}

 private:
  using enum TracedLstm::Part;

  float* PartOf(int64_t item, TracedLstm::Part part) const {
    return hidden<float>() + (item * kPartCount + part) * units_;
  }

  void Advance(const StepContext& context) override {
    for (int64_t item = 0; item < batch(); ++item)
      std::copy_n(PartOf(item, kHidden), units_, hidden_.as<float>() + item * units_);
    (*recurrent_)(context, hidden_.data, sums_.data);
    for (int64_t item = 0; item < batch(); ++item) Update(context, item);
  }

  void Update(const StepContext& context, int64_t item) {
    const auto part = [&](TracedLstm::Part which) { return PartOf(item, which); };
    float* cell = part(kCell);
    const auto open = [&](TracedLstm::Part gate, int place, int peephole) {
      float* sums = sums_.as<float>() + (4 * item + place) * units_;
      const float* x = Input<float>(item) + place * units_;
      const float bias = gate == kForget ? op_.forget_bias : 0;
      for (int64_t i = 0; i < units_; ++i) sums[i] += x[i] + bias;
      if (const PlanValue* weights = node().optional_input(3); weights != nullptr && gate != kCandidate) {
        for (int64_t i = 0; i < units_; ++i) sums[i] += weights->as<float>()[peephole * units_ + i] * cell[i];
      }
      (*(gate == kCandidate ? tanh_ : sigmoid_))(context, sums, part(gate));
    };
    open(kInput, 0, 0);
    open(kForget, op_.forget_first ? 1 : 2, 1);
    open(kCandidate, op_.forget_first ? 2 : 1, 0);
    const Clamp clamp = op_.cell_limit > 0 ? Clamp{-op_.cell_limit, op_.cell_limit} : Clamp();
    for (int64_t i = 0; i < units_; ++i)
      cell[i] = clamp(part(kCandidate)[i] * part(kInput)[i] + cell[i] * part(kForget)[i]);
    open(kOutput, 3, 2);
    (*tanh_)(context, cell, part(kSquashedCell));
    for (int64_t i = 0; i < units_; ++i) part(kHidden)[i] = part(kSquashedCell)[i] * part(kOutput)[i];
  }

  TracedLstm op_;
  int64_t units_;
  Tensor hidden_;
  Tensor sums_;
  InnerOp* recurrent_;
  InnerOp* sigmoid_;
  InnerOp* tanh_;
};

}  // namespace

void TracedLstm::Infer(InferContext& context) const {
  context.ExpectInputs(3, 4);
  for (const int i : {0, 1}) context.ExpectType(i, DType::kF32);
  Shape shape = context.input(0).shape;
  const int64_t batch = Sequence().Batch(shape);
  const Shape& weights = context.input(1, 2).shape;
  const int64_t units = weights[0];
  Require(weights[1] == 4 * units && shape.back() == 4 * units,
          "its gates have shape {} and its recurrent weights {}, expected 4 * {} columns", shape, weights, units);
  ExpectElements(context, 2, "state", DType::kF32, CheckedMul(batch, kPartCount * units));
  if (context.has_input(3)) ExpectElements(context, 3, "peephole", DType::kF32, 3 * units);
  shape[shape.rank() - 1] = kPartCount * units;
  context.SetOutput(0, DType::kF32, shape);
  context.SetOutput(1, DType::kF32, {batch, shape.back()});
}

Step TracedLstm::Compile(const PlanNode& node, NodeCompiler compile) const {
  return Cell::MakeStep(std::make_shared<TracedCell>(*this, node, compile));
}

void TracedLstm::Run(RunContext& context) const {
  RunPortably(*this, context, [&](const PlanNode& node, NodeCompiler compile) { return Compile(node, compile); });
}

}  // namespace tl
