// Random numbers from Philox 4x32-10 (Salmon et al., 2011): for the same seeds, the same as TensorFlow's.
#pragma once

#include <string>

#include "graph/op.h"

namespace tl {

// A stream goes on from run to run, and starts again when the state is reset.
struct RandomStream {
  std::string name;  // Of its resource.
  int64_t seed = 0;  // If both are 0, the system chooses.
  int64_t seed2 = 0;
};

// Its input is the shape of its float32 output.
struct RandomFill {
  static constexpr std::string_view kName = "RandomFill";
  static constexpr OpTraits kTraits = {.stateful = true};
  enum class Distribution {
    kUniform,  // In [0, 1).
    kNormal,
  };

  Distribution distribution = Distribution::kUniform;
  RandomStream stream;

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// Inputs: logits [batch, classes] and a count. Draws that many classes for each row, as int32 or int64.
struct Multinomial {
  static constexpr std::string_view kName = "Multinomial";
  static constexpr OpTraits kTraits = {.stateful = true};

  RandomStream stream;

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

}  // namespace tl
