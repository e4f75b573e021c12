// Turns TensorFlow's nodes into ours: calls are inlined, and both forms of control flow become Case and While.
#pragma once

#include <map>
#include <unordered_map>
#include <vector>

#include "import/tensorflow/guards.h"
#include "import/tensorflow/reach.h"

namespace tl::tf {

// What all the graphs of one module share while they are made.
struct Lowering {
  Library& library;
  VariableUse& variables;
  Module module;
  int64_t nodes_lowered = 0;
  int64_t writes_lowered = 0;  // Nodes that take a reference and give it back.
};

// A tensor of the source, as a value of the graph that is being built.
struct Operand {
  ValueId id = kNoValue;
  Guard guard;
  bool is_reference = false;  // It is the handle of a variable, which most ops read.

  // An Identity of a reference shares the variable's memory, and so shows later writes. This is that variable.
  ValueId alias = kNoValue;

  Operand Afresh() const { return alias != kNoValue ? Operand{alias, guard, true} : *this; }
};

// One graph of the module.
struct Body {
  explicit Body(Lowering& of) : lowering(of), scope(of.variables), guards(scope) {}

  // The value of a live operand. A reference is read under the guard that is set.
  ValueId ValueOf(const Operand& operand);

  // The outputs must be live whenever the graph runs.
  Graph Finish(const std::vector<Operand>& outputs) &&;

  Lowering& lowering;
  Scope scope;
  Guards guards;
};

// Lowers nodes into a body, each after those that it depends on. A graph, a call and each half of a loop has its own.
class Region {
 public:
  // `base` guards all its nodes. `depth` counts the calls and loops around it.
  Region(Body& body, Guard base, int depth);

  void Seed(Edge edge, Operand operand);
  std::vector<Operand> Lower(const std::vector<Edge>& roots);

 private:
  struct Result {
    std::vector<Operand> outputs;
    Guard guard;
    bool done = false;
    bool follows_write = false;  // It writes a variable, or depends on a node that does.
  };

  const Operand* Known(Edge edge) const;
  Operand OperandOf(Edge edge) const;
  bool FollowsWrite(const Vertex& vertex) const;
  void Visit(const Vertex& root);
  void LowerVertex(const Vertex& vertex);
  std::vector<Operand> LowerPlain(const NodeDef& node, std::vector<Operand> inputs, Guard& guard);
  std::vector<Operand> LowerSwitch(const NodeDef& node, const std::vector<Operand>& inputs, const Guard& guard);
  void LowerMerge(const Vertex& vertex);

  // In lower_calls.cc.
  std::vector<Operand> Inline(const FunctionDef& function, const std::vector<ValueId>& arguments, Guard& guard);
  std::vector<Operand> LowerCase(const NodeDef& node, std::vector<ValueId> inputs, Guard& guard);
  std::vector<Operand> LowerWhile(const NodeDef& node, const std::vector<ValueId>& inputs);
  void LowerFrame(const Frame& frame);

  using LowerPart = FunctionRef<std::vector<Operand>(Region&, const std::vector<ValueId>& arguments)>;
  std::vector<ValueId> EmitLoop(const std::vector<ValueId>& values, const std::vector<bool>& invariant,
                                LowerPart condition, LowerPart step);

  Body& body_;
  Builder& graph_;
  Guard base_;
  int depth_;
  std::map<Edge, Operand> seeds_;
  std::unordered_map<const Vertex*, Result> results_;
};

}  // namespace tl::tf
