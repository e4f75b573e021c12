// Ops that put a value around or between the elements.
#pragma once

#include "ops/integer_list.h"
#include "ops/strided_copy.h"

namespace tl {

// Inputs: x, paddings [rank, 2], and for kConstant an optional value, by default 0 (the zero point, if quantised).
struct Pad {
  static constexpr std::string_view kName = "Pad";
  enum class Mode {
    kConstant,
    kReflect,    // c b | a b c | b a
    kSymmetric,  // b a | a b c | c b
  };
  using Amounts = Margins;

  Mode mode = Mode::kConstant;

  Amounts Geometry(const Shape& input, const Tensor& paddings) const;
  void Infer(InferContext& context) const;
  void Copies(const CopyContext& context) const;
  void Run(RunContext& context) const { RunCopies(*this, context); }
};

// Inputs: x, the distance between its elements along each axis, and the value for the gaps.
struct Dilate {
  static constexpr std::string_view kName = "Dilate";

  void Infer(InferContext& context) const;
  void Copies(const CopyContext& context) const;
  void Run(RunContext& context) const { RunCopies(*this, context); }
};

}  // namespace tl
