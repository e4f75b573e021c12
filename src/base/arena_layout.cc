#include "base/arena_layout.h"

#include <iterator>
#include <map>

#include "base/checked.h"
#include "base/memory.h"

namespace tl {
namespace {

class Heap {
 public:
  // The smallest gap that fits; or else the heap grows, starting from a gap at its end.
  int64_t Take(int64_t bytes) {
    auto best = gaps_.end();
    for (auto gap = gaps_.begin(); gap != gaps_.end(); ++gap) {
      if (gap->second >= bytes && (best == gaps_.end() || gap->second < best->second)) best = gap;
    }
    if (best == gaps_.end()) {
      Give(size_, bytes);
      best = std::prev(gaps_.end());
      best->second = bytes;
      size_ = CheckedAdd(best->first, bytes);
    }
    const auto [offset, room] = *best;
    gaps_.erase(best);
    if (room > bytes) gaps_[offset + bytes] = room - bytes;
    return offset;
  }

  void Give(int64_t offset, int64_t bytes) {
    auto next = gaps_.lower_bound(offset);
    if (next != gaps_.end() && next->first == offset + bytes) {
      bytes += next->second;
      next = gaps_.erase(next);
    }
    if (next != gaps_.begin() && std::prev(next)->first + std::prev(next)->second == offset) {
      std::prev(next)->second += bytes;
    } else {
      gaps_[offset] = bytes;
    }
  }

  int64_t size() const { return size_; }

 private:
  std::map<int64_t, int64_t> gaps_;  // Offset to size.
  int64_t size_ = 0;
};

int64_t Padded(const ArenaBlock& block) { return RoundUp(block.bytes + 1, kAlignment); }

}  // namespace

int64_t LayOutArena(std::span<ArenaBlock> blocks) {
  Heap heap;
  std::multimap<int, const ArenaBlock*> live;  // By last step.
  for (ArenaBlock& block : blocks) {
    for (; !live.empty() && live.begin()->first < block.first_step; live.erase(live.begin())) {
      heap.Give(live.begin()->second->offset, Padded(*live.begin()->second));
    }
    block.offset = heap.Take(Padded(block));
    live.emplace(block.last_step, &block);
  }
  return heap.size();
}

}  // namespace tl
