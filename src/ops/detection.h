#pragma once

#include <array>

#include "graph/op.h"

namespace tl {

// The end of an SSD. Inputs, float32 or quantised to 8 bits: offsets [1, N, 4 or more], scores [1, N, classes] with or
// without a first column for the background, and anchors [N, 4] as (y, x, height, width). Outputs, all float32:
// boxes [1, M, 4] as (top, left, bottom, right), classes [1, M], scores [1, M] and the number of detections [1], where
// M is max_detections * classes_per_detection. Of equal scores, the box with the lower index comes first.
struct DetectBoxes {
  static constexpr std::string_view kName = "DetectBoxes";

  int64_t classes = 0;
  int64_t max_detections = 0;
  bool per_class = false;              // Suppresses within each class, and not among boxes by their best class.
  int64_t classes_per_detection = 1;   // Listed for each box, without `per_class`.
  int64_t detections_per_class = 100;  // With `per_class`.
  float min_score = 0;
  float max_overlap = 0;
  std::array<float, 4> divisors{};  // Of the offsets.

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

}  // namespace tl
