// Ops that compute each element from the elements at the same place.
#pragma once

#include "graph/op.h"
#include "ops/clamp.h"

namespace tl {

// The output has the input's element type and shape.
struct Unary {
  static constexpr std::string_view kName = "Unary";
  enum class Kind {
    kClamp,  // The ReLU family.
    kLeakyRelu,
    kElu,
    kGelu,
    kGeluTanh,
    kHardSwish,
    kSigmoid,
    kSwish,  // x * sigmoid(x). Only a pass makes it, and only for float32.
    kTanh,
    kAbs,
    kNeg,
    kSign,
    kSquare,
    kSqrt,
    kRsqrt,
    kExp,
    kLog,
    kSin,
    kCos,
    kFloor,
    kCeil,
    kRound,
    kLogicalNot,
  };

  Kind kind = Kind::kClamp;
  Clamp clamp;      // Of kClamp.
  float alpha = 0;  // Of kLeakyRelu.

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// Two inputs of one element type, broadcast together. The output has that type too.
struct Binary {
  static constexpr std::string_view kName = "Binary";
  enum class Kind {
    kAdd,
    kSub,
    kMul,
    kDiv,
    kMaximum,
    kMinimum,
    kSquaredDifference,
    kPrelu,
    kPow,
    kFloorDiv,
    kFloorMod,
    kAtan2,
    kLogicalAnd,
    kLogicalOr,
    kBitwiseXor,
    kRightShift,
  };

  Kind kind = Kind::kAdd;
  Clamp clamp;

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// The same real numbers in the output's format: quantises, dequantises, requantises, or widens float16.
struct Convert {
  static constexpr std::string_view kName = "Convert";

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

}  // namespace tl
