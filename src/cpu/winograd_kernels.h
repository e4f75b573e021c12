// Winograd's F(m x m, 3 x 3) turns a 3x3 convolution of an m x m tile into (m + 2)^2 independent products.
#pragma once

#include "cpu/layer_kernels.h"

namespace tl::cpu {

// Each transform works on `count` channels at once. `stride` is the distance between the (m + 2)^2 points, in floats.
struct WinogradVariant {
  int tile;  // m

  // The nine taps of `filter` are `count` apart. That is a multiple of the lanes.
  void (*weights)(const float* filter, ptrdiff_t count, float* points, ptrdiff_t stride);

  // `pixels` has (m + 2)^2 pointers, and `count` is at least the lanes.
  void (*input)(const float* const* pixels, ptrdiff_t count, float* points, ptrdiff_t stride);

  // Writes the first `rows` and `columns` of the tile. Points and bias are read in whole vectors.
  void (*output)(const float* points, ptrdiff_t stride, ptrdiff_t count, const float* bias, const Finish& finish,
                 const Grid& tile, ptrdiff_t rows, ptrdiff_t columns);
};

struct WinogradKernels {
  std::array<WinogradVariant, 2> variants;
};
TL_DECLARE_KERNELS(WinogradKernels);

}  // namespace tl::cpu
