// Inspecting an operation of a graph.
#include <algorithm>

#include "api/tensorflow/graph.h"
#include "import/proto/wire.h"

namespace tl::tf_api {
namespace {

using Kind = tf::Attr::Kind;

const TF_Operation& Of(const TF_Operation* operation) { return NotNull(operation, "operation"); }

const tf::Attr& AttrOf(const TF_Operation* operation, const char* name) {
  const tf::NodeDef& node = Of(operation).node;
  const tf::Attr* attr = node.attr(&NotNull(name, "name"));
  if (attr == nullptr) Invalid("the operation \"{}\" has no attribute \"{}\"", node.name, name);
  return *attr;
}

const std::string& AttrName(const TF_Operation* operation, int index) {
  const tf::Attrs& attrs = Of(operation).node.attrs;
  if (index < 0 || index >= std::ssize(attrs))
    throw Refusal(TF_OUT_OF_RANGE, fmt::format("there is no attribute {}", index));
  return std::next(attrs.begin(), index)->first;
}

std::vector<TF_Input> ConsumersOf(TF_Output output) {
  const Locked lock(Of(output.oper).graph);
  std::vector<TF_Input> consumers;
  for (const TF_Input consumer : output.oper->consumers) {
    if (consumer.oper->inputs[consumer.index].index == output.index) consumers.push_back(consumer);
  }
  return consumers;
}

std::vector<TF_Operation*> ControlOutputsOf(const TF_Operation* operation) {
  const Locked lock(Of(operation).graph);
  return operation->control_outputs;
}

// Gives how many there are, though fewer may fit.
template <class T>
int ListOut(const std::vector<T>& list, T* to, int capacity) {
  CopyOut(list, to, capacity);
  return static_cast<int>(list.size());
}

TF_AttrMetadata ListMetadata(const tf::Attr& attr) {
  const auto of = [](TF_AttrType type, size_t count, int64_t total = -1) {
    return TF_AttrMetadata{1, static_cast<int64_t>(count), type, total};
  };
  int64_t total = 0;
  if (const std::vector<std::string> texts = attr.Strings(); !texts.empty()) {
    for (const std::string& text : texts) total += std::ssize(text);
    return of(TF_ATTR_STRING, texts.size(), total);
  }
  if (const std::vector<tf::PartialShape> shapes = attr.Shapes(); !shapes.empty()) {
    for (const tf::PartialShape& shape : shapes) total += shape ? std::ssize(*shape) : 0;
    return of(TF_ATTR_SHAPE, shapes.size(), total);
  }
  if (const size_t count = attr.Floats().size()) return of(TF_ATTR_FLOAT, count);
  if (const size_t count = attr.Bools().size()) return of(TF_ATTR_BOOL, count);
  if (const size_t count = attr.Types().size()) return of(TF_ATTR_TYPE, count);
  if (const size_t count = attr.Tensors().size()) return of(TF_ATTR_TENSOR, count);
  if (const size_t count = attr.Functions().size()) return of(TF_ATTR_FUNC, count);
  return of(TF_ATTR_INT, attr.Ints().size());
}

TF_AttrMetadata MetadataOf(const tf::Attr& attr) {
  const Kind kind = attr.kind();
  if (kind == Kind::kList || kind == Kind::kNone) return ListMetadata(attr);
  // Both enums have the kinds in the same order.
  TF_AttrMetadata metadata{0, -1, static_cast<TF_AttrType>(static_cast<int>(kind) - static_cast<int>(Kind::kString)),
                           -1};
  if (kind == Kind::kString) metadata.total_size = std::ssize(attr.String());
  if (kind == Kind::kShape && attr.Shape()) metadata.total_size = std::ssize(*attr.Shape());
  return metadata;
}

// The TensorProtos of an attribute, or of its list.
std::vector<std::string_view> TensorProtos(std::string_view message) {
  return proto::TextFields(message, static_cast<uint32_t>(Kind::kTensor));
}

TF_Tensor* NewTensor(const Tensor& tensor, std::string_view tensor_proto) {
  return new TF_Tensor(CopyOf(tensor, tf::DataTypeOf(proto::IntegerField(tensor_proto, 1))));
}

}  // namespace
}  // namespace tl::tf_api

using namespace tl;
using namespace tl::tf_api;

const char* TF_OperationName(TF_Operation* operation) {
  return operation != nullptr ? operation->node.name.c_str() : "";
}
const char* TF_OperationOpType(TF_Operation* operation) {
  return operation != nullptr ? operation->node.op.c_str() : "";
}
const char* TF_OperationDevice(TF_Operation* operation) {
  return operation != nullptr ? operation->node.device.c_str() : "";
}

void TF_OperationToNodeDef(TF_Operation* operation, TF_Buffer* node_def, TF_Status* status) {
  Guard(status, [&] { Fill(node_def, SerializeNode(Of(operation).node)); });
}

// ---- Inputs and outputs ----

int TF_OperationNumInputs(TF_Operation* operation) {
  return operation != nullptr ? static_cast<int>(operation->inputs.size()) : 0;
}

TF_Output TF_OperationInput(TF_Input input) {
  const bool exists = input.index >= 0 && input.index < TF_OperationNumInputs(input.oper);
  return exists ? input.oper->inputs[input.index] : TF_Output{nullptr, -1};
}

TF_DataType TF_OperationInputType(TF_Input input) { return TF_OperationOutputType(TF_OperationInput(input)); }

int TF_OperationInputListLength(TF_Operation* operation, const char* name, TF_Status* status) {
  return Answer(
      status, [&] { return ListLength(Of(operation).node, &tf::OpDef::inputs, name); }, -1);
}

void TF_OperationAllInputs(TF_Operation* operation, TF_Output* inputs, int capacity) {
  Guard(nullptr, [&] { CopyOut(Of(operation).inputs, inputs, capacity); });
}

int TF_OperationNumControlInputs(TF_Operation* operation) {
  return TF_OperationGetControlInputs(operation, nullptr, 0);
}

int TF_OperationGetControlInputs(TF_Operation* operation, TF_Operation** inputs, int capacity) {
  return Answer(nullptr, [&] { return ListOut(Of(operation).control_inputs, inputs, capacity); });
}

int TF_OperationNumOutputs(TF_Operation* operation) {
  return Answer(nullptr, [&] {
    const Locked lock(Of(operation).graph);
    return operation->output_count;
  });
}

TF_DataType TF_OperationOutputType(TF_Output output) {
  return output.oper != nullptr ? ToC(output.oper->OutputType(output.index)) : TF_DataType{};
}

int TF_OperationOutputListLength(TF_Operation* operation, const char* name, TF_Status* status) {
  return Answer(
      status, [&] { return ListLength(Of(operation).node, &tf::OpDef::outputs, name); }, -1);
}

int TF_OperationOutputNumConsumers(TF_Output output) { return TF_OperationOutputConsumers(output, nullptr, 0); }

int TF_OperationOutputConsumers(TF_Output output, TF_Input* consumers, int capacity) {
  return Answer(nullptr, [&] { return ListOut(ConsumersOf(output), consumers, capacity); });
}

int TF_OperationNumControlOutputs(TF_Operation* operation) {
  return TF_OperationGetControlOutputs(operation, nullptr, 0);
}

int TF_OperationGetControlOutputs(TF_Operation* operation, TF_Operation** outputs, int capacity) {
  return Answer(nullptr, [&] { return ListOut(ControlOutputsOf(operation), outputs, capacity); });
}

// ---- Attributes ----

int TF_OperationGetNumAttrs(TF_Operation* operation) {
  return operation != nullptr ? static_cast<int>(operation->node.attrs.size()) : 0;
}

int TF_OperationGetAttrNameLength(TF_Operation* operation, int index) {
  return Answer(
      nullptr, [&] { return static_cast<int>(AttrName(operation, index).size()); }, -1);
}

void TF_OperationGetAttrName(TF_Operation* operation, int index, char* name, TF_Status* status) {
  Guard(status, [&] { std::ranges::copy(AttrName(operation, index), &NotNull(name, "name")); });
}

TF_AttrMetadata TF_OperationGetAttrMetadata(TF_Operation* operation, const char* name, TF_Status* status) {
  return Answer(status, [&] { return MetadataOf(AttrOf(operation, name)); });
}

void TF_OperationGetAttrString(TF_Operation* operation, const char* name, void* value, size_t capacity,
                               TF_Status* status) {
  Guard(status, [&] {
    const std::string_view text = AttrOf(operation, name).String();
    text.copy(static_cast<char*>(value), BytesAt(value, capacity).size());
  });
}

void TF_OperationGetAttrStringList(TF_Operation* operation, const char* name, void** values, size_t* lengths,
                                   int capacity, void* storage, size_t storage_size, TF_Status* status) {
  Guard(status, [&] {
    const std::vector<std::string> texts = AttrOf(operation, name).Strings();
    CheckArray(values, capacity, "values");
    CheckArray(lengths, capacity, "lengths");
    std::span room(static_cast<char*>(storage), BytesAt(storage, storage_size).size());
    for (int i = 0; i < capacity && i < std::ssize(texts); ++i) {
      Require(texts[i].size() <= room.size(), "the strings do not fit in {} bytes", storage_size);
      values[i] = room.data();
      lengths[i] = texts[i].copy(room.data(), room.size());
      room = room.subspan(lengths[i]);
    }
  });
}

void TF_OperationGetAttrInt(TF_Operation* operation, const char* name, int64_t* value, TF_Status* status) {
  Guard(status, [&] { NotNull(value, "value") = AttrOf(operation, name).Int(); });
}

void TF_OperationGetAttrIntList(TF_Operation* operation, const char* name, int64_t* values, int capacity,
                                TF_Status* status) {
  Guard(status, [&] { CopyOut(AttrOf(operation, name).Ints(), values, capacity); });
}

void TF_OperationGetAttrFloat(TF_Operation* operation, const char* name, float* value, TF_Status* status) {
  Guard(status, [&] { NotNull(value, "value") = AttrOf(operation, name).Float(); });
}

void TF_OperationGetAttrFloatList(TF_Operation* operation, const char* name, float* values, int capacity,
                                  TF_Status* status) {
  Guard(status, [&] { CopyOut(AttrOf(operation, name).Floats(), values, capacity); });
}

void TF_OperationGetAttrBool(TF_Operation* operation, const char* name, unsigned char* value, TF_Status* status) {
  Guard(status, [&] { NotNull(value, "value") = AttrOf(operation, name).Bool(); });
}

void TF_OperationGetAttrBoolList(TF_Operation* operation, const char* name, unsigned char* values, int capacity,
                                 TF_Status* status) {
  Guard(status, [&] { CopyOut(AttrOf(operation, name).Bools(), values, capacity); });
}

void TF_OperationGetAttrType(TF_Operation* operation, const char* name, TF_DataType* value, TF_Status* status) {
  Guard(status, [&] { NotNull(value, "value") = ToC(AttrOf(operation, name).Type()); });
}

void TF_OperationGetAttrTypeList(TF_Operation* operation, const char* name, TF_DataType* values, int capacity,
                                 TF_Status* status) {
  Guard(status, [&] {
    std::vector<TF_DataType> types;
    for (const tf::DataType type : AttrOf(operation, name).Types()) types.push_back(ToC(type));
    CopyOut(types, values, capacity);
  });
}

void TF_OperationGetAttrShape(TF_Operation* operation, const char* name, int64_t* dims, int capacity,
                              TF_Status* status) {
  Guard(status, [&] {
    if (const tf::PartialShape shape = AttrOf(operation, name).Shape()) CopyOut(*shape, dims, capacity);
  });
}

void TF_OperationGetAttrShapeList(TF_Operation* operation, const char* name, int64_t** dims, int* num_dims,
                                  int capacity, int64_t* storage, int storage_size, TF_Status* status) {
  Guard(status, [&] {
    const std::vector<tf::PartialShape> shapes = AttrOf(operation, name).Shapes();
    CheckArray(dims, capacity, "dims");
    CheckArray(num_dims, capacity, "num_dims");
    std::span<int64_t> room = ArrayOf(storage, storage_size, "storage");
    for (int i = 0; i < capacity && i < std::ssize(shapes); ++i) {
      dims[i] = room.data();
      num_dims[i] = shapes[i] ? static_cast<int>(shapes[i]->size()) : -1;
      if (!shapes[i]) continue;
      Require(shapes[i]->size() <= room.size(), "the shapes do not fit in {} numbers", storage_size);
      room = room.subspan(CopyOut(*shapes[i], room.data(), num_dims[i]));
    }
  });
}

void TF_OperationGetAttrTensorShapeProto(TF_Operation* operation, const char* name, TF_Buffer* value,
                                         TF_Status* status) {
  Guard(status, [&] { Fill(value, tf::SerializeShape(AttrOf(operation, name).Shape())); });
}

void TF_OperationGetAttrValueProto(TF_Operation* operation, const char* name, TF_Buffer* value, TF_Status* status) {
  Guard(status, [&] { Fill(value, proto::View(AttrOf(operation, name).bytes())); });
}

void TF_OperationGetAttrTensorShapeProtoList(TF_Operation* operation, const char* name, TF_Buffer** values,
                                             int capacity, TF_Status* status) {
  Guard(status, [&] {
    const std::vector<tf::PartialShape> shapes = AttrOf(operation, name).Shapes();
    CheckArray(values, capacity, "values");
    for (int i = 0; i < capacity && i < std::ssize(shapes); ++i) values[i] = NewBuffer(tf::SerializeShape(shapes[i]));
  });
}

void TF_OperationGetAttrTensor(TF_Operation* operation, const char* name, TF_Tensor** value, TF_Status* status) {
  Guard(status, [&] {
    NotNull(value, "value") = nullptr;
    const tf::Attr& attr = AttrOf(operation, name);
    const Tensor tensor = attr.Tensor();
    *value = NewTensor(tensor, TensorProtos(proto::View(attr.bytes())).back());
  });
}

void TF_OperationGetAttrTensorList(TF_Operation* operation, const char* name, TF_Tensor** values, int capacity,
                                   TF_Status* status) {
  Guard(status, [&] {
    const tf::Attr& attr = AttrOf(operation, name);
    const std::vector<Tensor> tensors = attr.Tensors();
    const std::vector<std::string_view> protos = TensorProtos(proto::TextField(proto::View(attr.bytes()), 1));
    CheckArray(values, capacity, "values");
    for (int i = 0; i < capacity && i < std::ssize(tensors); ++i) values[i] = NewTensor(tensors[i], protos[i]);
  });
}
