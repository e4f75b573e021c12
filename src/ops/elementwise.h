// Ops that compute each element from the elements at the same place.
#pragma once

#include <vector>

#include "graph/op.h"
#include "ops/clamp.h"

namespace tl {

// The output has the input's element type and shape. A quantised result that is not a number takes the least value.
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
    kSoftplus,  // log(1 + exp(x))
    kMish,      // x * tanh(softplus(x))
    kErf,
    kErfc,
    kAbs,
    kNeg,
    kSign,
    kSquare,
    kSqrt,
    kRsqrt,
    kExp,
    kExpm1,
    kLog,
    kLog1p,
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

// Two inputs of one element type, broadcast together. The output has that type too, but a product of quantised int16
// may be 8-bit. Integers wrap, and to divide one by 0 is an Error.
struct Binary {
  static constexpr std::string_view kName = "Binary";
  enum class Kind {
    kAdd,
    kSub,
    kMul,
    kDiv,
    kMaximum,  // These two give the second input if either is NaN.
    kMinimum,
    kMaximumOrNan,
    kMinimumOrNan,
    kSquaredDifference,
    kPrelu,
    kPow,
    kFloorDiv,
    kFloorMod,
    kRemainder,  // It has the sign of the first input.
    kAtan2,
    kLogicalAnd,
    kLogicalOr,
    kBitwiseAnd,
    kBitwiseOr,
    kBitwiseXor,
    kLeftShift,
    kRightShift,
  };

  Kind kind = Kind::kAdd;
  Clamp clamp;

  // Whether it works on stored integers, whatever their quantisation.
  bool IgnoresScale() const;
  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// The arithmetic of a Binary on quantised operands, which vector kernels reproduce bit for bit. Below, a and b are
// stored values less their zero points.
struct QuantizedBinary {
  int32_t a_zero_point = 0;
  int32_t b_zero_point = 0;
  QuantizedRange range;

  // If `shift` is not 0, this is a sum or difference in integers, rounded half up and then brought into `range`:
  // (a * a_multiplier + b * b_multiplier + (1 << (shift - 1))) >> shift.
  int32_t a_multiplier = 0;
  int32_t b_multiplier = 0;
  int shift = 0;

  // Otherwise it is range.Round(op(a * a_scale, b * b_scale) * y_scale), in float32.
  float a_scale = 1;
  float b_scale = 1;
  float y_scale = 1;

  static QuantizedBinary Of(const Binary& op, const TensorType& a, const TensorType& b, const TensorType& y);
};

// Two inputs of one element type, broadcast together. The output is bool.
struct Compare {
  static constexpr std::string_view kName = "Compare";
  enum class Kind { kEqual, kNotEqual, kLess, kLessEqual, kGreater, kGreaterEqual };

  Kind kind = Kind::kEqual;  // Quantised operands are compared as whole multiples of 1/256.
  bool any_shapes = false;   // Inputs that cannot be broadcast together are unequal, and give a scalar.

  bool Mismatches(const Shape& a, const Shape& b) const;  // Whether that is the case.
  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// Inputs: a bool condition, the values where it holds, and those where it does not, all broadcast together.
struct Select {
  static constexpr std::string_view kName = "Select";

  bool by_rows = false;  // Nothing is broadcast, but the condition may be a scalar, or a list along the first axis.

  // The condition's shape, as it is broadcast.
  Shape ConditionShape(const Shape& condition, const Shape& values) const;
  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// The same real numbers in the output's format: quantises, dequantises, requantises, or widens float16.
struct Convert {
  static constexpr std::string_view kName = "Convert";

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// The stored numbers in the output's element type, whatever their quantisation. See NumberFormat for those that do not
// fit.
struct Cast {
  static constexpr std::string_view kName = "Cast";

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// From complex64 to float32, or from complex128 to float64.
struct ComplexPart {
  static constexpr std::string_view kName = "ComplexPart";
  enum class Kind { kReal, kImaginary, kMagnitude };

  Kind kind = Kind::kReal;

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// Rounds float32 to evenly spaced levels between `low` and `high`, which are shifted so that 0 is a level.
struct FakeQuantize {
  static constexpr std::string_view kName = "FakeQuantize";

  float low = 0;
  float high = 0;
  int bits = 8;
  bool narrow_range = false;  // One level fewer.

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// How many boundaries are not above each element, as int32.
struct Bucketize {
  static constexpr std::string_view kName = "Bucketize";

  std::vector<float> boundaries;  // Sorted.

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

}  // namespace tl
