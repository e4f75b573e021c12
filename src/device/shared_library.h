// Libraries that are loaded at run time. Paths are UTF-8.
#pragma once

#include <optional>
#include <string>

#include "base/error.h"

namespace tl::device {

// It is never unloaded: GPU libraries leave threads and exit handlers behind.
class SharedLibrary {
 public:
  // A bare name is looked for where the system keeps libraries, never in the working folder.
  // On failure, `problem` gets the system's reason.
  static std::optional<SharedLibrary> Open(const std::string& path, std::string* problem = nullptr);

  // Only if the process has loaded it already.
  static std::optional<SharedLibrary> Loaded(const std::string& name);

  // The folder, ending in a separator, of the program or library that holds `address`.
  static std::string FolderOf(const void* address);

  // An Error if the library lacks the function.
  template <class Function>
  void Bind(const char* name, Function*& function) const {
    function = reinterpret_cast<Function*>(Find(name));
    if (function == nullptr) Fail(ErrorCode::kDevice, "{} has no function {}", path_, name);
  }

 private:
  using AnyFunction = void (*)();

  SharedLibrary(void* handle, std::string path) : handle_(handle), path_(std::move(path)) {}
  AnyFunction Find(const char* name) const;

  void* handle_;
  std::string path_;
};

}  // namespace tl::device
