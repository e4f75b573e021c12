// Features of text for small on-device language models.
#pragma once

#include "graph/op.h"

namespace tl {

// Splits the first string of its input into words, and lists the runs of `size` words, joined by spaces, in which at
// most `max_skip` words are left out between neighbours. A run comes after the longer runs that begin with it.
struct SkipGram {
  static constexpr std::string_view kName = "SkipGram";

  int64_t size = 1;
  int64_t max_skip = 0;
  bool include_shorter = false;

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// Locality-sensitive hashing. Inputs: float32 seeds [functions, bits], items [N, ...], and optional weights [N]. Each
// seed gives one bit: whether the weighted sum of the fingerprints of (seed, item) is positive.
struct LshProjection {
  static constexpr std::string_view kName = "LshProjection";

  bool sparse = false;  // Gives function * 2^bits + its bits for each function, and not an int32 for each bit.

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

}  // namespace tl
