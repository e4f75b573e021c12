// UTF-8, and the properties of code points.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace tl {

inline constexpr int32_t kMaxCodePoint = 0x10FFFF;
inline constexpr int32_t kMalformed = -1;

// From the front of a text that is not empty. For kMalformed it takes the longest start of a valid sequence, or a byte.
int32_t TakeCodePoint(std::string_view& text);

constexpr bool IsScalarValue(int64_t code) { return code >= 0 && code <= kMaxCodePoint && (code & ~0x7FF) != 0xD800; }
std::string Utf8Of(int32_t scalar_value);

struct CodeRange {
  int32_t first = 0;
  int32_t last = 0;
};

// The code points of a general category ("L", "Lu") or a script ("Greek"), in order. None if there is no such name.
std::vector<CodeRange> CodePointsNamed(std::string_view name);

// One code point for another.
int32_t LowerOf(int32_t code);
int32_t UpperOf(int32_t code);

// Unicode's full mappings, for no language in particular. Malformed bytes become U+FFFD.
std::string LowerOf(std::string_view text);
std::string UpperOf(std::string_view text);

}  // namespace tl
