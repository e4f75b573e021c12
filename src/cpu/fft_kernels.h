// Fourier transforms of many lines, with a line in each lane.
#pragma once

#include <cstdint>
#include <span>

#include "cpu/isa.h"

namespace tl::cpu {

// Lines are cut, or padded with zeros. A real line is contiguous and of even length, and is taken as half as many
// complex points.
struct LineFft {
  static constexpr int kMaxFactor = 13;

  int64_t points;
  bool real;
  bool inverse;
  int64_t input_parts;               // The floats of a line that are read.
  int64_t step;                      // In floats, from one point of a line to the next.
  std::span<const int32_t> factors;  // Of `points`.
  const float* roots;                // The two parts of exp(-2 pi i k / (2 * points)), for a whole turn.
  const int32_t* reversed;           // Each k up to `points`, with its digits in the factors reversed.
};

struct FftKernels {
  static constexpr int kMaxLanes = 16;

  int64_t lanes;

  // For at most `lanes` lines. The scratch has 2 * (points + 1) * lanes elements.
  void (*transform)(const LineFft& fft, const float* const* x, int64_t lines, float* scratch, float* const* y);
};
TL_DECLARE_KERNELS(FftKernels);

}  // namespace tl::cpu
