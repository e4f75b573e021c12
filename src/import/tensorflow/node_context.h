#pragma once

#include <initializer_list>
#include <string>
#include <vector>

#include "import/builder.h"
#include "import/tensorflow/op_table.h"

namespace tl::tf {

class Scope;

// One node of the file, and the graph that its converter adds to. Inputs and outputs are counted tensor by tensor, and
// the count and types of the inputs have been checked against the signature.
class NodeContext {
 public:
  NodeContext(const NodeDef& node, const OpDef& op, std::vector<ValueId> inputs, Scope& scope);

  Builder& graph;

  const NodeDef& def() const { return node_; }
  const std::string& op() const { return node_.op; }
  Scope& scope() const { return scope_; }

  // ---- Operands ----

  int input_count() const { return static_cast<int>(inputs_.size()); }
  ValueId input(int i) const;
  std::vector<ValueId> inputs() const { return inputs_; }
  std::vector<ValueId> inputs(std::initializer_list<int> positions) const;
  std::vector<ValueId> input_list(std::string_view name) const;  // By the argument's name in the signature.

  int output_count() const { return static_cast<int>(output_types_.size()); }
  DType output_type(int i = 0) const { return DTypeOf(output_types_.at(i)); }
  std::vector<DType> output_types() const;

  // ---- Attributes. Files leave out those that have their default. ----
  // The node is refused if it has one that is not in the signature, is not read or ignored, and does not begin with
  // '_'.

  const Attr* Find(std::string_view name);  // Null if it is absent.
  const Attr& Get(std::string_view name);   // An Error if it is absent.
  int64_t Int(std::string_view name, int64_t fallback);
  float Float(std::string_view name, float fallback);
  bool Bool(std::string_view name, bool fallback);
  std::string String(std::string_view name, std::string_view fallback);
  DataType Type(std::string_view name, DataType fallback);
  std::vector<int64_t> Ints(std::string_view name, std::vector<int64_t> fallback);

  // Its place among `choices`, of which the first is the default. Any other is Unsupported.
  int Choice(std::string_view name, std::initializer_list<std::string_view> choices);

  void Ignore(std::initializer_list<std::string_view> names);  // For those that cannot change a result.

  // ---- Results. A converter gives all of them, once. ----

  void Return(ValueId result) { results_ = {result}; }
  void Return(std::vector<ValueId> results) { results_ = std::move(results); }
  void Emit(const Op& op) { Emit(op, inputs()); }
  void Emit(const Op& op, std::vector<ValueId> from) { Return(graph.Emit(op, std::move(from), output_types())); }

  // ---- State. A resource or a reference is a handle; return it as it is for an output that is a reference. ----

  // The handle of the resource that this node stands for, by its `container` and `shared_name`, or else by its name.
  ValueId SharedResource();

  // A variable that the request never writes is a constant.
  ValueId ReadVariable(ValueId handle, DType dtype);
  void WriteVariable(ValueId handle, ValueId value);

  // An Error unless the program gave this path, or it is an asset of the SavedModel: a model cannot choose one.
  void CheckPath(ValueId path) const;

  // For the lowering: runs the converter, with the checks that all ops share.
  std::vector<ValueId> Convert();

 private:
  const NodeDef& node_;
  const OpDef& op_;
  std::vector<ValueId> inputs_;
  Scope& scope_;
  std::vector<DataType> output_types_;
  std::vector<std::string_view> attributes_read_;
  std::vector<ValueId> results_;
};

// For an op without attributes of its own.
template <class T>
void ConvertPlain(NodeContext& node) {
  node.Emit(T{});
}

}  // namespace tl::tf
