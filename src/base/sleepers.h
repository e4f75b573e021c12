#pragma once

#include "base/function_ref.h"

#ifndef _WIN32
#include <condition_variable>
#include <mutex>
#endif

namespace tl {

// Where threads sleep until another wakes them. On Windows it uses the system's own lock and condition variable, since
// MinGW builds the standard ones from several kernel objects.
class Sleepers {
 public:
  void SleepUntil(FunctionRef<bool()> condition);

  // Call it after making the condition true.
  void WakeAll();

 private:
#ifdef _WIN32
  void* lock_ = nullptr;  // SRWLOCK
  void* wake_ = nullptr;  // CONDITION_VARIABLE
#else
  std::mutex lock_;
  std::condition_variable wake_;
#endif
};

}  // namespace tl
