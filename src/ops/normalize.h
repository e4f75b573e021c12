// Ops that scale each element by the squares of its neighbours along the last axis.
#pragma once

#include "graph/op.h"

namespace tl {

// x / max(sqrt(sum(x^2)), epsilon)
struct L2Normalize {
  static constexpr std::string_view kName = "L2Normalize";

  float epsilon = 1e-6F;

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// x / (bias + alpha * sum(x^2))^beta, with the sum over the channels at most `radius` away.
struct LocalResponseNormalize {
  static constexpr std::string_view kName = "LocalResponseNormalize";

  int64_t radius = 0;
  float bias = 1;
  float alpha = 1;
  float beta = 0.5F;

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

}  // namespace tl
