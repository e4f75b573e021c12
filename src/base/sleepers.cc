#include "base/sleepers.h"

#ifdef _WIN32
#include <windows.h>
#endif

namespace tl {

#ifdef _WIN32

static_assert(sizeof(SRWLOCK) == sizeof(void*) && sizeof(CONDITION_VARIABLE) == sizeof(void*));

void Sleepers::SleepUntil(FunctionRef<bool()> condition) {
  auto* lock = reinterpret_cast<SRWLOCK*>(&lock_);
  AcquireSRWLockExclusive(lock);
  while (!condition()) SleepConditionVariableSRW(reinterpret_cast<CONDITION_VARIABLE*>(&wake_), lock, INFINITE, 0);
  ReleaseSRWLockExclusive(lock);
}

void Sleepers::WakeAll() {
  auto* lock = reinterpret_cast<SRWLOCK*>(&lock_);
  AcquireSRWLockExclusive(lock);
  ReleaseSRWLockExclusive(lock);  // A thread that saw the old condition is asleep by now.
  WakeAllConditionVariable(reinterpret_cast<CONDITION_VARIABLE*>(&wake_));
}

#else

void Sleepers::SleepUntil(FunctionRef<bool()> condition) {
  std::unique_lock lock(lock_);
  wake_.wait(lock, condition);
}

void Sleepers::WakeAll() {
  const std::lock_guard lock(lock_);
  wake_.notify_all();
}

#endif

}  // namespace tl
