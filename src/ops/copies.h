#pragma once

#include <optional>
#include <vector>

#include "graph/backend.h"
#include "ops/strided_copy.h"

namespace tl {

// The copies, none of them empty, that do the work of a node which has passed Infer. Nothing if it is another kind of
// op, or if they depend on elements that are not constant.
std::optional<std::vector<StridedCopy>> CopiesOf(const PlanNode& node);

}  // namespace tl
