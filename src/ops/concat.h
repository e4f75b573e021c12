// Ops that join tensors along an axis, or part them.
#pragma once

#include "ops/strided_copy.h"

namespace tl {

// The inputs have one element type. Where their scales differ from the output's, an importer converts them first.
// Scalars count as lists of one.
struct Concat {
  static constexpr std::string_view kName = "Concat";

  int64_t axis = 0;

  void Infer(InferContext& context) const;
  void Copies(const CopyContext& context) const;
  void Run(RunContext& context) const { RunCopies(*this, context); }
};

// The same, with the axis as a last input.
struct ConcatAlong {
  static constexpr std::string_view kName = "ConcatAlong";

  void Infer(InferContext& context) const;
  void Copies(const CopyContext& context) const;
  void Run(RunContext& context) const { RunCopies(*this, context); }
};

// Stacks inputs of one shape along a new axis.
struct Pack {
  static constexpr std::string_view kName = "Pack";

  int64_t axis = 0;  // In the output.

  void Infer(InferContext& context) const;
  void Copies(const CopyContext& context) const;
  void Run(RunContext& context) const { RunCopies(*this, context); }
};

// One output, without the axis, for each index along it.
struct Unpack {
  static constexpr std::string_view kName = "Unpack";

  int64_t axis = 0;

  void Infer(InferContext& context) const;
  void Copies(const CopyContext& context) const;
  void Run(RunContext& context) const { RunCopies(*this, context); }
};

// Inputs: x, the axis, and optionally the sizes of the parts, in which one -1 stands for what is left. Without sizes
// the parts are equal.
struct Split {
  static constexpr std::string_view kName = "Split";

  void Infer(InferContext& context) const;
  void Copies(const CopyContext& context) const;
  void Run(RunContext& context) const { RunCopies(*this, context); }
};

}  // namespace tl
