#include <cmath>
#include <numeric>

#include "ops/convolution.h"
#include "ops/lstm_cell.h"

namespace tl {
namespace {

Clamp Within(float limit) { return limit > 0 ? Clamp{-limit, limit} : Clamp{}; }

void Normalize(float* values, const float* weights, const float* bias, int64_t count) {
  const float mean = std::accumulate(values, values + count, 0.0F) / static_cast<float>(count);
  float squares = 0;
  for (int64_t i = 0; i < count; ++i) squares += (values[i] - mean) * (values[i] - mean);
  const float scale = 1 / std::sqrt(squares / static_cast<float>(count) + 1e-8F);
  for (int64_t i = 0; i < count; ++i) values[i] = (values[i] - mean) * scale * weights[i] + bias[i];
}

class FloatLstmCell final : public LstmCell {
 public:
  FloatLstmCell(const Lstm& op, const PlanNode& node, NodeCompiler compile)
      : LstmCell(op, node, Dense{}, Dense{.clamp = Within(op.projection_limit)}, DType::kF32, compile),
        gates_(Tensor::Allocate({DType::kF32, {4, units()}})),
        sigmoid_(AddInnerOp(Unary{.kind = Unary::Kind::kSigmoid}, {DType::kF32, {units()}}, {}, DType::kF32, compile)),
        activation_(AddInnerOp(op.activation, {DType::kF32, {units()}}, {}, DType::kF32, compile)) {}

 private:
  float* Gate(LstmGate gate) const { return gates_.as<float>() + gate * units(); }

  void OpenGate(const StepContext& context, int64_t item, LstmGate gate) override {
    const int64_t count = units();
    auto* sums = RecurrentSums<float>(item, gate);
    if (node().inputs[Lstm::kRecurrent]->rank() == 1) {
      const auto* diagonal = GateRow<float>(Lstm::kRecurrent, gate);
      for (int64_t i = 0; i < count; ++i) sums[i] = diagonal[i] * hidden<float>()[item * count + i];
    }
    const float* x = Input<float>(item) + gate * count;
    for (int64_t i = 0; i < count; ++i) sums[i] += x[i];
    if (const auto* peephole = GateRow<float>(Lstm::kPeephole, gate)) {
      for (int64_t i = 0; i < count; ++i) sums[i] += peephole[i] * CellState<float>(item)[i];
    }
    if (const auto* weights = GateRow<float>(Lstm::kNormWeights, gate)) {
      Normalize(sums, weights, GateRow<float>(Lstm::kNormBias, gate), count);
    }
    (*(gate == kCandidateGate ? activation_ : sigmoid_))(context, sums, Gate(gate));
  }

  void UpdateCell(int64_t item) override {
    const Clamp clamp = Within(op().cell_limit);
    const float* forget = Gate(kForgetGate);
    const float* candidate = Gate(kCandidateGate);
    float* input = Gate(kInputGate);
    auto* cell = CellState<float>(item);
    if (!op().has_input_gate) std::transform(forget, forget + units(), input, [](float x) { return 1 - x; });
    for (int64_t i = 0; i < units(); ++i) cell[i] = clamp(forget[i] * cell[i] + input[i] * candidate[i]);
  }

  void Emit(const StepContext& context, int64_t item, void* hidden) override {
    auto* emitted = static_cast<float*>(hidden);
    const float* gate = Gate(kOutputGate);
    (*activation_)(context, CellState<float>(item), emitted);
    for (int64_t i = 0; i < units(); ++i) emitted[i] *= gate[i];
  }

  void FinishProjection(const void* sums, int64_t count) override {
    std::copy_n(static_cast<const float*>(sums), count, hidden<float>());
  }

  Tensor gates_;
  InnerOp* sigmoid_;
  InnerOp* activation_;
};

}  // namespace

std::shared_ptr<Cell> MakeFloatLstmCell(const Lstm& op, const PlanNode& node, NodeCompiler compile) {
  return std::make_shared<FloatLstmCell>(op, node, compile);
}

}  // namespace tl
