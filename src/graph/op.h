// An op is a plain struct: its attributes, and
//
//   static constexpr std::string_view kName;
//   void Infer(InferContext&) const;   every check on the model, and the type and shape of each output
//   void Run(RunContext&) const;       the portable kernel, which defines the op. After Infer, only data can fail it.
//
// It may also declare any of
//
//   static constexpr OpTraits kTraits;
//   std::vector<int> Subgraphs() const;   the graphs that it calls
#pragma once

#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "base/memory.h"
#include "graph/environment.h"
#include "graph/tensor.h"

namespace tl {

struct OpTraits {
  bool stateful = false;     // Touches resources or calls a graph: never folded, pruned or reordered.
  bool removable = false;    // Of a stateful op: it has no effect but its outputs, so it is pruned if they are unused.
  bool shapes_only = false;  // Reads the types of its inputs and not their elements, so it always folds.
  bool view = false;         // Output 0 has the bytes of input 0, so a plan can skip the copy.

  bool has_effects() const { return stateful && !removable; }
};

// Thrown through an op's Infer, and caught by the planner, when a shape depends on elements not yet computed.
// The node is then inferred at each run, just before it runs.
struct ValueNeeded {};

// The operands of a node. An input that is left out is null.
class Operands {
 public:
  Operands(std::span<const Tensor* const> inputs, std::span<Tensor* const> outputs)
      : inputs_(inputs), outputs_(outputs) {}

  int input_count() const { return static_cast<int>(inputs_.size()); }
  int output_count() const { return static_cast<int>(outputs_.size()); }
  bool has_input(int i) const { return i < input_count() && inputs_[i] != nullptr; }

 protected:
  const Tensor& Input(int i) const {
    Require(has_input(i), "input {} is missing", i);
    return *inputs_[i];
  }
  Tensor& Output(int i) const {
    Require(i < output_count(), "output {} is missing", i);
    return *outputs_[i];
  }

 private:
  std::span<const Tensor* const> inputs_;
  std::span<Tensor* const> outputs_;
};

class InferContext : public Operands {
 public:
  using Operands::Operands;

  void ExpectInputs(int least, int most) const;
  void ExpectInputs(int count) const { ExpectInputs(count, count); }

  const TensorType& input(int i) const { return Input(i); }
  const TensorType& input(int i, int rank) const;  // An Error if it has another rank.
  void ExpectType(int i, DType dtype) const;

  // The elements of an input. Ask only for those that decide a shape: unless constant, they cost a new stage.
  const Tensor& input_value(int i) const;
  bool is_known(int i) const { return Input(i).data != nullptr; }

  // The element type and quantisation that the graph declares. The shape is for Infer to give.
  const TensorType& output(int i = 0) const { return Output(i); }

  // Each output gets one of these calls, in order. It is an Error if the graph declares another element type.
  void SetOutput(int i, DType dtype, const Shape& shape);
  void SetDynamicOutput(int i, DType dtype);  // Only Run finds the shape; it calls AllocateOutput.

 private:
  friend class Op;

  int outputs_set_ = 0;
  bool dynamic_ = false;
};

// Ops are not run when all their outputs are static and empty, unless they are stateful.
class RunContext : public Operands {
 public:
  RunContext(std::span<const Tensor* const> inputs, std::span<Tensor* const> outputs, Environment& environment,
             std::span<Buffer* const> output_buffers = {})
      : Operands(inputs, outputs), environment_(environment), output_buffers_(output_buffers) {}

  const Tensor& input(int i) const { return Input(i); }
  const Tensor& output(int i = 0) const { return Output(i); }
  const Tensor& AllocateOutput(int i, const Shape& shape);
  Environment& environment() const { return environment_; }

 private:
  Environment& environment_;
  std::span<Buffer* const> output_buffers_;
};

// Any op struct, shared and immutable.
class Op {
 public:
  template <class T>
  requires requires { T::kName; }
  Op(T op) : self_(std::make_shared<Holder<T>>(std::move(op))) {}

  std::string_view name() const { return self_->name; }
  const OpTraits& traits() const { return self_->traits; }
  std::vector<int> Subgraphs() const { return self_->Subgraphs(); }

  // Null if this is another op.
  template <class T>
  const T* As() const {
    return name() == T::kName ? static_cast<const T*>(self_->attributes) : nullptr;
  }

  // Gives the outputs their shapes; false if one is dynamic. An input's `data` is null unless its elements are known.
  bool Infer(std::span<const Tensor* const> inputs, std::span<Tensor* const> outputs) const;
  void Run(RunContext& context) const;

  // Infers, places the outputs in `buffers`, and runs.
  void Evaluate(std::span<const Tensor* const> inputs, std::span<Tensor* const> outputs,
                std::span<Buffer* const> buffers, Environment& environment) const;

 private:
  struct Interface {
    virtual ~Interface() = default;
    virtual void Infer(InferContext& context) const = 0;
    virtual void Run(RunContext& context) const = 0;
    virtual std::vector<int> Subgraphs() const = 0;

    std::string_view name;
    OpTraits traits;
    const void* attributes = nullptr;
  };

  template <class T>
  struct Holder final : Interface {
    explicit Holder(T from) : op(std::move(from)) {
      name = T::kName;
      attributes = &op;
      if constexpr (requires { T::kTraits; }) traits = T::kTraits;
    }
    void Infer(InferContext& context) const override { op.Infer(context); }
    void Run(RunContext& context) const override { op.Run(context); }
    std::vector<int> Subgraphs() const override {
      if constexpr (requires { op.Subgraphs(); }) return op.Subgraphs();
      return {};
    }

    T op;
  };

  std::shared_ptr<const Interface> self_;
};

// Runs one op that is not stateful, outside any session. `outputs` give element types and quantisation, and the
// results own their elements.
std::vector<Tensor> Evaluate(const Op& op, std::span<const Tensor* const> inputs, std::span<const TensorType> outputs);

}  // namespace tl
