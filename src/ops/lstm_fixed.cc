#include "ops/fixed_activation.h"
#include "ops/lstm_cell.h"

namespace tl {
namespace {

// Stored values that a limit on magnitudes leaves.
template <class T>
std::pair<int32_t, int32_t> RangeWithin(float limit) {
  const auto most = static_cast<int32_t>(std::min<float>(limit, std::numeric_limits<T>::max()));
  if (most > 0) return {-most, most};
  return {std::numeric_limits<T>::min(), std::numeric_limits<T>::max()};
}

// 1 / sqrt(x), by five steps of Newton's method with 28 fractional bits.
FixedMultiplier InverseRoot(int32_t x) {
  if (x <= 1) return {INT32_MAX, 0};
  int shift = -11;
  for (; x >= 1 << 29; --shift) x /= 4;
  for (; x < 1 << 27; ++shift) x *= 4;
  const int32_t half = RoundingShiftRight(x >> 1, 1);
  const auto times = [](int32_t a, int32_t b) { return DoublingHighProduct(a, b); };
  int32_t root = 1 << 28;
  for (int i = 0; i < 5; ++i) {
    const auto cube = Saturate<int32_t>(int64_t{times(times(root, root), root)} * 64);
    root = Saturate<int32_t>((int64_t{times(3 << 27, root)} - times(half, cube)) * 8);
  }
  root = times(root, 1518500250);  // sqrt(1/2)
  return shift > 0 ? FixedMultiplier{root << shift, 0} : FixedMultiplier{root, shift};
}

// Layer normalisation, with 10 more fractional bits inside.
void NormalizeFixed(int16_t* values, const int16_t* weights, const int32_t* bias, int64_t count,
                    const FixedLstm::Gate& gate) {
  constexpr int64_t kFine = 1 << 10;
  int64_t sum = 0;
  int64_t squares = 0;
  for (int64_t i = 0; i < count; ++i) {
    sum += values[i];
    squares += int64_t{values[i]} * values[i];
  }
  const int64_t mean = sum * kFine / count;
  const auto variance = static_cast<int32_t>((squares * (kFine * kFine / count) - mean * mean) / (kFine * kFine));
  const FixedMultiplier standardize = InverseRoot(variance < 1 ? gate.least_variance : variance);
  for (int64_t i = 0; i < count; ++i) {
    const int64_t standard = standardize.Apply(static_cast<int32_t>(values[i] * kFine - mean));
    const int64_t fine = standard * weights[i] + bias[i];
    values[i] = Saturate<int16_t>(gate.norm.Apply(Saturate<int32_t>((fine + (fine > 0 ? kFine : -kFine) / 2) / kFine)));
  }
}

class FixedLstmCell final : public LstmCell {
 public:
  FixedLstmCell(const Lstm& layer, const PlanNode& node, NodeCompiler compile)
      : LstmCell(layer, node, layer.fixed->recurrent,
                 FixedDense{layer.fixed->hidden_zero_point, 0, {layer.fixed->projection}}, DType::kI32, compile),
        fixed_(*layer.fixed),
        gates_(Tensor::Allocate({DType::kI16, {4, units()}})),
        cell_tanh_(FixedActivation::Tanh(fixed_.cell_integer_bits)) {}

 private:
  int16_t* Gate(LstmGate gate) const { return gates_.as<int16_t>() + gate * units(); }

  void OpenGate(const StepContext& /*context*/, int64_t item, LstmGate gate) override {
    const int64_t count = units();
    const int32_t* x = Input<int32_t>(item) + gate * count;
    const auto* recurrent = RecurrentSums<int32_t>(item, gate);
    int16_t* values = Gate(gate);
    for (int64_t i = 0; i < count; ++i) values[i] = Saturate<int16_t>(int64_t{Saturate<int16_t>(x[i])} + recurrent[i]);
    if (const auto* peephole = GateRow<int16_t>(Lstm::kPeephole, gate)) {
      for (int64_t i = 0; i < count; ++i) {
        const int64_t seen = fixed_.gates[gate].peephole.Apply(peephole[i] * CellState<int16_t>(item)[i]);
        values[i] = Saturate<int16_t>(values[i] + seen);
      }
    }
    if (const auto* weights = GateRow<int16_t>(Lstm::kNormWeights, gate)) {
      NormalizeFixed(values, weights, GateRow<int32_t>(Lstm::kNormBias, gate), count, fixed_.gates[gate]);
    }
    std::transform(values, values + count, values, gate == kCandidateGate ? tanh_ : sigmoid_);
  }

  void UpdateCell(int64_t item) override {
    const auto [low, high] = RangeWithin<int16_t>(op().cell_limit);
    const int shift = 15 + fixed_.cell_integer_bits;
    const int16_t* forget = Gate(kForgetGate);
    const int16_t* candidate = Gate(kCandidateGate);
    int16_t* input = Gate(kInputGate);
    auto* cell = CellState<int16_t>(item);
    if (!op().has_input_gate) {
      std::transform(forget, forget + units(), input, [](int16_t x) { return static_cast<int16_t>(INT16_MAX - x); });
    }
    for (int64_t i = 0; i < units(); ++i) {
      const int32_t sum =
          RoundingShiftRight(forget[i] * cell[i], 15) + RoundingShiftRight(input[i] * candidate[i], shift);
      cell[i] = static_cast<int16_t>(std::clamp(sum, low, high));
    }
  }

  void Emit(const StepContext& /*context*/, int64_t item, void* hidden) override {
    const int16_t* gate = Gate(kOutputGate);
    const auto* cell = CellState<int16_t>(item);
    const FixedMultiplier multiplier = fixed_.hidden;
    const int64_t zero_point = fixed_.hidden_zero_point;
    const FixedActivation tanh = cell_tanh_;
    for (int64_t i = 0, count = units(); i < count; ++i) {
      static_cast<int8_t*>(hidden)[i] = Saturate<int8_t>(multiplier.Apply(gate[i] * tanh(cell[i])) + zero_point);
    }
  }

  void FinishProjection(const void* sums, int64_t count) override {
    const auto [low, high] = RangeWithin<int8_t>(op().projection_limit);
    const int64_t zero_point = node().inputs[Lstm::kHidden]->zero_point();
    for (int64_t i = 0; i < count; ++i) {
      const int64_t stored = static_cast<const int32_t*>(sums)[i] + zero_point;
      hidden<int8_t>()[i] = static_cast<int8_t>(std::clamp<int64_t>(stored, low, high));
    }
  }

  FixedLstm fixed_;
  Tensor gates_;
  FixedActivation sigmoid_ = FixedActivation::Sigmoid();
  FixedActivation tanh_ = FixedActivation::Tanh(3);
  FixedActivation cell_tanh_;
};

}  // namespace

std::shared_ptr<Cell> MakeFixedLstmCell(const Lstm& op, const PlanNode& node, NodeCompiler compile) {
  return std::make_shared<FixedLstmCell>(op, node, compile);
}

void BasicFixedLstm::Infer(InferContext& context) const {
  context.ExpectInputs(2);
  context.ExpectType(0, DType::kI32);
  context.ExpectType(1, DType::kI16);
  const Shape& sums = context.input(0).shape;
  const Shape& cell = context.input(1, 2).shape;
  Require(sums == Shape{cell[0], 4 * cell[1]}, "gates of shape {} do not fit a cell state of shape {}", sums, cell);
  context.SetOutput(0, DType::kU8, cell);
  context.SetOutput(1, DType::kI16, cell);
  context.SetOutput(2, DType::kI16, sums);
}

void BasicFixedLstm::Run(RunContext& context) const {
  const FixedActivation sigmoid = FixedActivation::Sigmoid();
  const FixedActivation tanh = FixedActivation::Tanh(3);
  const auto* sums = context.input(0).as<int32_t>();
  auto* narrow = context.output(2).as<int16_t>();
  std::transform(sums, sums + context.input(0).count(), narrow, Saturate<int16_t, int32_t>);
  const int64_t units = context.input(1).shape[1];
  const auto times = [](int32_t fraction, int32_t x) { return (fraction * x + (1 << 14)) >> 15; };
  for (int64_t i = 0; i < context.output().count(); ++i) {
    const auto gate = [&](int index) { return narrow[(i / units * 4 + index) * units + i % units]; };
    const int32_t added = RoundingShiftRight(times(sigmoid(gate(0)), tanh(gate(1))), 4);
    const auto cell = Saturate<int16_t>(added + times(sigmoid(gate(2)), context.input(1).as<int16_t>()[i]));
    const int32_t hidden = times(sigmoid(gate(3)), tanh(Saturate<int16_t>(2 * cell)));
    context.output(0).as<uint8_t>()[i] = Saturate<uint8_t>(RoundingShiftRight(hidden, 8) + 128);
    context.output(1).as<int16_t>()[i] = cell;
  }
}

}  // namespace tl
