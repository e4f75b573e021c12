// The course of an LSTM's time step. The arithmetic comes from a subclass for each number format.
#pragma once

#include "ops/lstm.h"

namespace tl {

class LstmCell : public Cell {
 protected:
  // `product` and `projection` are the inner ops that multiply by those weights, giving elements of type `sum`.
  LstmCell(const Lstm& op, const PlanNode& node, const Op& product, const Op& projection, DType sum,
           NodeCompiler compile);

  // Each of these works on one item of the batch.
  virtual void OpenGate(const StepContext& context, int64_t item, LstmGate gate) = 0;
  virtual void UpdateCell(int64_t item) = 0;
  virtual void Emit(const StepContext& context, int64_t item, void* hidden) = 0;

  // From the sums of the projection to hidden().
  virtual void FinishProjection(const void* sums, int64_t count) = 0;

  const Lstm& op() const { return op_; }
  int64_t units() const { return units_; }

  template <class T>
  T* CellState(int64_t item) const {
    return node().outputs[2]->as<T>() + item * units_;
  }

  // The gate's part of the product of the recurrent weights.
  template <class T>
  T* RecurrentSums(int64_t item, LstmGate gate) const {
    return sums_.as<T>() + (item * op_.gate_count() + gate) * units_;
  }

  // The gate's row of a stacked input. Null if there is none.
  template <class T>
  const T* GateRow(Lstm::Input input, LstmGate gate) const {
    const int row = input == Lstm::kPeephole ? gate - 1 : gate;
    const PlanValue* value = node().optional_input(input);
    return value != nullptr && row >= 0 ? value->as<T>() + row * units_ : nullptr;
  }

 private:
  void Advance(const StepContext& context) final;

  Lstm op_;
  int64_t units_;
  Tensor sums_;
  Tensor unprojected_;
  Tensor projected_;
  InnerOp* product_ = nullptr;
  InnerOp* projection_ = nullptr;
};

std::shared_ptr<Cell> MakeFloatLstmCell(const Lstm& op, const PlanNode& node, NodeCompiler compile);
std::shared_ptr<Cell> MakeFixedLstmCell(const Lstm& op, const PlanNode& node, NodeCompiler compile);

}  // namespace tl
