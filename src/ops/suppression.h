// Ops that choose among overlapping boxes. Of equal scores, the box with the lower index comes first.
#pragma once

#include "graph/op.h"

namespace tl {

// Inputs: boxes [N, 4] as two opposite corners, scores [N], and the scalars: the most boxes to choose, the limit on
// overlap (intersection over union), the score to exceed, and with `soft` the sigma of Soft-NMS.
// Outputs: the indices; with `soft` their scores; and their number.
struct NonMaxSuppression {
  static constexpr std::string_view kName = "NonMaxSuppression";
  enum class Limit {
    kReached,   // An overlap suppresses a box if it reaches the limit, whatever sigma is.
    kExceeded,  // If it exceeds the limit, and sigma is 0.
  };

  bool soft = false;
  Limit limit = Limit::kReached;
  bool padded = true;           // The lists are filled up with zeros to the most.
  bool given_overlaps = false;  // Input 0 is the overlaps [N, N] themselves.

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// Suppresses within each class, and lists the best boxes of all classes. Inputs: boxes [batch, N, 1 or classes, 4],
// scores [batch, N, classes], and the scalars: the most boxes of a class, the most of all, the overlap to exceed and
// the score to exceed. Outputs, padded with zeros: boxes [batch, M, 4], scores and classes [batch, M], counts [batch].
struct SuppressInClasses {
  static constexpr std::string_view kName = "SuppressInClasses";

  bool pad_per_class = false;  // M is no more than the classes can fill.
  bool clip = true;            // To [0, 1], once the boxes are chosen.

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

}  // namespace tl
