// Whole files, named by UTF-8 paths. On Windows a path may also be in the ANSI code page, and of any length.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>

namespace tl {

// Read-only bytes, and what keeps them alive.
struct Bytes {
  std::span<const std::byte> view;
  std::shared_ptr<void> owner;

  static Bytes CopyOf(std::span<const std::byte> source);
};

// The file is neither mapped nor locked afterwards. Errors do not name it: the caller adds that.
Bytes ReadFile(const std::string& path);

}  // namespace tl
