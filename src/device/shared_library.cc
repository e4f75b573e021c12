#include "device/shared_library.h"

#include <algorithm>

#ifdef _WIN32
#include <windows.h>

#include "base/windows_text.h"
#else
#include <dlfcn.h>

#include <cstdlib>
#include <memory>
#endif

namespace tl::device {

#ifdef _WIN32

namespace {

constexpr int kLongestPath = 32768;

std::wstring NativePath(const std::string& path) {
  std::wstring wide = Widen(path);
  std::ranges::replace(wide, L'/', L'\\');
  return wide;
}

}  // namespace

std::optional<SharedLibrary> SharedLibrary::Open(const std::string& path, std::string* problem) {
  const std::wstring wide = NativePath(path);
  const DWORD search =
      wide.find(L'\\') == std::wstring::npos ? LOAD_LIBRARY_SEARCH_SYSTEM32 : LOAD_WITH_ALTERED_SEARCH_PATH;
  if (HMODULE handle = LoadLibraryExW(wide.c_str(), nullptr, search)) return SharedLibrary(handle, path);
  const DWORD code = GetLastError();
  if (problem != nullptr) {
    *problem = code == ERROR_MOD_NOT_FOUND ? path + " was not found" : fmt::format("{}: Windows error {}", path, code);
  }
  return std::nullopt;
}

std::optional<SharedLibrary> SharedLibrary::Loaded(const std::string& name) {
  HMODULE handle = nullptr;
  if (!GetModuleHandleExW(0, Widen(name).c_str(), &handle)) return std::nullopt;
  return SharedLibrary(handle, name);
}

std::string SharedLibrary::FolderOf(const void* address) {
  HMODULE module = nullptr;
  GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT,
                     static_cast<LPCWSTR>(address), &module);
  std::wstring wide(kLongestPath, L'\0');
  wide.resize(GetModuleFileNameW(module, wide.data(), kLongestPath));
  wide.resize(wide.rfind(L'\\') + 1);
  return ToUtf8(wide);
}

SharedLibrary::AnyFunction SharedLibrary::Find(const char* name) const {
  return reinterpret_cast<AnyFunction>(GetProcAddress(static_cast<HMODULE>(handle_), name));
}

#else

std::optional<SharedLibrary> SharedLibrary::Open(const std::string& path, std::string* problem) {
  if (void* handle = dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL)) return SharedLibrary(handle, path);
  const char* reason = dlerror();
  if (problem != nullptr) *problem = reason != nullptr ? reason : path;
  return std::nullopt;
}

std::optional<SharedLibrary> SharedLibrary::Loaded(const std::string& name) {
  void* handle = dlopen(name.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  if (handle == nullptr) return std::nullopt;
  return SharedLibrary(handle, name);
}

std::string SharedLibrary::FolderOf(const void* address) {
  // For the program itself, dladdr gives only the word that started it.
  Dl_info info{};
  void* module = nullptr;
  void* program = nullptr;
  const bool in_library = dladdr1(address, &info, &module, RTLD_DL_LINKMAP) != 0 &&
                          dlinfo(dlopen(nullptr, RTLD_LAZY), RTLD_DI_LINKMAP, &program) == 0 && module != program;
  const char* file = in_library ? info.dli_fname : "/proc/self/exe";
  const std::unique_ptr<char, decltype(&std::free)> resolved(realpath(file, nullptr), &std::free);
  const std::string path = resolved ? resolved.get() : "/";
  return path.substr(0, path.rfind('/') + 1);
}

SharedLibrary::AnyFunction SharedLibrary::Find(const char* name) const {
  return reinterpret_cast<AnyFunction>(dlsym(handle_, name));
}

#endif

}  // namespace tl::device
