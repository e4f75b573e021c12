#include "threads.h"

#include <sys/mman.h>
#include <ucontext.h>

#include <csetjmp>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <memory>

namespace tl::emulator {

Thread* current_thread = nullptr;
const Grid* current_grid = nullptr;

namespace {

constexpr size_t kPage = 1 << 16;
constexpr size_t kStackBytes = 1 << 15;
constexpr unsigned kWarp = 32;

// swapcontext makes a system call, so it only starts each coroutine; after that they jump.
// NOLINTBEGIN(cert-err52-cpp)
struct Coroutine : Thread {
  std::vector<std::byte> stack = std::vector<std::byte>(kStackBytes);
  jmp_buf resume{};
  bool started = false;
  bool ended = false;
  Scope waits_for = Scope::kWarp;
};

std::deque<Coroutine> coroutines;
std::vector<std::unique_ptr<void, void (*)(void*)>> shared_memories;
jmp_buf scheduler;

[[noreturn]] void Die(const char* reason) {
  std::fprintf(stderr, "emulator: %s\n", reason);
  std::abort();
}

void Resume(Coroutine& coroutine) {
  current_thread = &coroutine;
  if (_setjmp(scheduler) != 0) return;
  if (coroutine.started) _longjmp(coroutine.resume, 1);
  coroutine.started = true;
  ucontext_t context{};
  getcontext(&context);
  context.uc_stack = {coroutine.stack.data(), 0, kStackBytes};
  makecontext(
      &context,
      [] {
        for (;;) {
          current_grid->kernel(current_grid->params.data());
          static_cast<Coroutine*>(current_thread)->ended = true;
          Meet(Scope::kCluster);
        }
      },
      0);
  setcontext(&context);
}

// Lets a warp, and then a block, get as far ahead of the others as it may, which is when a missing barrier shows.
// Returns the wider scope that these threads now wait for; an ended thread counts as waiting for the cluster.
Scope Advance(Scope scope, size_t first, size_t count) {
  const size_t part = scope == Scope::kWarp ? 1 : kWarp;
  for (;;) {
    Scope narrowest = Scope::kCluster;
    for (size_t i = first; i < first + count; i += part) {
      if (scope == Scope::kWarp && !coroutines[i].ended) Resume(coroutines[i]);
      narrowest =
          std::min(narrowest, scope == Scope::kWarp ? coroutines[i].waits_for : Advance(Scope::kWarp, i, kWarp));
    }
    if (narrowest > scope) return narrowest;
  }
}

void RunCluster(const Grid& grid, unsigned x, unsigned y) {
  const unsigned threads = grid.threads.x;
  for (unsigned i = 0; i < threads * grid.blocks.z; ++i) {
    static_cast<Thread&>(coroutines[i]) = {{i % threads}, {x, y, i / threads}};
    coroutines[i].ended = false;
  }
  for (const auto& memory : shared_memories) std::memset(memory.get(), 0xff, grid.shared_bytes);
  for (bool running = true; running;) {
    running = false;
    for (size_t first = 0; first < size_t{threads} * grid.blocks.z; first += threads) {
      Advance(Scope::kBlock, first, threads);
      running |= !coroutines[first].ended;
    }
  }
}

std::map<void*, std::pair<void*, size_t>> mappings;

}  // namespace

void Meet(Scope scope) {
  auto& self = static_cast<Coroutine&>(*current_thread);
  self.waits_for = scope;
  if (_setjmp(self.resume) == 0) _longjmp(scheduler, 1);
}
// NOLINTEND(cert-err52-cpp)

float* SharedMemoryOf(unsigned rank) {
  if (rank != current_thread->block.z && coroutines[size_t{rank} * current_grid->threads.x].ended) {
    Die("a block reads the memory of one that has ended");
  }
  return static_cast<float*>(shared_memories.at(rank).get());
}

void Run(const Grid& grid) {
  current_grid = &grid;
  coroutines.resize(std::max<size_t>(coroutines.size(), size_t{grid.threads.x} * grid.blocks.z));
  shared_memories.clear();
  for (unsigned z = 0; z < grid.blocks.z; ++z)
    shared_memories.emplace_back(AllocateGuarded(grid.shared_bytes), FreeGuarded);
  for (unsigned y = 0; y < grid.blocks.y; ++y) {
    for (unsigned x = 0; x < grid.blocks.x; ++x) RunCluster(grid, x, y);
  }
  shared_memories.clear();
}

void* AllocateGuarded(size_t bytes) {
  const size_t usable = (bytes + kPage - 1) / kPage * kPage;
  void* mapping = mmap(nullptr, usable + 2 * kPage, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) Die("out of memory");
  std::byte* start = static_cast<std::byte*>(mapping) + kPage;
  mprotect(start, usable, PROT_READ | PROT_WRITE);
  void* block = start + (usable - bytes) / 16 * 16;
  std::memset(block, 0xff, bytes);
  mappings[block] = {mapping, usable + 2 * kPage};
  return block;
}

void FreeGuarded(void* block) {
  const auto [mapping, bytes] = mappings.at(block);
  mappings.erase(block);
  munmap(mapping, bytes);
}

}  // namespace tl::emulator
