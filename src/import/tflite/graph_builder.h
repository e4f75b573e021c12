#pragma once

#include <deque>
#include <string>
#include <vector>

#include "graph/graph.h"
#include "import/tflite/tensors.h"

namespace tl::tflite {

// The name under which a session keeps a variable tensor.
std::string VariableTensorName(int subgraph, int32_t tensor);

// Turns a subgraph's tensors, which can be written any number of times and can outlive a run, into values, which are
// defined once. A tensor's first value has the tensor's index as its id.
class GraphBuilder {
 public:
  GraphBuilder(int index, std::vector<FileTensor> tensors);

  int index() const { return index_; }
  void SetLabel(std::string label) { label_ = std::move(label); }  // Of the nodes that follow.

  // References last as long as the builder.
  Value& value(ValueId id) { return values_[id]; }
  const Value& Declared(int32_t tensor) const;  // Unsupported if the tensor cannot be used.
  bool IsVariable(int32_t tensor) const;
  std::string VariableName(int32_t tensor) const;

  int PackedBits(int32_t tensor) const;
  void RefuseIfPacked(int32_t tensor);  // For wherever the bytes of a computed tensor would show.

  ValueId AddInput(int32_t tensor);
  ValueId AddOutput(int32_t tensor);
  ValueId AddValue(Value value);
  void AddNode(Op op, std::vector<ValueId> inputs, std::vector<ValueId> outputs);

  // The value that a tensor has now. A variable is loaded at its first use.
  ValueId Read(int32_t tensor);

  // A value for the caller to define, and Commit to make it the tensor's. That stores a variable.
  ValueId Write(int32_t tensor);
  void Commit(int32_t tensor, ValueId id);

  // Why a tensor cannot be used, or "".
  const std::string& Problem(int32_t tensor) const;

  Graph Finish(std::string name) &&;

 private:
  struct Slot {
    bool is_variable = false;
    int packed_bits = 0;
    bool is_input = false;
    bool id_taken = false;
    ValueId current = kNoValue;
    std::string problem;
  };

  void CheckIndex(int32_t tensor) const;
  ValueId NewValue(int32_t tensor);

  int index_;
  std::string label_;
  std::vector<Slot> slots_;
  std::deque<Value> values_;
  Graph graph_;
};

}  // namespace tl::tflite
