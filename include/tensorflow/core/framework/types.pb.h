// The element types of tensors.
#ifndef TENSORFLOW_CORE_FRAMEWORK_TYPES_PB_H_
#define TENSORFLOW_CORE_FRAMEWORK_TYPES_PB_H_

#include <string>

// Each type in its two spellings, with its number.
#define TL_DATA_TYPES(X)             \
  X(DT_FLOAT, "float", 1)            \
  X(DT_DOUBLE, "double", 2)          \
  X(DT_INT32, "int32", 3)            \
  X(DT_UINT8, "uint8", 4)            \
  X(DT_INT16, "int16", 5)            \
  X(DT_INT8, "int8", 6)              \
  X(DT_STRING, "string", 7)          \
  X(DT_COMPLEX64, "complex64", 8)    \
  X(DT_INT64, "int64", 9)            \
  X(DT_BOOL, "bool", 10)             \
  X(DT_QINT8, "qint8", 11)           \
  X(DT_QUINT8, "quint8", 12)         \
  X(DT_QINT32, "qint32", 13)         \
  X(DT_BFLOAT16, "bfloat16", 14)     \
  X(DT_QINT16, "qint16", 15)         \
  X(DT_QUINT16, "quint16", 16)       \
  X(DT_UINT16, "uint16", 17)         \
  X(DT_COMPLEX128, "complex128", 18) \
  X(DT_HALF, "half", 19)             \
  X(DT_RESOURCE, "resource", 20)     \
  X(DT_VARIANT, "variant", 21)       \
  X(DT_UINT32, "uint32", 22)         \
  X(DT_UINT64, "uint64", 23)

namespace tensorflow {

#define TL_ENUMERATORS(NAME, name, number) , NAME = number, NAME##_REF = number + 100
enum DataType : int { DT_INVALID = 0 TL_DATA_TYPES(TL_ENUMERATORS) };
#undef TL_ENUMERATORS

inline std::string DataType_Name(DataType type) {
#define TL_NAME(NAME, name, number) \
  if (type % 100 == number) return type == number ? #NAME : #NAME "_REF";
  TL_DATA_TYPES(TL_NAME)
#undef TL_NAME
  return type == DT_INVALID ? "DT_INVALID" : "";
}

}  // namespace tensorflow

#endif
