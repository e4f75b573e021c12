#include "passes/passes.h"

#include <algorithm>

#include "passes/cancel_transposes.h"
#include "passes/fuse_list_writes.h"
#include "passes/inline_calls.h"

namespace tl {
namespace {

template <void (*kRewrite)(Graph&)>
void OnEachGraph(Module& module) {
  std::ranges::for_each(module.graphs, kRewrite);
}

struct Pass {
  std::string_view name;
  void (*run)(Module&);
};

constexpr Pass kPasses[] = {
    {"inline calls", InlineCalls},
    {"fold constants", OnEachGraph<FoldConstants>},
    {"fuse list writes", OnEachGraph<FuseListWrites>},
    {"simplify", OnEachGraph<Simplify>},
    {"cancel transposes", OnEachGraph<CancelTransposes>},
    {"find activations", OnEachGraph<FindActivations>},
    {"find dilations", OnEachGraph<FindDilations>},
    {"simplify", OnEachGraph<Simplify>},
    {"fold into products", OnEachGraph<FoldIntoProducts>},
    {"simplify", OnEachGraph<Simplify>},
    {"fuse patterns", OnEachGraph<FusePatterns>},
    {"tabulate bytes", OnEachGraph<TabulateBytes>},
    {"prune", OnEachGraph<Prune>},
};

}  // namespace

std::vector<int> CountReaders(const Graph& graph) {
  std::vector<int> readers(graph.values.size());
  for (const Node& node : graph.nodes) {
    for (const ValueId id : node.inputs) {
      if (id != kNoValue) ++readers[id];
    }
  }
  for (const ValueId id : graph.outputs) ++readers[id];
  return readers;
}

void Optimize(Module& module) {
  for (const Pass& pass : kPasses) {
    pass.run(module);
    WithContext(fmt::format("after the pass \"{}\"", pass.name), [&] { Check(module); });
  }
}

}  // namespace tl
