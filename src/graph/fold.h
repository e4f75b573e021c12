#pragma once

#include "base/function_ref.h"
#include "graph/graph.h"

namespace tl {

// If the node's inputs are all constant, makes its outputs constants too, and tells that the node can go.
bool Fold(const Node& node, FunctionRef<Value&(ValueId)> value);

}  // namespace tl
