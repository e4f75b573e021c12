// Random numbers from Philox: for the same seeds, the same as TensorFlow's.
#pragma once

#include <string>

#include "graph/op.h"
#include "ops/philox.h"

namespace tl {

// A stream with a name goes on from run to run, and starts again when the state is reset. One without starts where the
// op's last three inputs say: a key uint64[1], a counter uint64[2], and the number of an algorithm, which is Philox.
struct RandomStream {
  static constexpr uint64_t kBlocksPerNumber = 256;  // What a run sets aside, which is far more than it uses.

  std::string name;  // Of its resource.
  int64_t seed = 0;  // If both are 0, the system chooses.
  int64_t seed2 = 0;

  // Checks that the op has `count` inputs before those of the stream.
  void ExpectInputs(const InferContext& context, int count) const;

  // The next run will start `blocks` further on.
  Philox Take(const RunContext& context, uint64_t blocks) const;
};

inline constexpr OpTraits kRandomTraits = {.stateful = true, .removable = true};

Shape GivenShape(const InferContext& context);  // From input 0.

// Its input is the shape of its output.
struct RandomFill {
  static constexpr std::string_view kName = "RandomFill";
  static constexpr OpTraits kTraits = kRandomTraits;
  enum class Distribution {
    kUniform,  // In [0, 1).
    kNormal,
    kTruncatedNormal,  // Within two deviations.
    kBits,             // Any integer of 32 or 64 bits.
    kIntegers,         // Two more inputs give the least, and one more than the greatest.
  };

  Distribution distribution = Distribution::kUniform;
  RandomStream stream;
  bool contiguous = false;  // A run starts where the last one stopped.

  Philox Start(const RunContext& context) const;
  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// Inputs: logits [batch, classes] and a count. Draws that many classes for each row, as int32 or int64.
struct Multinomial {
  static constexpr std::string_view kName = "Multinomial";
  static constexpr OpTraits kTraits = kRandomTraits;

  RandomStream stream;

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// Its input, in a random order along the first axis.
struct Shuffle {
  static constexpr std::string_view kName = "Shuffle";
  static constexpr OpTraits kTraits = kRandomTraits;

  RandomStream stream;

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// Inputs: a shape, and the parameters of a distribution as float64. The output is of any real type.
struct RandomDraw {
  static constexpr std::string_view kName = "RandomDraw";
  static constexpr OpTraits kTraits = kRandomTraits;
  enum class Distribution {
    kGamma,          // Of a shape parameter.
    kPoisson,        // Of a rate.
    kBinomial,       // Of a count and a probability.
    kBoundedNormal,  // Of a mean, a deviation, and the least and greatest values.
  };
  enum class Layout {
    kBroadcast,  // The parameters are broadcast to the shape.
    kAppended,   // The output has the shape, followed by that of the parameter.
    kByRows,     // Each parameter is one number, or has one for each index of the first axis.
  };

  Distribution distribution = Distribution::kGamma;
  Layout layout = Layout::kBroadcast;
  RandomStream stream;

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// From a seed of two integers to a key and a counter.
struct ScrambleSeed {
  static constexpr std::string_view kName = "ScrambleSeed";

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// Inputs: a state (int64: a counter of two elements, a key, and anything), an algorithm, and integers whose product is
// how many numbers will be drawn. Outputs: the state after that; and the key, the counter, and both as int64[3],
// before.
struct AdvanceRandomState {
  static constexpr std::string_view kName = "AdvanceRandomState";

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

}  // namespace tl
