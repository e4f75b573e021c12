#pragma once

#include <vector>

#include "graph/op.h"
#include "ops/fixed_point.h"

namespace tl {

// The matrix product inside quantised recurrent layers. Inputs: 8-bit x [..., K], 8-bit weights [N, K], and an optional
// int32 bias. The sums wrap in int32, and are rescaled in fixed point to give int32 [..., N].
struct FixedDense {
  static constexpr std::string_view kName = "FixedDense";

  int32_t input_zero_point = 0;  // In [-255, 255], as is the next.
  int32_t weights_zero_point = 0;
  std::vector<FixedMultiplier> multipliers;  // Each serves an equal run of the N outputs.

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

}  // namespace tl
