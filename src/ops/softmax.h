#pragma once

#include <array>

#include "graph/op.h"

namespace tl {

// exp(beta * x) / sum(exp(beta * x)) along the last axis, or its logarithm.
struct Softmax {
  static constexpr std::string_view kName = "Softmax";

  float beta = 1;
  bool log = false;

  // For 8-bit inputs: exp(beta * (x - the row's maximum)), by the number of steps that x lies below that maximum, in
  // units of 2^-23. Integers add up alike in any order. Each result is QuantizedRange::Round of
  // float(weight) * (1 / (float(the row's sum) * the output's scale)).
  std::array<int32_t, 256> Weights(const TensorType& input) const;

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

}  // namespace tl
