// LevelDB's table format, which holds a checkpoint's index, and its checksums.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

namespace tl::tf {

std::map<std::string, std::string, std::less<>> ReadSortedTable(std::string_view file);

uint32_t ExtendCrc32c(uint32_t crc, std::string_view bytes);

// Files hold a checksum in a scrambled form. A mismatch is an Error.
void CheckMaskedCrc(uint32_t crc, uint32_t stored);

}  // namespace tl::tf
