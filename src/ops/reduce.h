// Ops that combine the elements along axes.
#pragma once

#include <bitset>

#include "graph/op.h"
#include "ops/clamp.h"

namespace tl {

using AxisSet = std::bitset<kMaxRank>;

// A tensor seen as [outer, length, inner], with the axes of interest in the middle.
struct AxisSplit {
  int64_t outer = 1;
  int64_t length = 1;
  int64_t inner = 1;

  static AxisSplit At(const Shape& shape, int axis) { return Over(shape, axis, axis + 1); }
  static AxisSplit Over(const Shape& shape, int first, int last) {
    return {shape.Count(0, first), shape.Count(first, last), shape.Count(last, shape.rank())};
  }
};

// Inputs: x, and a list of axes, which may be negative or repeat. The output has the input's element type.
// kMax and kMin pass over NaN. The forms that do not are for floats.
struct Reduce {
  static constexpr std::string_view kName = "Reduce";
  enum class Kind { kSum, kMean, kProd, kMax, kMin, kAny, kAll, kMaxOrNan, kMinOrNan };

  Kind kind = Kind::kSum;
  bool keep_dims = false;

  static constexpr bool IsMax(Kind kind) { return kind == Kind::kMax || kind == Kind::kMaxOrNan; }
  static constexpr bool IsMin(Kind kind) { return kind == Kind::kMin || kind == Kind::kMinOrNan; }
  static AxisSet Axes(const Shape& input, const Tensor& axes);

  // A quantised sum or mean is QuantizedRange::Round of this times float(the sum of `count` stored - zero point).
  float SumScale(const TensorType& input, const TensorType& output, int64_t count) const;

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// Inputs: x, and one axis, which the output lacks. It gives the first of equal extremes, as int32 or int64.
struct ArgReduce {
  static constexpr std::string_view kName = "ArgReduce";
  enum class Kind { kMax, kMin };

  Kind kind = Kind::kMax;

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// Running sums, or other totals. Inputs: x, and one axis.
struct CumulativeSum {
  static constexpr std::string_view kName = "CumulativeSum";
  enum class Kind { kSum, kProduct, kLogSumExp };

  bool exclusive = false;
  bool reverse = false;
  Kind kind = Kind::kSum;

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// Combines the slices of x that share an id. Inputs: x; ids, shaped as its leading dimensions; and the number of
// segments, with which negative ids drop their slices. Without that number, the ids must be a sorted list.
struct SegmentReduce {
  static constexpr std::string_view kName = "SegmentReduce";

  Reduce::Kind kind = Reduce::Kind::kSum;  // Sum, product, maximum or minimum.

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// Combines each window of x with a starting value. Inputs: x; that value; and the windows' sizes, strides and
// dilations, each a list with a number for every axis. There is no padding.
struct WindowReduce {
  static constexpr std::string_view kName = "WindowReduce";

  Reduce::Kind kind = Reduce::Kind::kSum;  // Any but the mean.

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// The k greatest along the last axis, in falling order, and their indices. Inputs: x and k.
// Of equal elements the first comes first, and NaN is less than any number.
struct TopK {
  static constexpr std::string_view kName = "TopK";

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

}  // namespace tl
