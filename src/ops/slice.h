// Ops that read or write a box within a tensor.
#pragma once

#include "ops/strided_copy.h"

namespace tl {

// Inputs: x, begin and size. A size of -1 reaches the end.
struct Slice {
  static constexpr std::string_view kName = "Slice";

  void Infer(InferContext& context) const;
  void Copies(const CopyContext& context) const;
  void Run(RunContext& context) const { RunCopies(*this, context); }
};

// NumPy's x[begin:end:stride]. Inputs: x, begin, end and strides. Bit i of a mask is about entry i of those lists.
struct StridedSlice {
  static constexpr std::string_view kName = "StridedSlice";

  uint32_t begin_mask = 0;     // x[:end]
  uint32_t end_mask = 0;       // x[begin:]
  uint32_t ellipsis_mask = 0;  // x[...]
  uint32_t new_axis_mask = 0;  // x[None]
  uint32_t shrink_mask = 0;    // x[begin]
  bool end_is_offset = false;  // x[begin:begin + end]

  void Infer(InferContext& context) const;
  void Copies(const CopyContext& context) const;
  void Run(RunContext& context) const { RunCopies(*this, context); }
};

// NumPy's x[begin:end:stride] = value. Inputs: those of `slice`, and a value with the shape that it would give.
struct StridedUpdate {
  static constexpr std::string_view kName = "StridedUpdate";

  StridedSlice slice;

  void Infer(InferContext& context) const;
  void Copies(const CopyContext& context) const;
  void Run(RunContext& context) const { RunCopies(*this, context); }
};

// Inputs: x, a box of the same rank, and where in x to write it. The position is clamped so that the box fits.
struct UpdateSlice {
  static constexpr std::string_view kName = "UpdateSlice";

  void Infer(InferContext& context) const;
  void Copies(const CopyContext& context) const;
  void Run(RunContext& context) const { RunCopies(*this, context); }
};

}  // namespace tl
