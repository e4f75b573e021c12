#include "import/tensorflow/types.h"

#include <algorithm>
#include <cstring>
#include <protozero/pbf_writer.hpp>

#include "import/proto/wire.h"

namespace tl::tf {
namespace {

struct TypeFacts {
  DataType type;
  std::string_view name;
  DType dtype;
  uint32_t field;  // Of TensorProto, for elements that are listed one by one.
};

// A plain type comes before those that are stored like it.
constexpr TypeFacts kTypes[] = {
    {DataType::kFloat, "float", DType::kF32, 5},
    {DataType::kDouble, "double", DType::kF64, 6},
    {DataType::kInt32, "int32", DType::kI32, 7},
    {DataType::kUint8, "uint8", DType::kU8, 7},
    {DataType::kInt16, "int16", DType::kI16, 7},
    {DataType::kInt8, "int8", DType::kI8, 7},
    {DataType::kString, "string", DType::kString, 8},
    {DataType::kComplex64, "complex64", DType::kC64, 9},
    {DataType::kInt64, "int64", DType::kI64, 10},
    {DataType::kBool, "bool", DType::kBool, 11},
    {DataType::kBfloat16, "bfloat16", DType::kBF16, 13},
    {DataType::kUint16, "uint16", DType::kU16, 7},
    {DataType::kComplex128, "complex128", DType::kC128, 12},
    {DataType::kHalf, "half", DType::kF16, 13},
    {DataType::kResource, "resource", DType::kResource, 14},
    {DataType::kVariant, "variant", DType::kResource, 15},
    {DataType::kUint32, "uint32", DType::kU32, 16},
    {DataType::kUint64, "uint64", DType::kU64, 17},
    {DataType::kQint8, "qint8", DType::kI8, 7},
    {DataType::kQuint8, "quint8", DType::kU8, 7},
    {DataType::kQint32, "qint32", DType::kI32, 7},
    {DataType::kQint16, "qint16", DType::kI16, 7},
    {DataType::kQuint16, "quint16", DType::kU16, 7},
};

template <class T>
const TypeFacts* FindType(T TypeFacts::*member, T key) {
  const auto* found = std::ranges::find(kTypes, key, member);
  return found != std::end(kTypes) ? found : nullptr;
}

// A list may stop early: its last element then fills the rest, and no element at all means zeros.
void RepeatLast(const Tensor& tensor, int64_t given) {
  const int64_t size = SizeOf(tensor.dtype);
  auto* bytes = tensor.as<std::byte>();
  if (given == 0) std::fill_n(bytes, tensor.bytes(), std::byte{0});
  for (int64_t i = given; given > 0 && i < tensor.count(); ++i)
    CopyBytes(bytes + i * size, bytes + (i - 1) * size, size);
}

// `parts` numbers make one element, and each gives its low bytes.
template <class T>
Tensor FromList(const TensorType& type, const std::vector<T>& list, int64_t parts = 1) {
  Require(std::ssize(list) % parts == 0, "a tensor has half a complex number");
  Tensor tensor = Tensor::Allocate(type);
  const int64_t given = std::min<int64_t>(std::ssize(list) / parts, type.count());
  const int64_t size = SizeOf(type.dtype) / parts;
  for (int64_t i = 0; i < given * parts; ++i) CopyBytes(tensor.as<std::byte>() + i * size, &list[i], size);
  RepeatLast(tensor, given);
  return tensor;
}

Tensor FromStrings(const TensorType& type, const std::vector<std::string_view>& list, const Bytes& message) {
  Tensor tensor = Tensor::Allocate(type);
  const int64_t given = std::min<int64_t>(std::ssize(list), type.count());
  for (int64_t i = 0; i < given; ++i) tensor.as<StringRef>()[i] = {list[i].data(), list[i].size()};
  RepeatLast(tensor, given);
  tensor.owner = std::make_shared<std::pair<std::shared_ptr<void>, Bytes>>(tensor.owner, message);
  return tensor;
}

}  // namespace

DataType DataTypeOf(int64_t number) {
  constexpr int64_t kReference = 100;
  Require(number >= 0 && number < 2 * kReference, "{} is not a type", number);
  return static_cast<DataType>(number % kReference);
}

DataType DataTypeOf(DType dtype) { return FindType(&TypeFacts::dtype, dtype)->type; }

DataType DataTypeNamed(std::string_view name) {
  const TypeFacts* facts = FindType(&TypeFacts::name, name);
  return facts != nullptr ? facts->type : DataType::kInvalid;
}

std::string NameOf(DataType type) {
  const TypeFacts* facts = FindType(&TypeFacts::type, type);
  return facts != nullptr ? std::string(facts->name) : fmt::format("type {}", static_cast<int>(type));
}

DType DTypeOf(DataType type) {
  const TypeFacts* facts = FindType(&TypeFacts::type, type);
  if (facts == nullptr) Unsupported("tensors of {} are not implemented", NameOf(type));
  return facts->dtype;
}

PartialShape ParseShape(std::string_view tensor_shape_proto) {
  if (proto::IntegerField(tensor_shape_proto, 3) != 0) return std::nullopt;
  std::vector<int64_t> dims;
  for (const std::string_view dim : proto::TextFields(tensor_shape_proto, 2)) {
    dims.push_back(proto::IntegerField(dim, 1));
    Require(dims.back() >= -1, "a shape has the size {}", dims.back());
  }
  return dims;
}

std::string SerializeShape(const PartialShape& shape) {
  std::string message;
  protozero::pbf_writer writer(message);
  if (!shape) {
    writer.add_bool(3, true);
    return message;
  }
  for (const int64_t size : *shape) {
    std::string dim;
    if (size != 0) protozero::pbf_writer(dim).add_int64(1, size);
    writer.add_message(2, dim);
  }
  return message;
}

std::string ToString(const PartialShape& shape) {
  if (!shape) return "any shape";
  std::string text;
  for (const int64_t size : *shape) text += (text.empty() ? "" : ", ") + (size < 0 ? "?" : std::to_string(size));
  return '[' + text + ']';
}

Value Declared(std::string name, DataType type, const PartialShape& shape) {
  Value value{{{DTypeOf(type)}}, std::move(name)};
  value.any_rank = !shape;
  if (!shape) return value;
  value.shape = *(value.signature = Shape(*shape));
  for (int axis = 0; axis < value.rank(); ++axis) {
    if (value.shape[axis] < 0) value.shape[axis] = 1;
  }
  value.shape.CheckSize();
  return value;
}

Tensor TensorOfBytes(const TensorType& type, const Bytes& content) {
  type.shape.CheckSize();
  Require(std::ssize(content.view) == type.bytes(), "a tensor is {} and has {} bytes, expected {}", type.ToString(),
          content.view.size(), type.bytes());
  const Tensor view{type, const_cast<std::byte*>(content.view.data()), content.owner};
  const bool aligned = reinterpret_cast<uintptr_t>(view.data) % std::min<int64_t>(SizeOf(type.dtype), 8) == 0;
  return aligned && view.owner && type.count() > 0 ? view : view.Clone();
}

Tensor ParseTensor(const Bytes& tensor_proto) {
  const std::string_view message = proto::View(tensor_proto);
  const DataType data_type = DataTypeOf(proto::IntegerField(message, 1));
  const PartialShape shape = ParseShape(proto::TextField(message, 2));
  if (!shape) Invalid("a constant has no shape");
  const TensorType type{DTypeOf(data_type), Shape(*shape)};
  type.shape.CheckSize();
  if (type.dtype == DType::kResource) Unsupported("a constant of type {} is not implemented", NameOf(data_type));
  const std::string_view content = proto::TextField(message, 4);
  if (!content.empty()) {
    if (type.dtype == DType::kString) return DecodeStrings(type.shape, content, /*gap=*/0);
    return TensorOfBytes(type, proto::PartOf(tensor_proto, content));
  }
  const uint32_t field = FindType(&TypeFacts::type, data_type)->field;
  const int64_t parts = IsComplex(type.dtype) ? 2 : 1;
  switch (type.dtype) {
    case DType::kF32:
    case DType::kC64:
      return FromList(type, proto::NumberFields<float>(message, field), parts);
    case DType::kF64:
    case DType::kC128:
      return FromList(type, proto::NumberFields<double>(message, field), parts);
    case DType::kString:
      return FromStrings(type, proto::TextFields(message, field), tensor_proto);
    default:
      return FromList(type, proto::NumberFields<int64_t>(message, field));
  }
}

Tensor DecodeStrings(const Shape& shape, std::string_view content, size_t gap) {
  shape.CheckSize();
  Require(shape.count() <= std::ssize(content), "{} strings cannot fit in {} bytes", shape.count(), content.size());
  std::vector<uint64_t> lengths(static_cast<size_t>(shape.count()));
  for (uint64_t& length : lengths) length = proto::TakeVarint(content);
  proto::TakeBytes(content, gap);
  std::vector<std::string_view> strings;
  strings.reserve(lengths.size());
  for (const uint64_t length : lengths) strings.push_back(proto::TakeBytes(content, length));
  return Tensor::OfStrings(shape, strings);
}

std::string SerializeTensor(const Tensor& tensor, DataType type) {
  std::string message;
  protozero::pbf_writer writer(message);
  writer.add_enum(1, static_cast<int32_t>(type));
  writer.add_message(2, SerializeShape(std::vector(tensor.shape.begin(), tensor.shape.end())));
  if (tensor.dtype == DType::kString) {
    for (int64_t i = 0; i < tensor.count(); ++i) writer.add_bytes(8, std::string(tensor.as<StringRef>()[i].view()));
  } else if (tensor.count() > 0) {
    writer.add_bytes(4, tensor.as<char>(), static_cast<size_t>(tensor.bytes()));
  }
  return message;
}

}  // namespace tl::tf
