// Ops that put the same elements in another order.
#pragma once

#include "ops/strided_copy.h"

namespace tl {

// Inputs: x and a permutation. Axis i of the output is axis permutation[i] of x.
struct Transpose {
  static constexpr std::string_view kName = "Transpose";

  static Shape Permutation(const Shape& input, const Tensor& permutation);  // Checked, and with no negative axis.
  void Infer(InferContext& context) const;
  void Copies(const CopyContext& context) const;
  void Run(RunContext& context) const { RunCopies(*this, context); }
};

// Inputs: x and the axes to reverse.
struct Reverse {
  static constexpr std::string_view kName = "Reverse";

  void Infer(InferContext& context) const;
  void Copies(const CopyContext& context) const;
  void Run(RunContext& context) const { RunCopies(*this, context); }
};

// Inputs: x, shifts, and the axis of each. What is shifted past the end of an axis comes back at its start.
struct Roll {
  static constexpr std::string_view kName = "Roll";

  void Infer(InferContext& context) const;
  void Copies(const CopyContext& context) const;
  void Run(RunContext& context) const { RunCopies(*this, context); }
};

// NHWC. Spreads the channels of each pixel over a block x block square.
struct DepthToSpace {
  static constexpr std::string_view kName = "DepthToSpace";

  int64_t block = 1;

  void Infer(InferContext& context) const;
  void Copies(const CopyContext& context) const;
  void Run(RunContext& context) const { RunCopies(*this, context); }
};

// The inverse of DepthToSpace.
struct SpaceToDepth {
  static constexpr std::string_view kName = "SpaceToDepth";

  int64_t block = 1;

  void Infer(InferContext& context) const;
  void Copies(const CopyContext& context) const;
  void Run(RunContext& context) const { RunCopies(*this, context); }
};

// Inputs: x, a block size for each of M axes after the first, and paddings [M, 2]. Each position within a block of the
// padded input becomes a batch of its own.
struct SpaceToBatch {
  static constexpr std::string_view kName = "SpaceToBatch";

  void Infer(InferContext& context) const;
  void Copies(const CopyContext& context) const;
  void Run(RunContext& context) const { RunCopies(*this, context); }
};

// The inverse of SpaceToBatch. Inputs: x, the block sizes, and what to crop, [M, 2].
struct BatchToSpace {
  static constexpr std::string_view kName = "BatchToSpace";

  void Infer(InferContext& context) const;
  void Copies(const CopyContext& context) const;
  void Run(RunContext& context) const { RunCopies(*this, context); }
};

}  // namespace tl
