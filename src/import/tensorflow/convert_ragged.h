// The converters of ragged tensors and crosses, which convert_sparse.cc lists, and what the two files share.
#pragma once

#include "import/tensorflow/node_context.h"
#include "ops/gather.h"

namespace tl::tf::sparse {

inline constexpr DType kIndex = DType::kI64;
using Values = std::vector<ValueId>;

inline Values Joined(Values a, const Values& b) {
  a.insert(a.end(), b.begin(), b.end());
  return a;
}

inline ValueId Take(Builder& graph, ValueId x, ValueId rows) { return graph.Compute(Gather{}, {x, rows}); }
inline ValueId First(Builder& graph, ValueId list) { return Take(graph, list, graph.Integer(0)); }
inline ValueId Column(Builder& graph, ValueId matrix, int64_t column) {
  return graph.Compute(Gather{.axis = 1}, {matrix, graph.Integer(column)});
}

void ConvertSparseCross(NodeContext& node);
void ConvertRaggedCross(NodeContext& node);
void ConvertRaggedToSparse(NodeContext& node);
void ConvertRaggedToTensor(NodeContext& node);
void ConvertRaggedGather(NodeContext& node);
void ConvertRaggedToVariant(NodeContext& node);
void ConvertRaggedFromVariant(NodeContext& node);

}  // namespace tl::tf::sparse
