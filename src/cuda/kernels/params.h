// What the host passes to the kernels, and the tables of kernel instances that both sides expand.
#pragma once

#include <cstdint>

#include "device/seam.h"

namespace tl::cuda {

// Divides numbers below 2^31 with a multiplication and a shift.
struct Divisor {
  uint32_t value = 1, multiplier = 1, shift = 0;

  Divisor() = default;
  explicit Divisor(int32_t divisor) : value(static_cast<uint32_t>(divisor)) {
    while ((uint64_t{1} << shift) < value) ++shift;
    multiplier = static_cast<uint32_t>((((uint64_t{1} << shift) - value) << 32) / value + 1);
  }
};

constexpr int kBlockThreads = 256;
constexpr int kDepthwiseThreads = 128;
// A convolution walks its depth (taps x input channels) in slabs of one cache line.
constexpr int kSlab = 32;
// Keeps the rows of a tile's sums in different banks of shared memory.
constexpr int kSumsPadding = 8;

// X(pixels, channels, warps along pixels, warps along channels, pipeline stages, blocks per multiprocessor).
// The rest of a block's eight warps share out the depth.
#define TL_CONV_TILES(X)  \
  X(128, 128, 2, 4, 3, 2) \
  X(128, 64, 4, 2, 3, 3)  \
  X(128, 32, 8, 1, 3, 3)  \
  X(64, 64, 2, 2, 5, 3)   \
  X(64, 32, 4, 1, 6, 4)   \
  X(32, 64, 2, 2, 6, 4)   \
  X(32, 32, 2, 1, 6, 4)   \
  X(32, 16, 2, 1, 8, 4)   \
  X(16, 32, 1, 2, 8, 4)

// X(kernel size, stride, output rows per thread). With one row per thread the stride is free.
#define TL_DEPTHWISE_STRIPS(X) X(3, 1, 1) X(3, 1, 2) X(3, 1, 4) X(3, 1, 7) X(3, 2, 2) X(3, 2, 4) X(5, 1, 1) X(5, 1, 4)

// A "quad" is four neighbouring floats. It moves as one 16-byte vector when the `aligned` flag allows.
struct ConvParams {
  TldConv op;
  Divisor channel_tiles, output_columns, output_rows, inputs, kernel_columns;
  int32_t pixels, depth, slabs, slabs_per_split, rows_per_split;
  int32_t aligned_inputs, aligned_outputs;
};

struct FilterParams {
  TldFilter op;
  Divisor quads, output_columns, strips, kernel_columns;
  int32_t threads, aligned;
};

struct MapParams {
  TldMap op;
  Divisor dims[TLD_MAX_RANK];  // the last counts quads if `aligned`
  int32_t threads, aligned;
};

struct ReduceParams {
  TldReduce op;
  Divisor inner;
  int32_t lines, lanes;  // `lanes` threads, a power of two, share each line
};

struct ResampleParams {
  TldResample op;
  Divisor quads, output_columns, output_rows;
  int32_t threads, aligned;
};

}  // namespace tl::cuda
