// Elements for which C++ has no type. They convert to and from float or int, and have no arithmetic of their own.
#ifndef TENSORFLOW_CORE_FRAMEWORK_NUMERIC_TYPES_H_
#define TENSORFLOW_CORE_FRAMEWORK_NUMERIC_TYPES_H_

#include <cmath>
#include <cstring>

#include "tensorflow/core/platform/types.h"

namespace tensorling {
namespace compat {

// A float of 16 bits, of which kFraction follow the point.
template <int kFraction>
class ShortFloat {
 public:
  ShortFloat() : bits_(0) {}
  explicit ShortFloat(double value) {
    const double size = std::fabs(value);
    int exponent = 0;
    std::frexp(size, &exponent);
    exponent = size > 0 ? (std::max)(exponent - 1, 1 - kBias) : 1 - kBias;
    // Rounding up carries into the exponent, and from the largest exponent into infinity.
    const double code = std::nearbyint(std::ldexp(size, kFraction - exponent)) + (exponent + kBias - 1) * kOne;
    const int magnitude = std::isnan(value)  ? kInfinity + kOne / 2
                          : code < kInfinity ? static_cast<int>(code)
                                             : int(kInfinity);
    bits_ = static_cast<uint16_t>(magnitude | (std::signbit(value) ? 0x8000 : 0));
  }

  operator float() const {
    const int magnitude = bits_ & 0x7FFF;
    const int exponent = (std::max)(magnitude >> kFraction, 1);
    const float size = magnitude > kInfinity    ? NAN
                       : magnitude == kInfinity ? INFINITY
                                                : std::ldexp(static_cast<float>(magnitude - (exponent - 1) * kOne),
                                                             exponent - kBias - kFraction);
    return bits_ & 0x8000 ? -size : size;
  }

 private:
  static const int kOne = 1 << kFraction;
  static const int kBias = (1 << (14 - kFraction)) - 1;
  static const int kInfinity = 0x8000 - kOne;
  uint16_t bits_;
};

typedef ShortFloat<10> Half;

template <class Integer>
struct Quantized {
  Quantized() : value(0) {}
  Quantized(Integer stored) : value(stored) {}
  operator int() const { return value; }
  Integer value;
};

}  // namespace compat
}  // namespace tensorling

namespace tensorflow {

typedef ::tensorling::compat::ShortFloat<7> bfloat16;
typedef ::tensorling::compat::Quantized<int8> qint8;
typedef ::tensorling::compat::Quantized<uint8> quint8;
typedef ::tensorling::compat::Quantized<int16> qint16;
typedef ::tensorling::compat::Quantized<uint16> quint16;
typedef ::tensorling::compat::Quantized<int32> qint32;

}  // namespace tensorflow

#endif
