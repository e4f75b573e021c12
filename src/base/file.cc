#include "base/file.h"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <system_error>

#include "base/checked.h"
#include "base/folder.h"
#include "base/memory.h"

#ifdef _WIN32
#include <windows.h>

#include "base/windows_text.h"
#else
#include <filesystem>
#include <fstream>
#endif

namespace tl {
namespace {

[[noreturn]] void CannotRead(std::string_view cause) { Fail(ErrorCode::kFile, "cannot read it: {}", cause); }

#ifdef _WIN32

// The form of a path that may be longer than MAX_PATH.
std::wstring Extended(const std::wstring& path) {
  std::wstring full(GetFullPathNameW(path.c_str(), 0, nullptr, nullptr), L'\0');
  full.resize(GetFullPathNameW(path.c_str(), static_cast<DWORD>(full.size()), full.data(), nullptr));
  if (full.size() < MAX_PATH || full.starts_with(LR"(\\?\)") || full.starts_with(LR"(\\.\)")) return full;
  return full.starts_with(LR"(\\)") ? LR"(\\?\UNC)" + full.substr(1) : LR"(\\?\)" + full;
}

// Bytes in the ANSI code page can happen to be valid UTF-8.
std::wstring Locate(const std::string& path) {
  std::wstring utf8 = Extended(Widen(path));
  if (GetFileAttributesW(utf8.c_str()) != INVALID_FILE_ATTRIBUTES) return utf8;
  std::wstring ansi = Extended(WidenAnsi(path));
  return GetFileAttributesW(ansi.c_str()) != INVALID_FILE_ATTRIBUTES ? ansi : utf8;
}

// In the words of other systems: Windows' own would be in the user's language.
std::string Cause(DWORD code) {
  if (code == ERROR_FILE_NOT_FOUND || code == ERROR_PATH_NOT_FOUND) return "No such file or directory";
  if (code == ERROR_INVALID_NAME) return "The path has a character that Windows does not allow";
  if (code == ERROR_ACCESS_DENIED) return "Permission denied";
  if (code == ERROR_SHARING_VIOLATION) return "Another program has locked it";
  return fmt::format("Windows error {}", code);
}

class InputFile {
 public:
  explicit InputFile(const std::string& path) {
    const std::wstring native = Locate(path);
    const DWORD attributes = GetFileAttributesW(native.c_str());
    if (attributes != INVALID_FILE_ATTRIBUTES && (attributes & FILE_ATTRIBUTE_DIRECTORY)) CannotRead("Is a directory");
    HANDLE handle = CreateFileW(native.c_str(), GENERIC_READ, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE,
                                nullptr, OPEN_EXISTING, FILE_FLAG_SEQUENTIAL_SCAN, nullptr);
    if (handle == INVALID_HANDLE_VALUE) CannotRead(Cause(GetLastError()));
    handle_.reset(handle, CloseHandle);
    if (GetFileSizeEx(handle, &size_) == 0) CannotRead(Cause(GetLastError()));
  }

  int64_t size() const { return size_.QuadPart; }

  int64_t ReadInto(std::byte* to) {
    constexpr int64_t kChunk = 16 << 20;  // Larger reads can fail on network drives.
    int64_t done = 0;
    for (DWORD got = 1; got > 0 && done < size(); done += got) {
      const auto wanted = static_cast<DWORD>(std::min(kChunk, size() - done));
      if (::ReadFile(handle_.get(), to + done, wanted, &got, nullptr) == 0) CannotRead(Cause(GetLastError()));
    }
    return done;
  }

 private:
  std::shared_ptr<void> handle_;
  LARGE_INTEGER size_{};
};

std::vector<std::string> NamesIn(const std::string& folder) {
  WIN32_FIND_DATAW entry;
  HANDLE search = FindFirstFileW(Extended(Locate(folder) + LR"(\*)").c_str(), &entry);
  if (search == INVALID_HANDLE_VALUE) CannotRead(Cause(GetLastError()));
  const std::shared_ptr<void> closer(search, FindClose);
  std::vector<std::string> names;
  do {
    std::string name = ToUtf8(entry.cFileName);
    if (name != "." && name != "..") names.push_back(std::move(name));
  } while (FindNextFileW(search, &entry) != 0);
  return names;
}

std::FILE* OpenForWriting(const std::string& path) { return _wfopen(Locate(path).c_str(), L"wb"); }

std::optional<FileFacts> Inspect(const std::string& path) {
  WIN32_FILE_ATTRIBUTE_DATA data;
  if (GetFileAttributesExW(Locate(path).c_str(), GetFileExInfoStandard, &data) == 0) return std::nullopt;
  return FileFacts{uint64_t{data.nFileSizeHigh} << 32 | data.nFileSizeLow,
                   (data.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY) != 0};
}

#else

class InputFile {
 public:
  explicit InputFile(const std::string& path) {
    std::error_code problem;
    const auto size = std::filesystem::file_size(path, problem);
    if (problem) CannotRead(problem.message());
    size_ = CheckedCast<int64_t>(size);
    stream_.open(path, std::ios::binary);
    if (!stream_) Fail(ErrorCode::kFile, "cannot open it for reading");
  }

  int64_t size() const { return size_; }

  int64_t ReadInto(std::byte* to) {
    return stream_.read(reinterpret_cast<char*>(to), static_cast<std::streamsize>(size_)).gcount();
  }

 private:
  std::ifstream stream_;
  int64_t size_ = 0;
};

std::vector<std::string> NamesIn(const std::string& folder) {
  std::error_code problem;
  std::vector<std::string> names;
  for (std::filesystem::directory_iterator entry(folder, problem), end; entry != end; entry.increment(problem)) {
    names.push_back(entry->path().filename());
  }
  if (problem) CannotRead(problem.message());
  return names;
}

std::FILE* OpenForWriting(const std::string& path) { return std::fopen(path.c_str(), "wb"); }

std::optional<FileFacts> Inspect(const std::string& path) {
  std::error_code problem;
  const std::filesystem::file_status status = std::filesystem::status(path, problem);
  if (problem) return std::nullopt;
  return FileFacts{is_regular_file(status) ? std::filesystem::file_size(path, problem) : 0, is_directory(status)};
}

#endif

}  // namespace

Bytes Bytes::CopyOf(std::span<const std::byte> source) {
  const auto block = Allocate(CheckedCast<int64_t>(source.size()));
  std::ranges::copy(source, block.get());
  return {{block.get(), source.size()}, block};
}

Bytes ReadFile(const std::string& path) {
  InputFile file(path);
  const auto block = Allocate(file.size());
  const int64_t done = file.ReadInto(block.get());
  if (done < file.size()) Fail(ErrorCode::kFile, "only {} of its {} bytes could be read", done, file.size());
  return {{block.get(), static_cast<size_t>(done)}, block};
}

std::optional<FileFacts> FactsOf(const std::string& path) { return path.empty() ? std::nullopt : Inspect(path); }

std::vector<std::string> ListFolder(const std::string& path) {
  std::vector<std::string> names = NamesIn(path);
  std::ranges::sort(names);
  return names;
}

void WriteFile(const std::string& path, std::string_view contents) {
  std::FILE* file = OpenForWriting(path);
  const bool written = file != nullptr && (contents.empty() || std::fwrite(contents.data(), contents.size(), 1, file));
  if (file == nullptr || std::fclose(file) != 0 || !written) {
    Fail(ErrorCode::kFile, "cannot write it: {}", std::generic_category().message(errno));
  }
}

}  // namespace tl
