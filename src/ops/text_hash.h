// Hashes of strings, and crossed features.
#pragma once

#include <array>
#include <string>

#include "graph/op.h"

namespace tl {

// The hash of each string modulo `buckets`, as int64.
struct HashToBucket {
  static constexpr std::string_view kName = "HashToBucket";
  enum class Kind { kFarm, kMurmur, kSip };

  Kind kind = Kind::kFarm;
  int64_t buckets = 1;
  std::array<uint64_t, 2> key{};  // Murmur's seed is the first.

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// FarmHash's fingerprint of each row, as uint8 [rows, 8]. That of several strings is the fingerprint of theirs.
struct Fingerprint {
  static constexpr std::string_view kName = "Fingerprint";

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// Every way to take one feature from each column, row by row. A column is two inputs: its row splits (see ragged.h) and
// a list of strings or int64; or no splits and a matrix. Outputs: the crosses, and their row splits as int64.
struct FeatureCross {
  static constexpr std::string_view kName = "FeatureCross";
  enum class Kind {
    kText,    // Last input: the separator.
    kSeeded,  // Last input: the number of buckets, or 0. The hash starts from `seed`.
    kKeyed,   // Last inputs: the number of buckets, whether to use SipHash, and its key.
  };

  Kind kind = Kind::kText;
  uint64_t seed = 0;

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

}  // namespace tl
