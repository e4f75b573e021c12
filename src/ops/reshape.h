// Ops that read shapes, or give the same bytes another one.
#pragma once

#include <vector>

#include "graph/op.h"

namespace tl {

// Output 0 gets the bytes of input 0.
void CopyWhole(const RunContext& context);

struct Identity {
  static constexpr std::string_view kName = "Identity";
  static constexpr OpTraits kTraits{.view = true};

  void Infer(InferContext& context) const { context.SetOutput(0, context.input(0).dtype, context.input(0).shape); }
  void Run(RunContext& context) const { CopyWhole(context); }
};

// Inputs: x, and the new shape, in which one -1 stands for what is left.
struct Reshape {
  static constexpr std::string_view kName = "Reshape";
  static constexpr OpTraits kTraits{.view = true};

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const { CopyWhole(context); }
};

// Drops axes of size 1.
struct Squeeze {
  static constexpr std::string_view kName = "Squeeze";
  static constexpr OpTraits kTraits{.view = true};

  std::vector<int64_t> axes;  // If empty, all such axes.

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const { CopyWhole(context); }
};

// Inputs: x, and where to insert an axis of size 1.
struct ExpandDims {
  static constexpr std::string_view kName = "ExpandDims";
  static constexpr OpTraits kTraits{.view = true};

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const { CopyWhole(context); }
};

// The same bytes as the output's element type. A narrower type adds a last axis, and a wider one takes it away.
struct Bitcast {
  static constexpr std::string_view kName = "Bitcast";
  static constexpr OpTraits kTraits{.view = true};

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const { CopyWhole(context); }
};

// The dimensions of the input, as int32 or int64.
struct ShapeOf {
  static constexpr std::string_view kName = "ShapeOf";
  static constexpr OpTraits kTraits{.shapes_only = true};

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// The rank of the input, as a scalar.
struct RankOf {
  static constexpr std::string_view kName = "RankOf";
  static constexpr OpTraits kTraits{.shapes_only = true};

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// Inputs: two shapes. The output is the shape that they broadcast to.
struct BroadcastShapes {
  static constexpr std::string_view kName = "BroadcastShapes";

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

}  // namespace tl
