// Which C++ type is which DataType.
#ifndef TENSORFLOW_CORE_FRAMEWORK_TYPES_H_
#define TENSORFLOW_CORE_FRAMEWORK_TYPES_H_

#include <vector>

#include "tensorflow/c/tf_datatype.h"
#include "tensorflow/core/framework/numeric_types.h"
#include "tensorflow/core/framework/tensor_types.h"
#include "tensorflow/core/framework/types.pb.h"
#include "tensorflow/core/lib/gtl/array_slice.h"

// Each type that a tensor can have.
#define TL_ELEMENT_TYPES(X)              \
  X(DT_FLOAT, float)                     \
  X(DT_DOUBLE, double)                   \
  X(DT_INT8, int8)                       \
  X(DT_INT16, int16)                     \
  X(DT_INT32, int32)                     \
  X(DT_INT64, int64)                     \
  X(DT_UINT8, uint8)                     \
  X(DT_UINT16, uint16)                   \
  X(DT_UINT32, uint32)                   \
  X(DT_UINT64, uint64)                   \
  X(DT_BOOL, bool)                       \
  X(DT_STRING, tstring)                  \
  X(DT_COMPLEX64, complex64)             \
  X(DT_COMPLEX128, complex128)           \
  X(DT_HALF, ::tensorling::compat::Half) \
  X(DT_BFLOAT16, bfloat16)               \
  X(DT_QINT8, qint8)                     \
  X(DT_QUINT8, quint8)                   \
  X(DT_QINT16, qint16)                   \
  X(DT_QUINT16, quint16)                 \
  X(DT_QINT32, qint32)

namespace tensorling {
namespace compat {

template <tensorflow::DataType kType>
struct TypeConstant : std::integral_constant<tensorflow::DataType, kType> {
  static TL_CONSTEXPR tensorflow::DataType v() { return kType; }
  static TL_CONSTEXPR tensorflow::DataType ref() { return static_cast<tensorflow::DataType>(kType + 100); }
};

}  // namespace compat
}  // namespace tensorling

namespace tensorflow {

typedef gtl::InlinedVector<DataType, 4> DataTypeVector;
typedef gtl::ArraySlice<DataType> DataTypeSlice;

const char* const DEVICE_CPU = "CPU";
const char* const DEVICE_GPU = "GPU";

// Of long and long long, one is int32 or int64, and the other comes here.
template <class T>
struct DataTypeToEnum
    : ::tensorling::compat::TypeConstant<std::is_signed<T>::value ? (sizeof(T) == 8 ? DT_INT64 : DT_INT32)
                                                                  : (sizeof(T) == 8 ? DT_UINT64 : DT_UINT32)> {
  static_assert(std::is_integral<T>::value && sizeof(T) >= 4, "No tensor has elements of this type");
};

template <DataType kType>
struct EnumToDataType;

#define TL_MATCH(kType, Element)                                                 \
  template <>                                                                    \
  struct DataTypeToEnum<Element> : ::tensorling::compat::TypeConstant<kType> {}; \
  template <>                                                                    \
  struct EnumToDataType<kType> {                                                 \
    typedef Element Type;                                                        \
  };
TL_ELEMENT_TYPES(TL_MATCH)
#undef TL_MATCH

template <class T>
struct DataTypeToEnum<const T> : DataTypeToEnum<T> {};
template <>
struct DataTypeToEnum<string> : DataTypeToEnum<tstring> {};
#ifdef TL_REAL_EIGEN
template <>
struct DataTypeToEnum<Eigen::half> : DataTypeToEnum<::tensorling::compat::Half> {};
#endif

inline bool IsRefType(DataType type) { return type > 100; }
inline DataType BaseType(DataType type) { return static_cast<DataType>(type % 100); }

inline string DataTypeString(DataType type) {
#define TL_NAME(NAME, name, number) \
  if (BaseType(type) == number) return IsRefType(type) ? name "_ref" : name;
  TL_DATA_TYPES(TL_NAME)
#undef TL_NAME
  return type == DT_INVALID ? "INVALID" : "unknown type " + std::to_string(static_cast<int>(type));
}

inline bool DataTypeFromString(StringPiece name, DataType* type) {
  if (name == "float16") name = "half";
  if (name == "float32") name = "float";
  if (name == "float64") name = "double";
#define TL_MATCH(NAME, spelling, number) \
  if (name == spelling) return *type = NAME, true;
  TL_DATA_TYPES(TL_MATCH)
#undef TL_MATCH
  return false;
}

// In bytes, and 0 for strings.
inline int DataTypeSize(DataType type) {
  const bool known = type >= DT_FLOAT && type <= DT_UINT64;
  return known ? static_cast<int>(TF_DataTypeSize(static_cast<TF_DataType>(type))) : 0;
}
inline bool DataTypeCanUseMemcpy(DataType type) { return DataTypeSize(type) != 0; }
inline bool DataTypeIsFloating(DataType type) {
  return type == DT_FLOAT || type == DT_DOUBLE || type == DT_HALF || type == DT_BFLOAT16;
}
inline bool DataTypeIsComplex(DataType type) { return type == DT_COMPLEX64 || type == DT_COMPLEX128; }
inline bool DataTypeIsQuantized(DataType type) { return DataTypeString(type)[0] == 'q'; }
inline bool DataTypeIsInteger(DataType type) {
  return StringPiece(DataTypeString(type)).contains("int") && !DataTypeIsQuantized(type);
}

}  // namespace tensorflow

#endif
