// Ops that tell what lies under a sliding window, channels last.
#pragma once

#include <vector>

#include "ops/pool.h"
#include "ops/strided_copy.h"

namespace tl {

// Inputs: x [batch, space..., channels] of any type, and the value of its padding. The output is
// [batch, places..., taps, channels].
struct Patches {
  static constexpr std::string_view kName = "Patches";

  std::vector<Window> windows;
  std::vector<int64_t> sizes;
  bool flat = false;  // The last two axes are one.

  void Infer(InferContext& context) const;
  void Copies(const CopyContext& context) const;
  void Run(RunContext& context) const { RunCopies(*this, context); }
};

// The dilation of morphology: for each channel, the greatest sum of an input and its weight. Inputs: x, and weights
// [rows, columns, channels]. A window that covers only padding gives the least finite number.
struct MaxPlusFilter {
  static constexpr std::string_view kName = "MaxPlusFilter";

  Window rows;
  Window columns;

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// Outputs: the first maximum of each window, and its offset in the image, as int32 or int64.
struct MaxPoolWithOffsets {
  static constexpr std::string_view kName = "MaxPoolWithOffsets";

  PoolWindow window;
  bool whole_batch = false;  // Offsets count from the first image.

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// Puts each element at a pixel of its own channel, among zeros; of two for one pixel, the later stays. Inputs: x; the
// pixels, as row * width + column, float32 like x and in its shape; and the new height and width.
struct UnpoolToPixels {
  static constexpr std::string_view kName = "UnpoolToPixels";

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// A Pool of the maximum whose window is computed. Inputs: x, and its sizes and strides along all four axes.
struct VariableMaxPool {
  static constexpr std::string_view kName = "VariableMaxPool";

  bool same = false;

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

}  // namespace tl
