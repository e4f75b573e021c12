#include "base/file.h"

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "base/checked.h"
#include "base/memory.h"

namespace tl {

Bytes Bytes::CopyOf(std::span<const std::byte> source) {
  const auto block = Allocate(CheckedCast<int64_t>(source.size()));
  std::ranges::copy(source, block.get());
  return {{block.get(), source.size()}, block};
}

Bytes ReadFile(const std::string& path) {
  const std::filesystem::path native(std::u8string(path.begin(), path.end()));
  std::error_code problem;
  const auto size = std::filesystem::file_size(native, problem);
  if (problem) Fail(ErrorCode::kFile, "cannot read it: {}", problem.message());
  std::ifstream file(native, std::ios::binary);
  if (!file) Fail(ErrorCode::kFile, "cannot open it for reading");
  const auto block = Allocate(CheckedCast<int64_t>(size));
  if (!file.read(reinterpret_cast<char*>(block.get()), static_cast<std::streamsize>(size))) {
    Fail(ErrorCode::kFile, "only {} of its {} bytes could be read", file.gcount(), size);
  }
  return {{block.get(), static_cast<size_t>(size)}, block};
}

}  // namespace tl
