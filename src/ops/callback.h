#pragma once

#include <functional>

#include "graph/op.h"

namespace tl {

// An op that the host program implements. What it does is unknown, so it is never folded, pruned or reordered.
// Plans are cached: `run` can be given shapes other than those that `infer` saw last.
struct Callback {
  static constexpr std::string_view kName = "Callback";
  static constexpr OpTraits kTraits = {.stateful = true};

  std::function<void(InferContext&)> infer;
  std::function<void(RunContext&)> run;

  void Infer(InferContext& context) const { infer(context); }
  void Run(RunContext& context) const { run(context); }
};

}  // namespace tl
