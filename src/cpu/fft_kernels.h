// Fourier transforms of many rows, with a row in each lane.
#pragma once

#include <cstdint>

#include "cpu/isa.h"

namespace tl::cpu {

// A transform of real rows to length / 2 + 1 complex bins.
struct RowFft {
  int64_t length;           // A power of two, 4 or more. Rows are cut, or padded with zeros.
  int64_t width;            // Of an input row.
  const float* roots;       // The two parts of exp(-2 pi i k / length), for each k below length / 2.
  const int32_t* reversed;  // Each such k, with its bits reversed.
};

struct FftKernels {
  int64_t lanes;

  // For at most `lanes` rows. The scratch has (length + 2) * lanes elements.
  void (*transform)(const RowFft& fft, const float* x, int64_t rows, float* scratch, float* y);
};
TL_DECLARE_KERNELS(FftKernels);

}  // namespace tl::cpu
