#pragma once

#include <cstdint>
#include <string_view>

#include "base/error.h"

namespace tl {

// Checked reads at offsets that come from a file.
class Fields {
 public:
  // `what` names the bytes in the message when a read falls outside them.
  Fields(std::string_view bytes, const char* what, bool big_endian = false)
      : bytes_(bytes), what_(what), big_endian_(big_endian) {}

  std::string_view Slice(uint64_t offset, uint64_t size) const {
    Require(offset <= bytes_.size() && size <= bytes_.size() - offset, "{} is cut off or damaged", what_);
    return bytes_.substr(static_cast<size_t>(offset), static_cast<size_t>(size));
  }

  // An unsigned number of up to 4 bytes.
  uint32_t Number(uint64_t offset, size_t size) const {
    const std::string_view digits = Slice(offset, size);
    uint32_t number = 0;
    for (size_t i = 0; i < size; ++i)
      number = number << 8 | static_cast<uint8_t>(digits[big_endian_ ? i : size - 1 - i]);
    return number;
  }

 private:
  std::string_view bytes_;
  const char* what_;
  bool big_endian_;
};

}  // namespace tl
