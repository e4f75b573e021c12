#pragma once

#include "graph/op.h"

namespace tl {

// The end of an SSD that lists only what it finds. Inputs, float32 and in any shapes of these sizes: offsets
// [batch, P, 1 or classes, 4], scores [batch, P, classes], and [1, 2, 4 * P], the corners and then the variances of the
// priors. The output is [1, 1, rows, 7]: image, class, score, left, top, right and bottom, ordered by image, class and
// falling score. If nothing is found at all, each image has one row, with -1 after its number.
struct DetectInPriors {
  static constexpr std::string_view kName = "DetectInPriors";
  enum class Coding {
    kCorners,        // The offsets are added to the prior's corners.
    kScaledCorners,  // So too, in units of its size.
    kCentreAndSize,  // They move its centre in those units, and add to the logarithms of its size.
  };

  int64_t classes = 0;
  int64_t background = 0;  // A class that is never listed.
  bool shared_boxes = true;
  Coding coding = Coding::kCorners;
  bool uses_variances = true;         // They scale the offsets.
  bool clips = false;                 // Corners are brought into [0, 1], before suppression.
  float min_score = 0;                // To exceed.
  int64_t candidates_per_class = -1;  // Before suppression. A negative number is no limit.
  float max_overlap = 0;
  float overlap_decay = 1;      // While max_overlap is above 0.5, each box that is chosen multiplies it by this.
  int64_t max_detections = -1;  // Of an image.

  int64_t CountPriors(const Shape& offsets, const Shape& scores, const Shape& priors) const;  // Checks the shapes.
  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

}  // namespace tl
