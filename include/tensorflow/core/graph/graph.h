// A graph that the library holds, and its nodes.
#ifndef TENSORFLOW_CORE_GRAPH_GRAPH_H_
#define TENSORFLOW_CORE_GRAPH_GRAPH_H_

#include <map>

#include "tensorflow/core/framework/node_def_util.h"

namespace tensorflow {

class Node {
 public:
  explicit Node(TF_Operation* operation)
      : operation_(operation), name_(TF_OperationName(operation)), type_(TF_OperationOpType(operation)) {}

  const string& name() const { return name_; }
  const string& type_string() const { return type_; }
  int32 num_inputs() const { return TF_OperationNumInputs(operation_); }
  int32 num_outputs() const { return TF_OperationNumOutputs(operation_); }
  DataType input_type(int32 index) const {
    const TF_Input input = {operation_, index};
    return static_cast<DataType>(TF_OperationInputType(input));
  }
  DataType output_type(int32 index) const {
    const TF_Output output = {operation_, index};
    return static_cast<DataType>(TF_OperationOutputType(output));
  }
  NodeDef def() const {
    const ::tensorling::compat::CallBuffer bytes;
    TF_OperationToNodeDef(operation_, bytes, ::tensorling::compat::CallStatus());
    NodeDef node;
    node.Parse(bytes.Share(true));
    return node;
  }
  string DebugString() const { return def().ShortDebugString(); }

  TF_Operation* handle() const { return operation_; }  // Not in TensorFlow.

 private:
  TF_Operation* operation_;
  string name_;
  string type_;
};

class Graph {
 public:
  Graph() : graph_(TF_NewGraph(), TF_DeleteGraph), foreign_(false) {}

  std::vector<Node*> nodes() const {
    std::vector<Node*> all;
    size_t position = 0;
    while (TF_Operation* operation = TF_GraphNextOperation(handle(), &position)) all.push_back(NodeOf(operation));
    return all;
  }
  std::vector<Node*> op_nodes() const { return nodes(); }
  int num_op_nodes() const { return static_cast<int>(nodes().size()); }

  Status ToGraphDef(GraphDef* graph_def) const {
    const ::tensorling::compat::CallBuffer bytes;
    const ::tensorling::compat::CallStatus status;
    TF_GraphToGraphDef(handle(), bytes, status);
    if (!graph_def->Parse(bytes.Share(foreign_))) return errors::DataLoss("The graph has a malformed attribute");
    return status.Get();
  }

  // ---- Not in TensorFlow ----

  TF_Graph* handle() const { return graph_.get(); }

  Node* NodeOf(TF_Operation* operation) const {
    return &nodes_.insert(std::make_pair(operation, Node(operation))).first->second;
  }

  // The nodes may read those that are here already, unless they get a prefix. They may name files only if the program
  // made all of them.
  Status Import(const GraphDef& graph_def, const string& prefix = "") {
    const std::unique_ptr<TF_ImportGraphDefOptions, void (*)(TF_ImportGraphDefOptions*)> options(
        TF_NewImportGraphDefOptions(), TF_DeleteImportGraphDefOptions);
    TF_ImportGraphDefOptionsSetPrefix(options.get(), prefix.c_str());
    Tensorling_ImportGraphDefOptionsSetExtend(options.get(), prefix.empty());
    const ::tensorling::compat::Encoded bytes = graph_def.Encode();
    foreign_ = foreign_ || bytes.foreign;
    if (!bytes.foreign) {
      for (const NodeDef& node : graph_def.node())
        Tensorling_ImportGraphDefOptionsTrustNode(options.get(), node.name().c_str());
    }
    const TF_Buffer buffer = ::tensorling::compat::BufferOver(bytes);
    const ::tensorling::compat::CallStatus status;
    TF_GraphImportGraphDef(handle(), &buffer, options.get(), status);
    return status.Get();
  }

 private:
  std::unique_ptr<TF_Graph, void (*)(TF_Graph*)> graph_;
  mutable std::map<TF_Operation*, Node> nodes_;
  bool foreign_;  // Some of its nodes came from bytes.
};

struct ImportGraphDefOptions {
  string prefix;
};

// The last argument is upstream's ShapeRefiner.
inline Status ImportGraphDef(const ImportGraphDefOptions& options, const GraphDef& graph_def, Graph* graph,
                             const void*) {
  return graph->Import(graph_def, options.prefix);
}

}  // namespace tensorflow

#endif
