#include "api/tensorflow/draft.h"

#include <algorithm>
#include <protozero/pbf_writer.hpp>

#include "base/near_names.h"
#include "import/proto/wire.h"

namespace tl::tf_api {
namespace {

using Kind = tf::Attr::Kind;

constexpr uint32_t kListOfFunctions = 9;

// An AttrValue and its list give a kind the same number, so these serve both.
std::string Field(Kind kind, std::string_view text) { return TextField(static_cast<uint32_t>(kind), text); }

std::string Field(Kind kind, int64_t number) { return NumberField(static_cast<uint32_t>(kind), number); }

std::string FloatField(float number) {
  std::string field;
  protozero::pbf_writer(field).add_float(static_cast<uint32_t>(Kind::kFloat), number);
  return field;
}

std::string TypeField(tf::DataType type) { return Field(Kind::kType, static_cast<int64_t>(type)); }

std::string ShapeField(const int64_t* dims, int rank) {
  return Field(Kind::kShape, tf::SerializeShape(PartialShapeOf(dims, rank)));
}

std::string ShapeProtoField(const void* proto, size_t length) {
  return Field(Kind::kShape, tf::SerializeShape(tf::ParseShape(BytesAt(proto, length))));
}

std::string TensorField(const TF_Tensor* value) {
  const TF_Tensor& tensor = NotNull(value, "value");
  return Field(Kind::kTensor, tf::SerializeTensor(ViewOf(tensor), tensor.type));
}

std::string ListField(const void* values, int64_t count, FunctionRef<std::string(size_t)> element) {
  CheckArray(values, count, "values");
  std::string list;
  for (int64_t i = 0; i < count; ++i) list += element(static_cast<size_t>(i));
  return Field(Kind::kList, list);
}

tf::Attr AttrFromField(std::string field) { return tf::Attr(proto::Own(std::move(field))); }

void SetAttr(TF_OperationDescription* description, const char* name, FunctionRef<std::string()> field) {
  NotNull(description, "description").node.attrs[&NotNull(name, "name")] = AttrFromField(field());
}

void SetAttr(TF_OperationDescription* description, const char* name, TF_Status* status,
             FunctionRef<std::string()> field) {
  Guard(status, [&] { SetAttr(description, name, field); });
}

// For the calls that have no status.
void Note(TF_OperationDescription* description, const char* name, FunctionRef<std::string()> field) {
  if (description != nullptr) description->Try([&] { SetAttr(description, name, field); });
}

void NoteList(TF_OperationDescription* description, const char* name, const void* values, int count,
              FunctionRef<std::string(size_t)> element) {
  Note(description, name, [&] { return ListField(values, count, element); });
}

std::string ShapeListField(const int64_t* const* dims, const int* num_dims, int count) {
  return ListField(num_dims, count,
                   [&](size_t i) { return ShapeField(dims != nullptr ? dims[i] : nullptr, num_dims[i]); });
}

std::string SerializeCall(const TFE_Op* function) {
  const tf::NodeDef& node = NotNull(function, "value").node;
  return TextField(1, node.op) + AttrFields(2, node.attrs);
}

}  // namespace

void Draft::Try(FunctionRef<void()> step) noexcept {
  try {
    step();
  } catch (...) {
    if (!fault_) fault_ = std::current_exception();
  }
}

void Draft::AddArgument(std::span<const tf::DataType> types) {
  input_types_.insert(input_types_.end(), types.begin(), types.end());
  argument_sizes_.push_back(types.size());
}

// The tensors of a list may also have been added one by one.
size_t Draft::CountFor(const tf::OpDef& op, size_t argument) const {
  const tf::Argument& input = op.inputs[argument];
  if (input.count_attr.empty() && !input.is_type_list) return 1;
  if (argument_sizes_.size() == op.inputs.size()) return argument_sizes_[argument];
  if (const tf::Attr* given = node.attr(input.is_type_list ? input.type_attr : input.count_attr)) {
    return input.is_type_list ? given->Types().size() : static_cast<size_t>(given->Int());
  }
  return input_types_.size() - std::min(input_types_.size(), op.inputs.size() - 1);
}

void Draft::InferAttributes(const tf::OpDef& op) {
  const auto infer = [&](std::string_view name, FunctionRef<std::string()> field) {
    if (!name.empty() && node.attr(name) == nullptr) node.attrs.emplace(name, AttrFromField(field()));
  };
  for (const tf::Argument& input : op.inputs) {
    if (inputs_decide_types && !input.is_type_list && input.count_attr.empty())
      node.attrs.erase(std::string(input.type_attr));
  }
  std::span<const tf::DataType> rest = input_types_;
  for (size_t i = 0; i < op.inputs.size(); ++i) {
    const tf::Argument& input = op.inputs[i];
    const size_t count = CountFor(op, i);
    Require(count <= rest.size(), "the input \"{}\" is missing", input.name);
    infer(input.count_attr, [&] { return Field(Kind::kInt, static_cast<int64_t>(count)); });
    if (input.is_type_list) {
      infer(input.type_attr,
            [&] { return ListField(rest.data(), count, [&](size_t k) { return TypeField(rest[k]); }); });
    } else if (count > 0) {
      infer(input.type_attr, [&] { return TypeField(rest[0]); });
    }
    const std::vector<tf::DataType> expected = input.TypesIn(node);
    Require(expected.size() == count, "the input \"{}\" has {} tensors, expected {}", input.name, count,
            expected.size());
    for (size_t k = 0; k < count; ++k) {
      if (rest[k] == expected[k] || rest[k] == tf::DataType::kInvalid) continue;
      Invalid("the input \"{}\" is {}, expected {}", input.name, NameOf(rest[k]), NameOf(expected[k]));
    }
    rest = rest.subspan(count);
  }
  Require(rest.empty(), "it has {} inputs, expected {}", input_types_.size(), input_types_.size() - rest.size());
  for (const tf::Argument& output : op.outputs) {
    if (!output.TypesIn(node).empty()) infer(output.type_attr, [&] { return TypeField(output.type); });
  }
}

void Draft::CheckFault() const {
  if (fault_) std::rethrow_exception(fault_);
}

std::string Draft::Arguments() const {
  std::string key;
  auto type = input_types_.begin();
  for (const size_t size : argument_sizes_) {
    key += '\xff';
    for (size_t i = 0; i < size; ++i) key += static_cast<char>(*type++);
  }
  return key;
}

void Draft::Complete() {
  CheckFault();
  if (const tf::OpDef* op = tf::FindOp(node.op)) InferAttributes(*op);
}

tf::Attr TypeAttr(tf::DataType type) { return AttrFromField(TypeField(type)); }
tf::Attr StringAttr(std::string_view text) { return AttrFromField(Field(Kind::kString, text)); }

tf::Attr StringListAttr(const std::vector<std::string>& texts) {
  return AttrFromField(
      ListField(texts.data(), std::ssize(texts), [&](size_t i) { return Field(Kind::kString, texts[i]); }));
}

std::string TextField(uint32_t number, std::string_view text) {
  std::string field;
  protozero::pbf_writer(field).add_bytes(number, text.empty() ? "" : text.data(), text.size());
  return field;
}

std::string NumberField(uint32_t number, int64_t value) {
  std::string field;
  protozero::pbf_writer(field).add_int64(number, value);
  return field;
}

std::string AttrFields(uint32_t number, const tf::Attrs& attrs) {
  std::string fields;
  for (const auto& [name, attr] : attrs) {
    fields += TextField(number, TextField(1, name) + TextField(2, proto::View(attr.bytes())));
  }
  return fields;
}

std::string SerializeNode(const tf::NodeDef& node) {
  std::string message = TextField(1, node.name) + TextField(2, node.op);
  for (const std::string& input : node.inputs) message += TextField(3, input);
  if (!node.device.empty()) message += TextField(4, node.device);
  return message + AttrFields(5, node.attrs);
}

int ListLength(const tf::NodeDef& node, std::vector<tf::Argument> tf::OpDef::*arguments, const char* name) {
  for (const tf::Argument& argument : OpNamed(node.op).*arguments) {
    if (argument.name == &NotNull(name, "name")) return static_cast<int>(argument.TypesIn(node).size());
  }
  Invalid("{} has no {} \"{}\"", node.op, arguments == &tf::OpDef::inputs ? "input" : "output", TextOf(name));
}

const tf::OpDef& OpNamed(std::string_view name, TF_Code if_unknown) {
  if (const tf::OpDef* op = tf::FindOp(name)) return *op;
  std::vector<std::string_view> names;
  for (const tf::OpDef* op : tf::AllOps()) names.push_back(op->name);
  throw Refusal(if_unknown, fmt::format("there is no op \"{}\"; {}", name, NearNames(name, names)));
}

}  // namespace tl::tf_api

using namespace tl;
using namespace tl::tf_api;

// ---- Attributes of a graph's operation ----

void TF_SetAttrString(TF_OperationDescription* description, const char* name, const void* value, size_t length) {
  Note(description, name, [&] { return Field(Kind::kString, BytesAt(value, length)); });
}

void TF_SetAttrStringList(TF_OperationDescription* description, const char* name, const void* const* values,
                          const size_t* lengths, int count) {
  NoteList(description, name, values, count,
           [&](size_t i) { return Field(Kind::kString, BytesAt(values[i], ArrayOf(lengths, count, "lengths")[i])); });
}

void TF_SetAttrInt(TF_OperationDescription* description, const char* name, int64_t value) {
  Note(description, name, [&] { return Field(Kind::kInt, value); });
}

void TF_SetAttrIntList(TF_OperationDescription* description, const char* name, const int64_t* values, int count) {
  NoteList(description, name, values, count, [&](size_t i) { return Field(Kind::kInt, values[i]); });
}

void TF_SetAttrFloat(TF_OperationDescription* description, const char* name, float value) {
  Note(description, name, [&] { return FloatField(value); });
}

void TF_SetAttrFloatList(TF_OperationDescription* description, const char* name, const float* values, int count) {
  NoteList(description, name, values, count, [&](size_t i) { return FloatField(values[i]); });
}

void TF_SetAttrBool(TF_OperationDescription* description, const char* name, unsigned char value) {
  Note(description, name, [&] { return Field(Kind::kBool, value != 0); });
}

void TF_SetAttrBoolList(TF_OperationDescription* description, const char* name, const unsigned char* values,
                        int count) {
  NoteList(description, name, values, count, [&](size_t i) { return Field(Kind::kBool, values[i] != 0); });
}

void TF_SetAttrType(TF_OperationDescription* description, const char* name, TF_DataType value) {
  Note(description, name, [&] { return TypeField(TypeOf(value)); });
}

void TF_SetAttrTypeList(TF_OperationDescription* description, const char* name, const TF_DataType* values, int count) {
  NoteList(description, name, values, count, [&](size_t i) { return TypeField(TypeOf(values[i])); });
}

void TF_SetAttrPlaceholder(TF_OperationDescription* description, const char* name, const char* placeholder) {
  Note(description, name, [&] { return Field(Kind::kPlaceholder, &NotNull(placeholder, "placeholder")); });
}

void TF_SetAttrFuncName(TF_OperationDescription* description, const char* name, const char* value, size_t length) {
  Note(description, name, [&] { return Field(Kind::kFunction, TextField(1, BytesAt(value, length))); });
}

void TF_SetAttrShape(TF_OperationDescription* description, const char* name, const int64_t* dims, int num_dims) {
  Note(description, name, [&] { return ShapeField(dims, num_dims); });
}

void TF_SetAttrShapeList(TF_OperationDescription* description, const char* name, const int64_t* const* dims,
                         const int* num_dims, int count) {
  Note(description, name, [&] { return ShapeListField(dims, num_dims, count); });
}

void TF_SetAttrTensorShapeProto(TF_OperationDescription* description, const char* name, const void* proto,
                                size_t length, TF_Status* status) {
  SetAttr(description, name, status, [&] { return ShapeProtoField(proto, length); });
}

void TF_SetAttrTensorShapeProtoList(TF_OperationDescription* description, const char* name, const void* const* protos,
                                    const size_t* lengths, int count, TF_Status* status) {
  SetAttr(description, name, status, [&] {
    CheckArray(lengths, count, "lengths");
    return ListField(protos, count, [&](size_t i) { return ShapeProtoField(protos[i], lengths[i]); });
  });
}

void TF_SetAttrTensor(TF_OperationDescription* description, const char* name, TF_Tensor* value, TF_Status* status) {
  SetAttr(description, name, status, [&] { return TensorField(value); });
}

void TF_SetAttrTensorList(TF_OperationDescription* description, const char* name, TF_Tensor* const* values, int count,
                          TF_Status* status) {
  SetAttr(description, name, status,
          [&] { return ListField(values, count, [&](size_t i) { return TensorField(values[i]); }); });
}

void TF_SetAttrValueProto(TF_OperationDescription* description, const char* name, const void* proto, size_t length,
                          TF_Status* status) {
  SetAttr(description, name, status, [&] { return std::string(CheckMessage(BytesAt(proto, length), "AttrValue")); });
}

// ---- Attributes of an eager op ----

void TFE_OpSetAttrString(TFE_Op* op, const char* name, const void* value, size_t length) {
  TF_SetAttrString(op, name, value, length);
}

void TFE_OpSetAttrStringList(TFE_Op* op, const char* name, const void* const* values, const size_t* lengths,
                             int count) {
  TF_SetAttrStringList(op, name, values, lengths, count);
}

void TFE_OpSetAttrInt(TFE_Op* op, const char* name, int64_t value) { TF_SetAttrInt(op, name, value); }
void TFE_OpSetAttrFloat(TFE_Op* op, const char* name, float value) { TF_SetAttrFloat(op, name, value); }
void TFE_OpSetAttrBool(TFE_Op* op, const char* name, unsigned char value) { TF_SetAttrBool(op, name, value); }
void TFE_OpSetAttrType(TFE_Op* op, const char* name, TF_DataType value) { TF_SetAttrType(op, name, value); }

void TFE_OpSetAttrIntList(TFE_Op* op, const char* name, const int64_t* values, int count) {
  TF_SetAttrIntList(op, name, values, count);
}

void TFE_OpSetAttrFloatList(TFE_Op* op, const char* name, const float* values, int count) {
  TF_SetAttrFloatList(op, name, values, count);
}

void TFE_OpSetAttrBoolList(TFE_Op* op, const char* name, const unsigned char* values, int count) {
  TF_SetAttrBoolList(op, name, values, count);
}

void TFE_OpSetAttrTypeList(TFE_Op* op, const char* name, const TF_DataType* values, int count) {
  TF_SetAttrTypeList(op, name, values, count);
}

void TFE_OpSetAttrShape(TFE_Op* op, const char* name, const int64_t* dims, int num_dims, TF_Status* status) {
  SetAttr(op, name, status, [&] { return ShapeField(dims, num_dims); });
}

void TFE_OpSetAttrShapeList(TFE_Op* op, const char* name, const int64_t** dims, const int* num_dims, int count,
                            TF_Status* status) {
  SetAttr(op, name, status, [&] { return ShapeListField(dims, num_dims, count); });
}

void TFE_OpSetAttrTensor(TFE_Op* op, const char* name, TF_Tensor* value, TF_Status* status) {
  TF_SetAttrTensor(op, name, value, status);
}

void TFE_OpSetAttrFunctionName(TFE_Op* op, const char* name, const char* value, size_t length) {
  TF_SetAttrFuncName(op, name, value, length);
}

void TFE_OpSetAttrFunction(TFE_Op* op, const char* name, const TFE_Op* value) {
  Note(op, name, [&] { return Field(Kind::kFunction, SerializeCall(value)); });
}

void TFE_OpSetAttrFunctionList(TFE_Op* op, const char* name, const TFE_Op** values, int count) {
  NoteList(op, name, values, count, [&](size_t i) { return TextField(kListOfFunctions, SerializeCall(values[i])); });
}
