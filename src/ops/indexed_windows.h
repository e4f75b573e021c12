// StableHLO's gather and scatter, which read and write windows whose corners a tensor of indices gives.
#pragma once

#include <optional>
#include <vector>

#include "graph/op.h"
#include "ops/reduce.h"

namespace tl {

// How the windows of x are stacked in one tensor. The stack's other axes are those of the indices, less `corner_axis`.
struct WindowStack {
  std::vector<int64_t> window_axes;   // Of the stack, rising. They stand for the axes of x that are not dropped.
  std::vector<int64_t> dropped_axes;  // Of x, rising. A window has size 1 along them.
  std::vector<int64_t> indexed_axes;  // Of x, one for each number of a corner. Along the rest, windows begin at 0.
  int64_t corner_axis = 0;            // Of the indices. If it is their rank, a corner is one number.
};

// Inputs: x and the indices. The output is the stack. A window that would leave x is moved back into it.
struct GatherWindows {
  static constexpr std::string_view kName = "GatherWindows";

  WindowStack stack;
  std::vector<int64_t> sizes;  // Of a window, along each axis of x.

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// Inputs: x, the indices, and the stack. The output is x with those updates. What falls outside x is left out.
struct ScatterWindows {
  static constexpr std::string_view kName = "ScatterWindows";

  WindowStack stack;
  std::optional<Reduce::Kind> combine;  // Without it, an update replaces the element.

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

}  // namespace tl
