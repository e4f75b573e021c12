// Bilinear resizing, a row at a time and in float32. Bytes are read and written with `flip` XORed in, which makes int8
// the uint8 that is 128 higher.
#pragma once

#include <span>

#include "cpu/isa.h"
#include "ops/resize.h"

namespace tl::cpu {

// With fewer channels than this, `stretch` reads and writes this many floats at each pixel, so also past the last.
inline constexpr int64_t kLeastStretchedChannels = 4;

struct ResizeKernels {
  void (*widen)(const uint8_t* x, float* y, int64_t count, uint8_t flip);

  // Makes a pixel for each tap, whose `low` and `high` count floats.
  void (*stretch)(const float* x, float* y, std::span<const ResizeTap> taps, int64_t channels);

  void (*mix_floats)(const float* a, const float* b, float weight, float* y, int64_t count);
  void (*mix_bytes)(const float* a, const float* b, float weight, uint8_t* y, int64_t count, uint8_t flip);
};
TL_DECLARE_KERNELS(ResizeKernels);

}  // namespace tl::cpu
