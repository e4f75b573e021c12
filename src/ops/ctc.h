#pragma once

#include "graph/op.h"

namespace tl {

// Reads labels from the scores of a network that was trained with connectionist temporal classification.
// Inputs: scores [time, batch, classes], and the length of each sequence. The labels of a path are a sparse int64
// matrix [batch, longest]. Outputs: the indices of each path, then the values of each, then their shapes, and last
// their scores [batch, paths].
struct CtcDecode {
  static constexpr std::string_view kName = "CtcDecode";

  // A beam search gives logarithms of probabilities. Without a beam there is one path, of the best class at each time,
  // and its score is minus the sum of theirs.
  int64_t beam_width = 0;
  int64_t blank = -1;          // Counted from the end if negative.
  bool merge_repeats = false;  // A beam search then merges even those that a blank parted.

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

}  // namespace tl
