// A graph that a program imports into, adds to and inspects.
#pragma once

#include <array>
#include <deque>
#include <mutex>
#include <optional>
#include <unordered_map>

#include "api/tensorflow/draft.h"
#include "graph/source.h"

namespace tl::tf_api {

class LiveGraph;

// What is known of a tensor before a run. Unknown sizes are followed by trying a few: see shapes.cc.
struct Foresight {
  static constexpr size_t kTrials = 3;

  tf::PartialShape shape;
  bool exact = false;                                 // No trial size went into it, and so all trials are the same.
  std::array<std::optional<Tensor>, kTrials> trials;  // With elements, where they are known.
};

}  // namespace tl::tf_api

// Its node and its inputs never change. The rest needs the graph's lock.
struct TF_Operation {
  tl::tf_api::LiveGraph& graph;
  const tl::tf::NodeDef& node;
  std::vector<tl::tf::DataType> output_types;
  bool known = true;  // If its op is not, the types are a guess, and it has as many outputs as are read.
  int output_count = 0;
  std::vector<TF_Output> inputs;
  std::vector<TF_Operation*> control_inputs;

  std::vector<TF_Input> consumers;
  std::vector<TF_Operation*> control_outputs;
  std::optional<std::map<int, tl::tf_api::Foresight>> foresight;  // By output, once it has been worked out.

  tl::tf::DataType OutputType(int index) const;  // kInvalid if it is unknown.
};

struct TF_Function {
  std::string name;
  tl::Bytes serialized;
};

namespace tl::tf_api {

// Callers hold `mutex`.
class LiveGraph : public std::enable_shared_from_this<LiveGraph> {
 public:
  static constexpr int64_t kProducer = 2129;  // Of the version of TensorFlow whose API this is.

  LiveGraph() { def_->producer = kProducer; }

  mutable std::mutex mutex;

  const tf::GraphDef& def() const { return *def_; }
  const std::shared_ptr<tf::GraphDef>& shared_def() const { return def_; }
  std::deque<TF_Operation>& operations() { return operations_; }
  TF_Operation* Find(std::string_view name) const;
  TF_Operation& Get(std::string_view name) const;  // An unknown name is an Error that gives the near ones.

  // These add all of their nodes and functions, or nothing. Nodes may read those of the graph and each other.
  void Add(std::vector<tf::NodeDef> nodes, const tf::GraphDef& library = {});
  void Adopt(tf::GraphDef whole);  // The graph must have no nodes.
  void Truncate(size_t size);      // Takes back the latest nodes.

  void AddFunction(const std::string& name, const Bytes& function);

  // An Error unless it is of this graph. These need no lock.
  const TF_Operation& Check(const TF_Operation* operation) const;
  std::string NameOf(TF_Output output) const;

 private:
  void CheckFunction(const std::string& name, const Bytes& function) const;
  void Describe(TF_Operation& operation) const;
  void Link(TF_Operation& operation) const;
  void Grow(const tf::GraphDef& library, FunctionRef<void()> add_nodes);

  std::shared_ptr<tf::GraphDef> def_ = std::make_shared<tf::GraphDef>();
  std::deque<TF_Operation> operations_;
  std::unordered_map<const tf::NodeDef*, TF_Operation*> by_node_;
};

}  // namespace tl::tf_api

// Programs may go on using one that they have deleted, for as long as it has a session.
struct TF_Graph : tl::tf_api::LiveGraph {
  std::shared_ptr<TF_Graph> callers_share;
};

namespace tl::tf_api {

// Locks a caller's graph.
class Locked {
 public:
  explicit Locked(TF_Graph* graph) : Locked(NotNull(graph, "graph")) {}
  explicit Locked(LiveGraph& graph) : graph_(graph), lock_(graph.mutex) {}
  LiveGraph* operator->() const { return &graph_; }
  LiveGraph& operator*() const { return graph_; }

 private:
  LiveGraph& graph_;
  std::lock_guard<std::mutex> lock_;
};

// A module without inputs or outputs, which keeps the graph alive and locks it while it reads it.
Module ModuleOf(std::shared_ptr<LiveGraph> graph, std::vector<Source::Call> startup = {});

TF_Function ParseFunction(std::string_view function_def);

}  // namespace tl::tf_api
