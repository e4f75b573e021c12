// TensorFlow's element types, shapes and tensors, and their protocol buffers.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/file.h"
#include "graph/graph.h"

namespace tl::tf {

// The numbers are those of types.proto and of TF_DataType. A file may hold any other number too.
enum class DataType : int32_t {
  kInvalid = 0,
  kFloat = 1,
  kDouble = 2,
  kInt32 = 3,
  kUint8 = 4,
  kInt16 = 5,
  kInt8 = 6,
  kString = 7,
  kComplex64 = 8,
  kInt64 = 9,
  kBool = 10,
  kQint8 = 11,
  kQuint8 = 12,
  kQint32 = 13,
  kBfloat16 = 14,
  kQint16 = 15,
  kQuint16 = 16,
  kUint16 = 17,
  kComplex128 = 18,
  kHalf = 19,
  kResource = 20,
  kVariant = 21,
  kUint32 = 22,
  kUint64 = 23,
};

DataType DataTypeOf(int64_t number);  // A reference type gives the type that it refers to.
DataType DataTypeOf(DType dtype);
DataType DataTypeNamed(std::string_view name);  // As op definitions spell it: "float", "quint8". Or else kInvalid.
std::string NameOf(DataType type);

// A quantised type gives the integers that it stores, and a variant gives kResource. An unknown one is Unsupported.
DType DTypeOf(DataType type);

// Without a value, even the rank is unknown. An unknown size is -1.
using PartialShape = std::optional<std::vector<int64_t>>;

PartialShape ParseShape(std::string_view tensor_shape_proto);
std::string SerializeShape(const PartialShape& shape);
std::string ToString(const PartialShape& shape);

// An input or output of a graph. Its shape has 1 for each unknown size.
Value Declared(std::string name, DataType type, const PartialShape& shape);

// The results share the bytes that they are given, where those are aligned.
Tensor TensorOfBytes(const TensorType& type, const Bytes& content);
Tensor ParseTensor(const Bytes& tensor_proto);
std::string SerializeTensor(const Tensor& tensor, DataType type);

// From the lengths of the strings as varints, `gap` other bytes, and then their characters.
Tensor DecodeStrings(const Shape& shape, std::string_view content, size_t gap);

}  // namespace tl::tf
