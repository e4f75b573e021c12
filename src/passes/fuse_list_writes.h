#pragma once

#include "graph/graph.h"

namespace tl {

// Converters write list[i] = item as concat(list[:i], item, list[i + 1:]), whose slices have new shapes in each
// iteration of a loop. This makes it one ReplaceRow with a static shape, and leaves the slices for Prune.
void FuseListWrites(Graph& graph);

}  // namespace tl
