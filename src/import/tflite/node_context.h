#pragma once

#include <initializer_list>
#include <string>
#include <utility>
#include <vector>

#include "graph/graph.h"
#include "import/tflite/flat.h"
#include "import/tflite/flex_map.h"
#include "ops/clamp.h"
#include "ops/window.h"

namespace tl::tflite {

class GraphBuilder;

// The schema's ActivationFunctionType.
enum class Activation : int8_t { kNone, kRelu, kReluN1To1, kRelu6, kTanh, kSignBit };

Clamp ClampOf(Activation activation);  // Unsupported for one that is no clamp.
DType DTypeOf(int8_t tensor_type);     // From the schema's TensorType.

// From the schema's Padding: 0 is SAME and 1 is VALID.
Window WindowOf(int8_t padding, int32_t stride, int32_t dilation = 1);

// One operator of the file, and the graph that its converter adds to. References to values stay valid.
class NodeContext {
 public:
  NodeContext(FlatFile& file, const Table& op, GraphBuilder& graph);

  // ---- Operands, by their position in the file ----

  int input_count() const { return static_cast<int>(input_tensors_.size()); }
  int output_count() const { return static_cast<int>(output_tensors_.size()); }
  bool has_input(int i) const { return i < input_count() && input_tensors_[i] != kNoValue; }
  void ExpectInputs(int least, int most) const;
  void ExpectInputs(int count) const { ExpectInputs(count, count); }

  // One that is missing is an Error.
  ValueId input(int i);
  ValueId output(int i = 0);
  const Value& input_value(int i) { return value(input(i)); }
  const Value& output_value(int i = 0) { return value(output(i)); }

  // kNoValue for each that is left out.
  ValueId optional_input(int i) { return has_input(i) ? input(i) : kNoValue; }
  std::vector<ValueId> inputs();
  std::vector<ValueId> inputs(std::initializer_list<int> positions);
  std::vector<ValueId> outputs();

  const Value& value(ValueId id) const;

  // The bits of each element of the output if that is under 8, or else 0. Only a converter that asks may have such an
  // output.
  int PackedOutputBits();

  // Tensors that only carry the quantisation of an op's inner results.
  int intermediate_count() const { return static_cast<int>(intermediates_.size()); }
  const Value& intermediate(int i) const;

  // ---- Variable tensors, which keep their elements between runs. input(i) gives the present value. ----

  bool is_variable(int i) const;

  // A new value for the converter to define. It is stored in the variable after the converter's nodes.
  ValueId UpdateVariable(int i);

  int graph_index() const;
  Table model() const { return file_.Root(); }

  // ---- Options ----

  // By the table's name in the schema, such as "Conv2DOptions". False, with every default, if the file has none.
  Table Options(std::string_view type) const;
  std::span<const std::byte> custom_options() const;
  FlexMap FlexOptions() const;

  // ---- Adding to the graph. Each output must be defined once. ----

  ValueId AddConstant(Tensor tensor);
  ValueId AddValue(const TensorType& type);             // For a node to define. The shape is not needed.
  void SetConstantOutput(int i, const Tensor& tensor);  // It must have the declared element type.

  void Emit(Op op) { Emit(std::move(op), inputs()); }
  void Emit(Op op, std::vector<ValueId> from) { Emit(std::move(op), std::move(from), outputs()); }
  void Emit(Op op, std::vector<ValueId> from, std::vector<ValueId> to);

  // Adds a node whose one output is a new value of this element type and quantisation.
  ValueId Compute(Op op, std::vector<ValueId> from, const TensorType& type);

  // Defines the only output. The activation goes into op.clamp where it can, and otherwise into a node that follows.
  // An op on float16 runs in float32.
  template <class T>
  void EmitActivated(T op, const std::vector<ValueId>& from, Activation activation) {
    if constexpr (requires { op.clamp; }) {
      if (activation != Activation::kTanh) op.clamp = ClampOf(std::exchange(activation, Activation::kNone));
    }
    EmitThen(std::move(op), from, activation);
  }

  // For the importer: runs a converter, with the checks and stores that all operators share.
  void Convert(FunctionRef<void(NodeContext&)> converter);

 private:
  void EmitThen(Op op, std::vector<ValueId> from, Activation activation);
  int32_t InputTensor(int i) const;
  std::pair<std::string_view, Table> KnownOptions() const;

  FlatFile& file_;
  Table op_;
  GraphBuilder& graph_;
  std::vector<int32_t> input_tensors_;
  std::vector<int32_t> output_tensors_;
  std::vector<int32_t> intermediates_;
  bool may_pack_ = false;
  std::vector<ValueId> outputs_;
  std::vector<std::pair<int32_t, ValueId>> updates_;
};

}  // namespace tl::tflite
