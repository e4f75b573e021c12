// The recurrent layers that have no gates. Their states are inputs and outputs like any other.
#pragma once

#include "ops/elementwise.h"
#include "ops/fixed_point.h"
#include "ops/recurrence.h"

namespace tl {

// hidden = activation(x + weights * hidden), in float32. See Cell for the operands.
struct Rnn {
  static constexpr std::string_view kName = "Rnn";

  Sequence sequence;
  Unary activation;

  void Infer(InferContext& context) const;
  Step Compile(const PlanNode& node, NodeCompiler compile) const;
  void Run(RunContext& context) const;
};

// The second half of an SVDF layer: each feature is filtered over time, and each unit sums `rank` filters.
// Inputs: features [batch, F], filters [F, memory], optional bias [F / rank], and the last `memory` values of each
// feature, oldest first. Outputs: [batch, F / rank], and the new memory. All are float32, or else the types are int32,
// int16, int32, int16 and the outputs int8 and int16.
struct Svdf {
  static constexpr std::string_view kName = "Svdf";

  int64_t rank = 1;
  FixedMultiplier multiplier;  // From an integer sum to the output.

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

}  // namespace tl
