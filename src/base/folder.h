// What is in the file system, and writing to it. Paths are as for ReadFile, and errors do not name them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tl {

struct FileFacts {
  uint64_t size = 0;
  bool is_folder = false;
};

std::optional<FileFacts> FactsOf(const std::string& path);  // Nothing if it is not there.

std::vector<std::string> ListFolder(const std::string& path);  // The names, sorted.

void WriteFile(const std::string& path, std::string_view contents);

}  // namespace tl
