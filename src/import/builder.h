#pragma once

#include <deque>
#include <string>
#include <vector>

#include "graph/graph.h"
#include "ops/elementwise.h"

namespace tl {

// Makes a graph node by node. A node whose inputs are all constant is computed at once, so that whoever builds the next
// sees a constant. Only constants have a shape here: plans infer the others, and fold arithmetic on ShapeOf.
class Builder {
 public:
  void SetLabel(std::string label) { label_ = std::move(label); }  // Of the nodes that follow.
  const std::string& label() const { return label_; }

  ValueId AddInput(Value declared);

  // References last as long as the builder.
  const Value& value(ValueId id) const;
  DType dtype(ValueId id) const { return value(id).dtype; }
  const Tensor* constant(ValueId id) const { return value(id).is_constant() ? &value(id) : nullptr; }

  ValueId Constant(Tensor tensor);                     // It must own its elements.
  ValueId Scalar(DType dtype, double number);          // Of any numeric type, or bool.
  ValueId Integer(int64_t number);                     // An int64 scalar.
  ValueId Integers(const std::vector<int64_t>& list);  // An int64 list.

  // Adds a node with outputs of these element types.
  std::vector<ValueId> Emit(const Op& op, std::vector<ValueId> inputs, const std::vector<DType>& types);

  // A node with one output. Unless a type is given, it has that of the first input.
  ValueId Compute(const Op& op, std::vector<ValueId> inputs, DType type);
  ValueId Compute(const Op& op, std::vector<ValueId> inputs);
  ValueId Compute(const Op& op, std::vector<ValueId> inputs, const TensorType& type);  // With its quantisation.

  ValueId Apply(Unary::Kind kind, ValueId x);
  ValueId Apply(Binary::Kind kind, ValueId a, ValueId b);
  ValueId Apply(Compare::Kind kind, ValueId a, ValueId b);
  ValueId Add(ValueId a, ValueId b) { return Apply(Binary::Kind::kAdd, a, b); }
  ValueId Sub(ValueId a, ValueId b) { return Apply(Binary::Kind::kSub, a, b); }
  ValueId Mul(ValueId a, ValueId b) { return Apply(Binary::Kind::kMul, a, b); }
  ValueId Div(ValueId a, ValueId b) { return Apply(Binary::Kind::kDiv, a, b); }
  ValueId CastTo(DType type, ValueId x);  // Adds nothing if it has that type.
  ValueId Reshaped(ValueId x, const std::vector<int64_t>& shape);
  ValueId Transposed(ValueId x, const std::vector<int64_t>& order);
  ValueId ShapeOf(ValueId x);               // As int64.
  ValueId SizeAt(ValueId x, int64_t axis);  // An int64 scalar. A negative axis counts from the end.

  const std::vector<Node>& nodes() const { return graph_.nodes; }
  Graph Finish(std::vector<ValueId> outputs) &&;

 private:
  std::vector<ValueId> AddNode(const Op& op, std::vector<ValueId> inputs, const std::vector<TensorType>& types);
  ValueId AddValue(Value value);

  std::string label_;
  std::deque<Value> values_;
  Graph graph_;
};

}  // namespace tl
