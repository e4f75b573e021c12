// The names of numbers and strings.
#ifndef TENSORFLOW_CORE_PLATFORM_TYPES_H_
#define TENSORFLOW_CORE_PLATFORM_TYPES_H_

#include <complex>
#include <cstdint>
#include <string>

#include "tensorflow/core/platform/stringpiece.h"

namespace tensorflow {

using std::string;

typedef std::int8_t int8;
typedef std::int16_t int16;
typedef std::int32_t int32;
typedef std::int64_t int64;
typedef std::uint8_t uint8;
typedef std::uint16_t uint16;
typedef std::uint32_t uint32;
typedef std::uint64_t uint64;
typedef std::complex<float> complex64;
typedef std::complex<double> complex128;

const uint8 kuint8max = 0xFF;
const uint16 kuint16max = 0xFFFF;
const uint32 kuint32max = 0xFFFFFFFF;
const uint64 kuint64max = 0xFFFFFFFFFFFFFFFF;
const int32 kint32max = 0x7FFFFFFF;
const int32 kint32min = -kint32max - 1;
const int64 kint64max = 0x7FFFFFFFFFFFFFFF;
const int64 kint64min = -kint64max - 1;

// The element of a string tensor. It is a std::string, which is how TensorFlow 1 spells that element.
class tstring : public std::string {
 public:
  tstring() {}
  tstring(std::string text) : std::string(std::move(text)) {}
  tstring(const char* text) : std::string(text) {}
  tstring(const char* text, size_t count) : std::string(text, count) {}
  tstring(size_t count, char letter) : std::string(count, letter) {}
  template <class View, class = typename std::enable_if<std::is_convertible<View, StringPiece>::value &&
                                                        !std::is_convertible<View, std::string>::value>::type>
  tstring(const View& text) : std::string(text.begin(), text.end()) {}

  char* mdata() { return &(*this)[0]; }
  void resize_uninitialized(size_t count) { resize(count); }
  // These copy, so the bytes need not outlive it.
  tstring& assign_as_view(StringPiece text) { return *this = tstring(text); }
  tstring& assign_as_view(const char* text, size_t count) { return *this = tstring(text, count); }
};

}  // namespace tensorflow

namespace std {
template <>
struct hash<tensorflow::tstring> : hash<string> {};
}  // namespace std

#endif
