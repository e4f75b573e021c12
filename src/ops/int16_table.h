// Functions of int16 tensors as piecewise-linear tables. Models were calibrated with these approximations, which can be
// many steps from the exact function.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>

#include "base/function_ref.h"

namespace tl {

// A knot between linear pieces, moved so that the error is shared between the knot and the middle of the next piece.
// The arguments are the function's values in steps of the result.
template <class Real>
Real BalancedKnot(Real at_knot, Real at_middle, Real at_next) {
  const Real knot = std::round(at_knot);
  return knot - std::round((std::round((at_next + knot) / 2) - std::round(at_middle)) / 2);
}

// 512 pieces over the whole range of the input.
class Int16Table {
 public:
  // The knots are computed in Real, whose rounding shows in them.
  template <class Real>
  Int16Table(Real input_scale, int32_t input_zero_point, Real output_scale, FunctionRef<Real(Real)> function) {
    const Real first = input_scale * static_cast<Real>(-32768 - input_zero_point);
    const Real last = input_scale * static_cast<Real>(32767 - input_zero_point);
    const Real step = (last - first) / kPieces;
    const Real inverse = 65536 / (output_scale * 32767 - output_scale * -32768);
    const auto steps = [&](Real x) { return function(x) * inverse; };
    const auto store = [](Real knot) {
      return static_cast<int16_t>(std::min<Real>(32767, std::max<Real>(-32768, knot)));
    };
    for (int i = 0; i < kPieces; ++i) {
      const Real x = first + static_cast<Real>(i) * step;
      const Real here = steps(x);
      const Real knot = BalancedKnot(here, steps(x + step / 2), steps(first + static_cast<Real>(i + 1) * step));
      knots_[i] = store(std::isfinite(knot) ? knot : here);
    }
    knots_[kPieces] = store(std::round(steps(last)));
  }

  // An argument beyond int16 saturates.
  int16_t operator()(int64_t argument) const {
    const auto position = static_cast<int32_t>(std::clamp<int64_t>(argument + 32768, 0, 65535));
    const int32_t left = knots_[position / 128];
    const int32_t right = knots_[position / 128 + 1];
    return static_cast<int16_t>(left + (((right - left) * (position % 128) + 64) >> 7));
  }

 private:
  static constexpr int kPieces = 512;

  std::array<int16_t, kPieces + 1> knots_;
};

}  // namespace tl
