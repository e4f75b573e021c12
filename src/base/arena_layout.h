#pragma once

#include <cstdint>
#include <span>

namespace tl {

struct ArenaBlock {
  int64_t bytes = 0;
  int first_step = 0;
  int last_step = 0;
  int64_t offset = 0;
};

// Gives aligned offsets such that blocks which live at the same step do not overlap, and returns the arena's size.
// `blocks` are in order of their first step.
int64_t LayOutArena(std::span<ArenaBlock> blocks);

}  // namespace tl
