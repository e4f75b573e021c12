#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "base/error.h"

namespace tl {

// The numbers are those of tl_type in the C API. A bool is one byte, and any value but 0 is true: read it as uint8_t.
// A resource is an int32_t handle to something that the session keeps: a variable, a table, a list of tensors.
// Importers widen narrower integers to int8.
enum class DType : uint8_t {
  kF32 = 1,
  kF16,
  kBF16,
  kF64,
  kI8,
  kU8,
  kI16,
  kU16,
  kI32,
  kU32,
  kI64,
  kU64,
  kBool,
  kC64,
  kC128,
  kString,
  kResource,
};

// An element of a string tensor. It owns nothing, so ops move strings as they move numbers; all zeros is "".
// The characters belong to a constant, to an input, or to the session until its next run (Environment::Intern).
struct StringRef {
  const char* data;
  size_t size;

  std::string_view view() const { return {data, size}; }
};

int64_t SizeOf(DType dtype);
std::string_view NameOf(DType dtype);  // As NumPy spells it: "float32".

constexpr bool IsFloat(DType t) { return t >= DType::kF32 && t <= DType::kF64; }
constexpr bool IsInteger(DType t) { return t >= DType::kI8 && t <= DType::kU64; }
constexpr bool IsComplex(DType t) { return t == DType::kC64 || t == DType::kC128; }
constexpr bool Is8Bit(DType t) { return t == DType::kI8 || t == DType::kU8; }

}  // namespace tl

template <>
struct fmt::formatter<tl::DType> : fmt::formatter<fmt::string_view> {
  auto format(tl::DType dtype, format_context& context) const {
    return formatter<string_view>::format(tl::NameOf(dtype), context);
  }
};
