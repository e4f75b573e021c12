#include "cli/system.h"

#include <cstdio>

#ifdef _WIN32
#include <io.h>
#include <windows.h>
// After windows.h.
#include <psapi.h>
#else
#include <unistd.h>

#include <fstream>
#include <string>
#endif

namespace tl::cli {

#ifdef _WIN32

bool StderrIsTerminal() { return _isatty(_fileno(stderr)) != 0; }

int64_t PeakMemory() {
  PROCESS_MEMORY_COUNTERS counters{};
  K32GetProcessMemoryInfo(GetCurrentProcess(), &counters, sizeof counters);
  return static_cast<int64_t>(counters.PeakWorkingSetSize);
}

#else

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
