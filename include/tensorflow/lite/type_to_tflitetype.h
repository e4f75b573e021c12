// The TfLiteType of a C++ type.
#ifndef TENSORFLOW_LITE_TYPE_TO_TFLITETYPE_H_
#define TENSORFLOW_LITE_TYPE_TO_TFLITETYPE_H_

#include <complex>
#include <string>

#include "tensorflow/lite/c/common.h"

namespace tflite {

template <class T>
struct TfLiteTypeOf {
  enum { value = kTfLiteNoType };
};

#define TFL_TYPE_OF(cpp_type, tflite_type) \
  template <>                              \
  struct TfLiteTypeOf<cpp_type> {          \
    enum { value = tflite_type };          \
  }

TFL_TYPE_OF(float, kTfLiteFloat32);
TFL_TYPE_OF(double, kTfLiteFloat64);
TFL_TYPE_OF(TfLiteFloat16, kTfLiteFloat16);
TFL_TYPE_OF(TfLiteBFloat16, kTfLiteBFloat16);
TFL_TYPE_OF(int8_t, kTfLiteInt8);
TFL_TYPE_OF(uint8_t, kTfLiteUInt8);
TFL_TYPE_OF(int16_t, kTfLiteInt16);
TFL_TYPE_OF(uint16_t, kTfLiteUInt16);
TFL_TYPE_OF(int32_t, kTfLiteInt32);
TFL_TYPE_OF(uint32_t, kTfLiteUInt32);
TFL_TYPE_OF(int64_t, kTfLiteInt64);
TFL_TYPE_OF(uint64_t, kTfLiteUInt64);
TFL_TYPE_OF(bool, kTfLiteBool);
TFL_TYPE_OF(std::complex<float>, kTfLiteComplex64);
TFL_TYPE_OF(std::complex<double>, kTfLiteComplex128);
TFL_TYPE_OF(std::string, kTfLiteString);
#undef TFL_TYPE_OF

template <class T>
struct TfLiteTypeOf<const T> : TfLiteTypeOf<T> {};

template <class T>
#if !defined(_MSC_VER) || _MSC_VER >= 1900
constexpr
#endif
    TfLiteType
    typeToTfLiteType() {
  return static_cast<TfLiteType>(TfLiteTypeOf<T>::value);
}

}  // namespace tflite

#endif
