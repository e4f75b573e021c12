// What the command line needs from the operating system.
#pragma once

#include <cstdint>

namespace tl::cli {

bool StderrIsTerminal();

// The most physical memory that this process has held, in bytes. 0 if the system does not say.
int64_t PeakMemory();

}  // namespace tl::cli
