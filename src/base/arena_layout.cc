#include "base/arena_layout.h"

#include <iterator>
#include <map>
#include <memory_resource>
#include <set>
#include <utility>

#include "base/checked.h"
#include "base/memory.h"

namespace tl {
namespace {

class Heap {
 public:
  explicit Heap(std::pmr::memory_resource* memory) : gaps_(memory), by_size_(memory) {}

  // The smallest gap that fits; or else the heap grows, starting from a gap at its end.
  int64_t Take(int64_t bytes) {
    if (const auto best = by_size_.lower_bound({bytes, 0}); best != by_size_.end()) {
      const int64_t offset = best->second;
      if (const int64_t room = Remove(offset); room > bytes) Add(offset + bytes, room - bytes);
      return offset;
    }
    const int64_t offset = size_ - RemoveGapBefore(size_);
    size_ = CheckedAdd(offset, bytes);
    return offset;
  }

  void Give(int64_t offset, int64_t bytes) {
    const int64_t after = gaps_.contains(offset + bytes) ? Remove(offset + bytes) : 0;
    const int64_t before = RemoveGapBefore(offset);
    Add(offset - before, before + bytes + after);
  }

  int64_t size() const { return size_; }

 private:
  void Add(int64_t offset, int64_t bytes) {
    gaps_[offset] = bytes;
    by_size_.emplace(bytes, offset);
  }

  // These two give the size of the gap that they remove.
  int64_t Remove(int64_t offset) {
    const int64_t bytes = gaps_.extract(offset).mapped();
    by_size_.erase({bytes, offset});
    return bytes;
  }

  int64_t RemoveGapBefore(int64_t end) {
    const auto next = gaps_.lower_bound(end);
    if (next == gaps_.begin()) return 0;
    const auto [offset, bytes] = *std::prev(next);
    return offset + bytes == end ? Remove(offset) : 0;
  }

  std::pmr::map<int64_t, int64_t> gaps_;                // Offset to size.
  std::pmr::set<std::pair<int64_t, int64_t>> by_size_;  // The same gaps, as size and offset.
  int64_t size_ = 0;
};

int64_t Padded(const ArenaBlock& block) { return RoundUp(block.bytes + 1, kAlignment); }

}  // namespace

int64_t LayOutArena(std::span<ArenaBlock> blocks) {
  std::byte room[4096];
  std::pmr::monotonic_buffer_resource memory(room, sizeof room);
  Heap heap(&memory);
  std::pmr::multimap<int, const ArenaBlock*> live(&memory);  // By last step.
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
