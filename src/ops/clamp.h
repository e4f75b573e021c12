// The fused activation of an op, and the rounding that ends quantised arithmetic.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

#include "graph/tensor.h"

namespace tl {

// Bounds on a result, in real numbers. ReLU6 is {0, 6}.
struct Clamp {
  float low = -std::numeric_limits<float>::infinity();
  float high = std::numeric_limits<float>::infinity();

  // NaN stays NaN.
  float operator()(float x) const { return std::min(std::max(x, low), high); }
  bool operator==(const Clamp&) const = default;
};

// The stored values that a quantised result may take.
struct QuantizedRange {
  int32_t zero_point = 0;
  int32_t low = 0;
  int32_t high = 0;

  // For an int8, uint8 or int16 tensor with one scale. Any other is an Error.
  static QuantizedRange Of(const TensorType& type, const Clamp& clamp = {});

  // Stores a result that is counted in steps of the scale: clamps, rounds half to even, and adds the zero point.
  // Vector kernels reproduce this bit for bit.
  int32_t Round(float steps) const {
    const float bounded =
        std::min(static_cast<float>(high - zero_point), std::max(static_cast<float>(low - zero_point), steps));
    return static_cast<int32_t>(std::lrintf(bounded)) + zero_point;
  }
};

}  // namespace tl
