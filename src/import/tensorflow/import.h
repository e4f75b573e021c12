// TensorFlow's frozen graphs, SavedModels and checkpoints. Each gives a module with a source.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "graph/source.h"
#include "import/tensorflow/graph_def.h"

namespace tl::tf {

// What a file says about running its graph.
struct MetaGraph {
  std::shared_ptr<GraphDef> graph;
  Bytes serialized;  // The whole MetaGraphDef.
  std::vector<Source::Call> startup;
};

// `folder` holds saved_model.pb or saved_model.pbtxt. With no `tags` it takes the only graph, or the one for serving.
MetaGraph ReadSavedModel(const std::string& folder, const std::vector<std::string>& tags);

// A MetaGraphDef, binary or text. Its variables are restored from the checkpoint `prefix`, unless that is empty.
MetaGraph ReadMetaGraph(const Bytes& file, const std::string& prefix);

// Its graphs are the signatures. The first is the default one or, without any, goes from the placeholders to the
// tensors that nothing reads.
Module Import(const MetaGraph& meta_graph);

// A module that declares no inputs or outputs, for callers that make their own requests. Nodes may be added to `graph`
// later, though not during a run.
Module ModuleOf(std::shared_ptr<const GraphDef> graph, std::vector<Source::Call> startup = {});

// One node as a graph of its own. Those of `inputs` that are not constant become the graph's inputs.
Graph LowerNode(const NodeDef& node, const std::vector<Value>& inputs);

}  // namespace tl::tf
