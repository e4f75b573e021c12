// Text from values, and numbers from text, in any locale.
#ifndef TENSORFLOW_CORE_PLATFORM_STRCAT_H_
#define TENSORFLOW_CORE_PLATFORM_STRCAT_H_

#include <cstdarg>
#include <cstdio>
#include <limits>
#include <locale>
#include <sstream>

#include "tensorflow/core/platform/types.h"

namespace tensorling {
namespace compat {

// White space may surround the number.
template <class Number>
bool ParseNumber(tensorflow::StringPiece text, Number* number) {
  if (std::is_unsigned<Number>::value && text.contains("-")) return false;
  std::istringstream in(text.ToString());
  in.imbue(std::locale::classic());
  Number value = 0;
  char extra = 0;
  if (!(in >> value) || in >> extra) return false;
  *number = value;
  return true;
}

template <class T>
std::string TextOf(const T& value, int precision = 6) {
  std::ostringstream out;
  out.imbue(std::locale::classic());
  out.precision(precision);
  out << value;
  return out.str();
}

// With few digits if those give the same number back.
template <class Real>
std::string ExactTextOf(Real value) {
  const std::string text = TextOf(value, std::numeric_limits<Real>::digits10);
  Real parsed = 0;
  const bool exact = ParseNumber(text, &parsed) && !(parsed < value) && !(parsed > value);
  return exact ? text : TextOf(value, std::numeric_limits<Real>::max_digits10);
}

template <class T>
std::string PieceOf(const T& value) {
  return TextOf(value);
}
inline std::string PieceOf(const std::string& text) { return text; }
inline std::string PieceOf(const char* text) { return text ? text : ""; }
inline std::string PieceOf(float value) { return ExactTextOf(value); }
inline std::string PieceOf(double value) { return ExactTextOf(value); }
inline std::string PieceOf(signed char value) { return std::to_string(value); }
inline std::string PieceOf(unsigned char value) { return std::to_string(value); }

}  // namespace compat
}  // namespace tensorling

namespace tensorflow {
namespace strings {

template <class... Values>
void StrAppend(std::string* text, const Values&... values) {
  const std::string pieces[] = {std::string(), ::tensorling::compat::PieceOf(values)...};
  for (const std::string& piece : pieces) *text += piece;
}

template <class... Values>
std::string StrCat(const Values&... values) {
  std::string text;
  ::tensorflow::strings::StrAppend(&text, values...);
  return text;
}

inline void Appendv(std::string* text, const char* format, va_list arguments) {
  va_list again;
  va_copy(again, arguments);
#if defined(_MSC_VER) && _MSC_VER < 1900
  std::string piece(_vscprintf(format, arguments) + 1, '\0');
  vsprintf_s(&piece[0], piece.size(), format, again);
#else
  std::string piece(static_cast<size_t>((std::max)(0, std::vsnprintf(nullptr, 0, format, arguments))) + 1, '\0');
  std::vsnprintf(&piece[0], piece.size(), format, again);
#endif
  va_end(again);
  text->append(piece, 0, piece.size() - 1);
}

inline void Appendf(std::string* text, const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  Appendv(text, format, arguments);
  va_end(arguments);
}

inline std::string Printf(const char* format, ...) {
  std::string text;
  va_list arguments;
  va_start(arguments, format);
  Appendv(&text, format, arguments);
  va_end(arguments);
  return text;
}

inline bool safe_strto32(StringPiece text, int32* value) { return ::tensorling::compat::ParseNumber(text, value); }
inline bool safe_strtou32(StringPiece text, uint32* value) { return ::tensorling::compat::ParseNumber(text, value); }
inline bool safe_strto64(StringPiece text, int64* value) { return ::tensorling::compat::ParseNumber(text, value); }
inline bool safe_strtou64(StringPiece text, uint64* value) { return ::tensorling::compat::ParseNumber(text, value); }
inline bool safe_strtof(StringPiece text, float* value) { return ::tensorling::compat::ParseNumber(text, value); }
inline bool safe_strtod(StringPiece text, double* value) { return ::tensorling::compat::ParseNumber(text, value); }

}  // namespace strings
}  // namespace tensorflow

namespace tensorling {
namespace abseil_names {

using ::tensorflow::strings::StrAppend;
using ::tensorflow::strings::StrCat;

template <class Integer>
bool SimpleAtoi(string_view text, Integer* value) {
  return compat::ParseNumber(text, value);
}
inline bool SimpleAtof(string_view text, float* value) { return compat::ParseNumber(text, value); }
inline bool SimpleAtod(string_view text, double* value) { return compat::ParseNumber(text, value); }

}  // namespace abseil_names
}  // namespace tensorling

#endif
