// What the command line needs from the operating system.
#pragma once

#include <cstdint>
#include <cstdio>
#include <string>
#include <string_view>
#include <vector>

namespace tl::cli {

bool StderrIsTerminal();

// Writes UTF-8, which a Windows console then shows whatever its code page is. False if that fails.
bool Write(std::FILE* stream, std::string_view text);

#ifdef _WIN32
// The arguments in UTF-8. One such as *.jpg becomes the files that it matches, as a Unix shell would have made it.
std::vector<std::string> ExpandArguments(int count, wchar_t** words);
#endif

// The most physical memory that this process has held, in bytes. 0 if the system does not say.
int64_t PeakMemory();

}  // namespace tl::cli
