// What depends on the processor, the system or the compiler.
#pragma once

#include <cstdint>

namespace tl {

// The cores that this process may use, not counting a core's second hardware thread.
int PhysicalCores();

// Tells the processor that the caller is spinning.
void Relax();

// While it lives, this thread rounds to nearest, flushes denormals and masks floating-point traps.
class FloatMode {
 public:
  FloatMode();
  ~FloatMode();
  FloatMode(const FloatMode&) = delete;
  FloatMode& operator=(const FloatMode&) = delete;

 private:
  uint64_t saved_;
};

}  // namespace tl
