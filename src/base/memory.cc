#include "base/memory.h"

#include <algorithm>
#include <new>

#include "base/error.h"

#ifdef __linux__
#include <sys/mman.h>
#endif

namespace tl {

std::shared_ptr<std::byte> Allocate(int64_t bytes) {
  if (bytes < 0 || bytes > kMaxAllocation) {
    Fail(ErrorCode::kOutOfMemory, "{} bytes are needed in one block, and the limit is {}", bytes, kMaxAllocation);
  }
  const auto size = static_cast<size_t>(std::max<int64_t>(bytes, 1));
  auto alignment = static_cast<std::align_val_t>(kAlignment);
#ifdef __linux__
  // Faulting in small pages costs more than filling them.
  constexpr size_t kHugePage = size_t{2} << 20;
  if (size >= kHugePage) alignment = static_cast<std::align_val_t>(kHugePage);
#endif
  auto* block = static_cast<std::byte*>(::operator new(size, alignment, std::nothrow));
  if (block == nullptr) Fail(ErrorCode::kOutOfMemory, "out of memory: {} bytes are needed", bytes);
#ifdef __linux__
  if (size >= kHugePage) madvise(block, size, MADV_HUGEPAGE);
#endif
  return {block, [alignment](std::byte* p) { ::operator delete(p, alignment); }};
}

}  // namespace tl
