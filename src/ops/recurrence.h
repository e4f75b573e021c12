// What recurrent layers share. Each is written once, in terms of inner ops (matrix products and activations) that any
// back end can compile; with their portable kernels, that is its definition.
#pragma once

#include <initializer_list>
#include <memory>

#include "graph/backend.h"

namespace tl {

using NodeCompiler = FunctionRef<Step(const PlanNode&)>;

// How a layer goes through an input of rank 3. One of rank 2 is a single time step.
struct Sequence {
  bool time_major = true;  // [time, batch, width], and not [batch, time, width].
  bool reverse = false;
  bool has_carry = false;  // One more input, the last, has a factor on the float32 states for each row of x; 0 resets.

  void ExpectInputs(const InferContext& context, int least, int most) const;  // Not counting the carry.
  int64_t Batch(const Shape& input) const;                                    // Another rank is an Error.
  int64_t Length(const Shape& input) const { return input.rank() == 3 ? input[time_major ? 0 : 1] : 1; }
};

// An Error unless input `i` has this type and this many elements. `what` names it.
void ExpectElements(const InferContext& context, int i, std::string_view what, DType dtype, int64_t count);

// An op that a cell applies to memory of its own.
class InnerOp {
 public:
  // Its inputs are one of type `x`, and then `operands`.
  InnerOp(Op op, const TensorType& x, std::initializer_list<PlanValue*> operands, DType y, NodeCompiler compile);
  InnerOp(const InnerOp&) = delete;
  InnerOp& operator=(const InnerOp&) = delete;

  const Step& step() const { return step_; }

  void operator()(const StepContext& context, void* x, void* y) {
    x_.data = x;
    y_.data = y;
    step_.run(context);
  }

 private:
  Node node_;
  PlanValue x_;
  PlanValue y_;
  Step step_;
};

// The node of a recurrent layer has the inputs (x, recurrent weights, states..., ...) and the outputs (hidden state at
// each time, last states...). The first state is the hidden one. x has already been multiplied by the input weights.
class Cell {
 public:
  Cell(const PlanNode& node, const Sequence& sequence);
  virtual ~Cell() = default;

  static Step MakeStep(std::shared_ptr<Cell> cell);

 protected:
  // Updates the states in the outputs, reading x through Input.
  virtual void Advance(const StepContext& context) = 0;

  InnerOp* AddInnerOp(const Op& op, const TensorType& x, std::initializer_list<PlanValue*> operands, DType y,
                      NodeCompiler compile);

  const PlanNode& node() const { return node_; }
  int64_t batch() const { return batch_; }

  template <class T>
  T* hidden() const {
    return node_.outputs[1]->as<T>();
  }

  template <class T>
  const T* Input(int64_t item) const {
    return node_.inputs[0]->as<T>() + RowOf(item) * node_.inputs[0]->shape.back();
  }

 private:
  void Run(const StepContext& context);
  void Carry(int64_t item) const;
  int64_t RowOf(int64_t item) const { return sequence_.time_major ? time_ * batch_ + item : item * length_ + time_; }

  PlanNode node_;
  Sequence sequence_;
  int64_t batch_;
  int64_t length_;
  int64_t time_ = 0;
  std::vector<std::unique_ptr<InnerOp>> inner_ops_;
};

// The portable kernel of a layer: what `compile` makes of it with portable inner ops.
void RunPortably(const Op& op, RunContext& context, FunctionRef<Step(const PlanNode&, NodeCompiler)> compile);

}  // namespace tl
