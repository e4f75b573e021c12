// The part of a graph or function that some results depend on.
#pragma once

#include <compare>
#include <deque>
#include <map>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "import/tensorflow/graph_def.h"

namespace tl::tf {

// The functions of a graph, parsed at first use.
class Library {
 public:
  explicit Library(const GraphDef& graph) : graph_(graph) {}

  const FunctionDef* Find(std::string_view name);
  const FunctionDef& Get(std::string_view name);

 private:
  const GraphDef& graph_;
  std::map<std::string_view, FunctionDef> parsed_;
};

struct Vertex;

// An output of a node, or with TensorName::kControl the fact that it has run. An argument of a function has no node.
struct Edge {
  const Vertex* from = nullptr;
  int index = 0;

  auto operator<=>(const Edge&) const = default;  // NOLINT(modernize-use-nullptr): clang-tidy 14 misreads it.
};

// A loop in the old form: a frame that tensors enter and exit.
struct Frame {
  struct Variable {
    const Vertex* enter = nullptr;
    const Vertex* merge = nullptr;
    const Vertex* next = nullptr;
  };

  std::vector<Variable> variables;
  std::vector<const Vertex*> invariants;                   // Enter nodes.
  std::vector<std::pair<const Vertex*, size_t>> switches;  // Each with its variable.
  std::vector<std::pair<const Vertex*, size_t>> exits;
  const Vertex* condition = nullptr;
  std::vector<Edge> inputs;  // All that the Enter nodes read.
};

enum class Role { kPlain, kSwitch, kMerge, kEnter, kExit, kNextIteration, kLoopCond };

struct Vertex {
  const NodeDef* def = nullptr;
  Role role = Role::kPlain;
  std::vector<Edge> inputs;  // Data, and then control.
  size_t data_count = 0;
  const Frame* frame = nullptr;  // Of an Exit.
  bool reached = false;          // Otherwise only fed outputs of it are read.

  std::string Label() const;
};

class Reach {
 public:
  // `function` is null for the graph itself. Nothing above a feed is reached.
  Reach(const NodeSet& nodes, const FunctionDef* function, Library& library, const std::vector<std::string>& feeds,
        const std::vector<std::string>& fetches, const std::vector<std::string>& targets);
  Reach(const FunctionDef& function, Library& library)
      : Reach(function.nodes, &function, library, {}, function.results, function.targets) {}

  const std::vector<Edge>& feeds() const { return feeds_; }
  const std::vector<Edge>& roots() const { return roots_; }  // The fetches, and then the targets.
  const std::deque<Vertex>& vertices() const { return vertices_; }

  // The ops that cannot be run, here and in the functions that are called.
  std::set<std::string> UnknownOps() const;

 private:
  Edge Resolve(std::string_view name);
  int FlatIndex(const NodeDef& node, std::string_view output, int index);
  Vertex& VertexOf(std::string_view name);
  void FindFrames();

  const NodeSet& nodes_;
  const FunctionDef* function_;
  Library& library_;
  std::deque<Vertex> vertices_;
  std::unordered_map<const NodeDef*, Vertex*> by_node_;
  std::unordered_map<std::string_view, int> arguments_;
  std::map<std::string, Frame, std::less<>> frames_;
  std::vector<Edge> feeds_;
  std::vector<Edge> roots_;
};

}  // namespace tl::tf
