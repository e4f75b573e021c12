#pragma once

#include "ops/recurrence.h"

namespace tl {

// A float32 LSTM that gives every intermediate result. See Cell. With U units, its one state is [batch, 7 * U]: the
// parts below. Inputs: the gates' sums [time, batch, 4 * U], recurrent weights [U, 4 * U], the state, and optionally
// the peepholes of the input, forget and output gates, [3, U].
struct TracedLstm {
  static constexpr std::string_view kName = "TracedLstm";
  enum Part { kInput, kCell, kForget, kOutput, kCandidate, kSquashedCell, kHidden, kPartCount };

  bool forget_first = false;  // The sums are input, forget, candidate, output; otherwise the middle two change places.
  float forget_bias = 0;
  float cell_limit = 0;  // On magnitudes, if above 0.

  void Infer(InferContext& context) const;
  Step Compile(const PlanNode& node, NodeCompiler compile) const;
  void Run(RunContext& context) const;
};

}  // namespace tl
