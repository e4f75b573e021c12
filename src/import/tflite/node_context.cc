#include "import/tflite/node_context.h"

#include "import/tflite/graph_builder.h"
#include "import/tflite/schema.h"
#include "ops/elementwise.h"

namespace tl::tflite {

Clamp ClampOf(Activation activation) {
  switch (activation) {
    case Activation::kNone:
      return {};
    case Activation::kRelu:
      return {.low = 0};
    case Activation::kReluN1To1:
      return {-1, 1};
    case Activation::kRelu6:
      return {0, 6};
    case Activation::kTanh:
      Unsupported("the fused activation TANH is not supported here");
    case Activation::kSignBit:
      Unsupported("the fused activation SIGN_BIT is not supported");
  }
  Unsupported("fused activation {} is not known", static_cast<int>(activation));
}

DType DTypeOf(int8_t tensor_type) { return StoredTypeOf(tensor_type).dtype; }

Window WindowOf(int8_t padding, int32_t stride, int32_t dilation) {
  if (padding != 0 && padding != 1) Unsupported("padding {} is not known", padding);
  return {.stride = stride, .dilation = dilation, .same = padding == 0};
}

NodeContext::NodeContext(FlatFile& file, const Table& op, GraphBuilder& graph)
    : file_(file),
      op_(op),
      graph_(graph),
      input_tensors_(op.List<int32_t>(field::op::kInputs)),
      output_tensors_(op.List<int32_t>(field::op::kOutputs)),
      intermediates_(op.List<int32_t>(field::op::kIntermediates)) {
  file.Spend(std::ssize(output_tensors_) * int64_t{sizeof(Value)});
}

void NodeContext::ExpectInputs(int least, int most) const {
  const std::vector<const Tensor*> placeholders(input_tensors_.size());
  InferContext(placeholders, {}).ExpectInputs(least, most);
}

int32_t NodeContext::InputTensor(int i) const {
  Require(has_input(i), "input {} is missing", i);
  return input_tensors_[i];
}

ValueId NodeContext::input(int i) { return graph_.Read(InputTensor(i)); }

ValueId NodeContext::output(int i) {
  Require(i < output_count(), "output {} is missing", i);
  return outputs_[i];
}

std::vector<ValueId> NodeContext::inputs() {
  std::vector<ValueId> ids(input_tensors_.size());
  for (int i = 0; i < input_count(); ++i) ids[i] = optional_input(i);
  return ids;
}

std::vector<ValueId> NodeContext::inputs(std::initializer_list<int> positions) {
  std::vector<ValueId> ids;
  for (const int i : positions) ids.push_back(optional_input(i));
  return ids;
}

std::vector<ValueId> NodeContext::outputs() { return outputs_; }

const Value& NodeContext::value(ValueId id) const {
  Require(id != kNoValue, "an input is missing");
  return graph_.value(id);
}

const Value& NodeContext::intermediate(int i) const {
  Require(i < intermediate_count(), "intermediate {} is missing", i);
  return graph_.Declared(intermediates_[i]);
}

bool NodeContext::is_variable(int i) const { return has_input(i) && graph_.IsVariable(input_tensors_[i]); }

ValueId NodeContext::UpdateVariable(int i) {
  Require(is_variable(i), "input {} must be a variable tensor", i);
  input(i);  // The present value takes the tensor's id.
  return updates_.emplace_back(input_tensors_[i], graph_.Write(input_tensors_[i])).second;
}

int NodeContext::graph_index() const { return graph_.index(); }

std::pair<std::string_view, Table> NodeContext::KnownOptions() const {
  const bool second = op_.Get<uint8_t>(field::op::kOptions2Kind) != 0;
  const int kind = op_.Get<uint8_t>(second ? field::op::kOptions2Kind : field::op::kOptionsKind);
  if (kind == 0) return {};
  const OptionsType type = OptionsTypeOf(kind, second);
  const Table table = op_.Child(second ? field::op::kOptions2 : field::op::kOptions);
  // Writers leave out a field that has its default.
  const int unknown = table.FirstSetFrom(type.fields);
  if (unknown >= 0) Unsupported("field {} of its {} is set, and its meaning is not known", unknown, type.name);
  return {type.name, table};
}

Table NodeContext::Options(std::string_view type) const {
  const auto [name, table] = KnownOptions();
  if (name == type) return table;
  Require(table.FirstSetFrom(0) < 0, "it has {}, expected {}", name, type);
  return {};
}

std::span<const std::byte> NodeContext::custom_options() const {
  return file_.Payload(op_, field::op::kCustomOptions, field::op::kCustomOptionsOffset, field::op::kCustomOptionsSize);
}

FlexMap NodeContext::FlexOptions() const {
  const int64_t bytes = std::min<int64_t>(std::ssize(custom_options()), FlexMap::kMaxBytes);
  file_.Spend(bytes + bytes * bytes / 8);
  return FlexMap(custom_options());
}

ValueId NodeContext::AddConstant(Tensor tensor) {
  // Elements that lie in the file cost nothing more.
  if (tensor.owner != file_.owner()) file_.Spend(tensor.bytes());
  return graph_.AddValue({std::move(tensor)});
}

ValueId NodeContext::AddValue(const TensorType& type) {
  file_.Spend(sizeof(Value));
  return graph_.AddValue({{type}});
}

void NodeContext::SetConstantOutput(int i, const Tensor& tensor) {
  Value& result = graph_.value(output(i));
  Require(result.dtype == tensor.dtype, "output {} is declared {}, but the op gives {}", i, result.dtype, tensor.dtype);
  const auto declared = result.quantization;
  if (declared && !declared->per_tensor()) {
    Require(result.shape == tensor.shape, "output {} is declared {}, but the op gives {}", i, result.shape,
            tensor.shape);
  }
  static_cast<Tensor&>(result) = tensor;
  if (declared) result.quantization = declared;
}

void NodeContext::Emit(Op op, std::vector<ValueId> from, std::vector<ValueId> to) {
  graph_.AddNode(std::move(op), std::move(from), std::move(to));
}

ValueId NodeContext::Compute(Op op, std::vector<ValueId> from, const TensorType& type) {
  const ValueId result = AddValue(type);
  Emit(std::move(op), std::move(from), {result});
  return result;
}

int NodeContext::PackedOutputBits() {
  may_pack_ = output_count() == 1;
  return may_pack_ ? graph_.PackedBits(output_tensors_[0]) : 0;
}

void NodeContext::EmitThen(Op op, std::vector<ValueId> from, Activation activation) {
  if (output_count() == 1 && output_value().dtype == DType::kF16) {
    for (ValueId& id : from) {
      if (id != kNoValue && value(id).dtype == DType::kF16) id = Compute(tl::Convert{}, {id}, {DType::kF32});
    }
    from = {Compute(std::move(op), std::move(from), {DType::kF32})};
    op = tl::Convert{};
  }
  if (activation == Activation::kNone) {
    Emit(std::move(op), std::move(from));
    return;
  }
  // A quantised tanh would need a scale for its input, and the file has none.
  const bool tanh = activation == Activation::kTanh && IsFloat(output_value().dtype);
  const Unary after = tanh ? Unary{.kind = Unary::Kind::kTanh} : Unary{.clamp = ClampOf(activation)};
  Emit(after, {Compute(std::move(op), std::move(from), output_value())});
}

void NodeContext::Convert(FunctionRef<void(NodeContext&)> converter) {
  KnownOptions();
  for (const int32_t tensor : output_tensors_) {
    updates_.emplace_back(tensor, outputs_.emplace_back(graph_.Write(tensor)));
  }
  converter(*this);
  for (const auto& [tensor, id] : updates_) {
    if (!may_pack_) graph_.RefuseIfPacked(tensor);
    graph_.Declared(tensor);
    graph_.Commit(tensor, id);
  }
}

}  // namespace tl::tflite
