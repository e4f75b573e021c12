#include "cli/system.h"

#include <algorithm>

#ifdef _WIN32
#include <io.h>
#include <windows.h>
// After windows.h.
#include <psapi.h>

#include "base/windows_text.h"
#else
#include <unistd.h>

#include <fstream>
#endif

namespace tl::cli {
namespace {

bool WriteBytes(std::FILE* stream, std::string_view text) {
  return std::fwrite(text.data(), 1, text.size(), stream) == text.size() && std::fflush(stream) == 0;
}

}  // namespace

#ifdef _WIN32

namespace {

// Sorted. Only the last part of the path may have wildcards.
std::vector<std::string> Matches(const std::wstring& pattern) {
  const size_t name = pattern.find_last_of(L"\\/:") + 1;
  if (pattern.find_first_of(L"*?", name) == std::wstring::npos) return {};
  WIN32_FIND_DATAW found;
  HANDLE search = FindFirstFileW(pattern.c_str(), &found);
  if (search == INVALID_HANDLE_VALUE) return {};
  std::vector<std::string> paths;
  do {
    if (found.cFileName[0] != L'.') paths.push_back(ToUtf8(pattern.substr(0, name) + found.cFileName));
  } while (FindNextFileW(search, &found) != 0);
  FindClose(search);
  std::ranges::sort(paths);
  return paths;
}

}  // namespace

std::vector<std::string> ExpandArguments(int count, wchar_t** words) {
  std::vector<std::string> arguments;
  for (int i = 0; i < count; ++i) {
    const std::vector<std::string> paths = Matches(words[i]);
    if (paths.empty()) arguments.push_back(ToUtf8(words[i]));
    arguments.insert(arguments.end(), paths.begin(), paths.end());
  }
  return arguments;
}

bool Write(std::FILE* stream, std::string_view text) {
  HANDLE console = GetStdHandle(stream == stdout ? STD_OUTPUT_HANDLE : STD_ERROR_HANDLE);
  if (DWORD mode = 0; GetConsoleMode(console, &mode) == 0) return WriteBytes(stream, text);
  constexpr size_t kMost = 8192;  // Old consoles refuse long writes.
  const std::wstring wide = Widen(text);
  DWORD done = 0;
  for (std::wstring_view rest = wide; !rest.empty(); rest.remove_prefix(done)) {
    const auto count = static_cast<DWORD>(std::min(rest.size(), kMost));
    if (WriteConsoleW(console, rest.data(), count, &done, nullptr) == 0 || done == 0) return false;
  }
  return true;
}

bool StderrIsTerminal() { return _isatty(_fileno(stderr)) != 0; }

int64_t PeakMemory() {
  PROCESS_MEMORY_COUNTERS counters{};
  K32GetProcessMemoryInfo(GetCurrentProcess(), &counters, sizeof counters);
  return static_cast<int64_t>(counters.PeakWorkingSetSize);
}

#else

bool Write(std::FILE* stream, std::string_view text) { return WriteBytes(stream, text); }

bool StderrIsTerminal() { return isatty(STDERR_FILENO) != 0; }

// Not getrusage, whose figure includes the program that started this one.
int64_t PeakMemory() {
  std::ifstream status("/proc/self/status");
  int64_t kilobytes = 0;
  for (std::string word; status >> word;) {
    if (word == "VmHWM:") status >> kilobytes;
  }
  return kilobytes * 1024;
}

#endif

}  // namespace tl::cli
