#pragma once

#include "graph/graph.h"

namespace tl {

// Replaces each Call by the nodes of its graph, so that these get static shapes and can fuse with their neighbours.
// Calls stay once the module has grown by a bound, and so do those whose operands do not fit their graph: running one
// reports that. The module has passed Check.
void InlineCalls(Module& module);

}  // namespace tl
