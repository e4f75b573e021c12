#include "ops/rnn.h"

#include "base/checked.h"
#include "ops/convolution.h"

namespace tl {
namespace {

class RnnCell final : public Cell {
 public:
  RnnCell(const Rnn& op, const PlanNode& node, NodeCompiler compile)
      : Cell(node, op.sequence), units_(node.inputs[0]->shape.back()) {
    const TensorType state{DType::kF32, {batch(), units_}};
    sums_ = Tensor::Allocate(state);
    product_ = AddInnerOp(Dense{}, state, {node.inputs[1]}, DType::kF32, compile);
    activation_ = AddInnerOp(op.activation, state, {}, DType::kF32, compile);
  }

 private:
  void Advance(const StepContext& context) override {
    (*product_)(context, hidden<float>(), sums_.data);
    for (int64_t item = 0; item < batch(); ++item) {
      const auto* x = Input<float>(item);
      float* sums = sums_.as<float>() + item * units_;
      for (int64_t i = 0; i < units_; ++i) sums[i] += x[i];
    }
    (*activation_)(context, sums_.data, hidden<float>());
  }

  int64_t units_;
  Tensor sums_;
  InnerOp* product_;
  InnerOp* activation_;
};

// `Sum` is unsigned for integers, so that it wraps.
template <class Stored, class Sum>
void FilterFeatures(const Svdf& op, const RunContext& context, FunctionRef<Stored(int64_t)> feature,
                    FunctionRef<void(int64_t, Sum)> store) {
  const int64_t filters = context.input(1).shape[0];
  const int64_t memory = context.input(1).shape[1];
  for (int64_t unit = 0; unit < context.output().count(); ++unit) {
    Sum sum = 0;
    for (int64_t row = unit * op.rank; row < (unit + 1) * op.rank; ++row) {
      Stored* history = context.output(1).as<Stored>() + row * memory;
      std::copy_n(context.input(3).as<Stored>() + row * memory + 1, memory - 1, history);
      history[memory - 1] = feature(row);
      const Stored* filter = context.input(1).as<Stored>() + row % filters * memory;
      for (int64_t i = 0; i < memory; ++i) sum += static_cast<Sum>(history[i] * filter[i]);
    }
    store(unit, context.has_input(2) ? sum + context.input(2).as<Sum>()[unit % (filters / op.rank)] : sum);
  }
}

}  // namespace

void Rnn::Infer(InferContext& context) const {
  sequence.ExpectInputs(context, 3, 3);
  context.ExpectType(0, DType::kF32);
  context.ExpectType(1, DType::kF32);
  const Shape& shape = context.input(0).shape;
  const int64_t units = shape.back();
  Require(units > 0, "it has no units");
  Require(context.input(1).shape == Shape{units, units}, "the recurrent weights have shape {}, expected [{}, {}]",
          context.input(1).shape, units, units);
  ExpectElements(context, 2, "hidden state", DType::kF32, sequence.Batch(shape) * units);
  context.SetOutput(0, DType::kF32, shape);
  context.SetOutput(1, DType::kF32, context.input(2).shape);
}

Step Rnn::Compile(const PlanNode& node, NodeCompiler compile) const {
  return Cell::MakeStep(std::make_shared<RnnCell>(*this, node, compile));
}

void Rnn::Run(RunContext& context) const {
  RunPortably(*this, context, [this](const PlanNode& node, NodeCompiler compile) { return Compile(node, compile); });
}

void Svdf::Infer(InferContext& context) const {
  context.ExpectInputs(4);
  const bool fixed = context.input(0).dtype == DType::kI32;
  const DType sum = fixed ? DType::kI32 : DType::kF32;
  const DType stored = fixed ? DType::kI16 : DType::kF32;
  context.ExpectType(0, sum);
  context.ExpectType(1, stored);
  const Shape& features = context.input(0, 2).shape;
  const Shape& filters = context.input(1, 2).shape;
  Require(filters[0] == features[1] && filters[1] > 0, "the time weights have shape {}, expected [{}, 1 or more]",
          filters, features[1]);
  Require(rank > 0 && filters[0] % rank == 0, "its rank of {} does not divide its {} filters", rank, filters[0]);
  if (context.has_input(2)) ExpectElements(context, 2, "bias", sum, filters[0] / rank);
  ExpectElements(context, 3, "state", stored, CheckedMul(features.count(), filters[1]));
  if (fixed) context.output().scale();  // Checks that there is one.
  context.SetOutput(0, fixed ? DType::kI8 : DType::kF32, {features[0], filters[0] / rank});
  context.SetOutput(1, stored, context.input(3).shape);
}

void Svdf::Run(RunContext& context) const {
  const Tensor& features = context.input(0);
  const Tensor& output = context.output();
  if (features.dtype == DType::kF32) {
    FilterFeatures<float, float>(
        *this, context, [&](int64_t i) { return features.as<float>()[i]; },
        [&](int64_t i, float sum) { output.as<float>()[i] = sum; });
    return;
  }
  const int64_t zero_point = output.zero_point();
  FilterFeatures<int16_t, uint32_t>(
      *this, context, [&](int64_t i) { return Saturate<int16_t>(features.as<int32_t>()[i]); },
      [&](int64_t i, uint32_t sum) {
        output.as<int8_t>()[i] = Saturate<int8_t>(multiplier.Apply(static_cast<int32_t>(sum)) + zero_point);
      });
}

}  // namespace tl
