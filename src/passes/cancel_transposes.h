#pragma once

#include "graph/graph.h"

namespace tl {

// A model from an NCHW source has a transpose on each side of each convolution. This moves transposes down, past the
// ops that work in any layout, until they meet and cancel. It changes nothing unless fewer are left.
void CancelTransposes(Graph& graph);

}  // namespace tl
