// Ops that repeat elements.
#pragma once

#include "ops/strided_copy.h"

namespace tl {

// Inputs: x, and how often to repeat it along each axis.
struct Tile {
  static constexpr std::string_view kName = "Tile";

  void Infer(InferContext& context) const;
  void Copies(const CopyContext& context) const;
  void Run(RunContext& context) const { RunCopies(*this, context); }
};

// Inputs: x and the shape to broadcast it to.
struct BroadcastTo {
  static constexpr std::string_view kName = "BroadcastTo";

  void Infer(InferContext& context) const;
  void Copies(const CopyContext& context) const;
  void Run(RunContext& context) const { RunCopies(*this, context); }
};

// Inputs: a shape, and the scalar to fill it with.
struct Fill {
  static constexpr std::string_view kName = "Fill";

  void Infer(InferContext& context) const;
  void Copies(const CopyContext& context) const;
  void Run(RunContext& context) const { RunCopies(*this, context); }
};

// Stored zeros, with the type and shape of the input.
struct ZerosLike {
  static constexpr std::string_view kName = "ZerosLike";
  static constexpr OpTraits kTraits{.shapes_only = true};

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

}  // namespace tl
