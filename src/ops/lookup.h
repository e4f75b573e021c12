// Ops that find values by key.
#pragma once

#include "graph/op.h"

namespace tl {

// Inputs: int32 queries [Q], ascending int32 keys [K], and values [K, ...]. Outputs: the rows that were found, with
// zeros for the others, and uint8 hits [Q].
struct SortedLookup {
  static constexpr std::string_view kName = "SortedLookup";

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// Weighted sums of embeddings. Inputs: ids [N]; their places [N, R] in a sparse tensor; that tensor's shape [R];
// weights [N]; embeddings [V, ...]. The last axis of the sparse tensor is summed over.
struct SparseEmbedding {
  static constexpr std::string_view kName = "SparseEmbedding";
  enum class Combiner {
    kSum,
    kMean,   // Divides by the sum of the weights.
    kSqrtN,  // Divides by the root of the sum of their squares.
  };

  Combiner combiner = Combiner::kSum;

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

}  // namespace tl
