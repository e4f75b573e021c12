#pragma once

#include <vector>

#include "graph/op.h"

namespace tl::tf {

// Reads features from serialised Example or SequenceExample messages: one, or a list, which gives each output a first
// axis. Inputs: the messages; the key of each feature; the dense sequences that may be missing, as their keys or as a
// bool for each; and the default of each dense feature that is no sequence.
struct ParseExamples {
  static constexpr std::string_view kName = "ParseExamples";

  struct Feature {
    enum class Layout {
      kSparse,  // Outputs: indices, values and shape.
      kDense,   // Outputs: the values and, of a sequence, its lengths.
      kRagged,  // Outputs: the values, row splits and, of a sequence, those of its steps.
    };

    Layout layout = Layout::kDense;
    bool sequence = false;
    DType dtype = DType::kF32;
    Shape shape;  // Of a dense value. Its first size may be -1: the default then pads it to the longest.

    int output_count() const { return layout == Layout::kSparse ? 3 : (layout == Layout::kDense ? 1 : 2) + sequence; }
    bool has_default() const { return layout == Layout::kDense && !sequence; }
    bool is_padded() const { return has_default() && shape.rank() > 0 && shape[0] == -1; }
  };

  std::vector<Feature> features;

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

}  // namespace tl::tf
