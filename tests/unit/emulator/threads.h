// Runs a kernel's threads as coroutines, one cluster at a time.
#pragma once

#include <cstddef>
#include <deque>
#include <vector>

namespace tl::emulator {

struct Index {
  unsigned x = 0, y = 0, z = 0;
};

struct Grid {
  void (*kernel)(const void* params) = nullptr;
  std::vector<std::byte> params;
  Index blocks, threads;
  size_t shared_bytes = 0;
};

struct PendingCopy {
  float* to;
  const float* from;  // Null for zeros.
  int floats;
};

struct Thread {
  Index index, block;
  std::deque<std::vector<PendingCopy>> copy_groups{1};  // The last is open.
  unsigned exchanges = 0;
};

enum class Scope { kWarp, kBlock, kCluster };

extern Thread* current_thread;
extern const Grid* current_grid;

// Returns when every thread of the scope that has not ended is here too.
void Meet(Scope scope);

// A block's dynamic shared memory, which starts as NaN. It is an error to ask after the block has ended.
float* SharedMemoryOf(unsigned rank);

void Run(const Grid& grid);

// Memory that ends, to 16 bytes, where an unreadable page begins.
void* AllocateGuarded(size_t bytes);
void FreeGuarded(void* block);

}  // namespace tl::emulator
