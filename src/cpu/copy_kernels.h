// Kernels that move bytes.
#pragma once

#include <array>
#include <cstddef>

#include "cpu/isa.h"
#include "ops/strided_copy.h"

namespace tl::cpu {

// The three innermost loops of a copy, in bytes. A run is adjacent in the output. In the input it is adjacent too, or
// it is one element, repeated.
struct CopyBlock {
  enum Level : uint8_t { kRows, kColumns, kRun };

  std::array<StridedCopy::Axis, 3> axes;

  const StridedCopy::Axis& rows() const { return axes[kRows]; }
  const StridedCopy::Axis& columns() const { return axes[kColumns]; }
  int64_t bytes() const { return axes[kRun].count; }
};

using CopyKernel = void (*)(const std::byte* from, std::byte* to, const CopyBlock& block);

struct CopyKernels {
  CopyKernel copy;
  std::array<CopyKernel, 4> fill;  // Repeats an element of 1, 2, 4 or 8 bytes.

  // For runs of 1, 2, 4 or 8 bytes, where neighbouring rows are adjacent in the input, and columns in the output.
  std::array<CopyKernel, 4> transpose;

  // Writes `count` runs one after another, choosing them by every `step`th of `indices`.
  void (*gather)(const std::byte* from, std::byte* to, int64_t bytes, const int32_t* indices, int step, int64_t count);
};
TL_DECLARE_KERNELS(CopyKernels);

// From `runs` of `words` of four bytes, `stride` bytes apart, to rows of `width` words that have one from each run.
inline void TransposeInto(Isa isa, const std::byte* from, int64_t stride, int64_t runs, int64_t words, std::byte* to,
                          int64_t width) {
  const CopyBlock block{
      {{{.count = words, .from = 4, .to = 4 * width}, {.count = runs, .from = stride, .to = 4}, {.count = 4}}}};
  SelectCopyKernels(isa).transpose[2](from, to, block);
}

}  // namespace tl::cpu
