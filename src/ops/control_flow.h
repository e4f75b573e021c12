// Ops that run other graphs of the module. Their outputs take the shapes that those graphs give.
#pragma once

#include "graph/op.h"

namespace tl {

// Passes its inputs to a graph. InlineCalls replaces most of these.
struct Call {
  static constexpr std::string_view kName = "Call";
  static constexpr OpTraits kTraits = {.stateful = true};

  int graph = 0;

  std::vector<int> Subgraphs() const { return {graph}; }
  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// Runs a graph without inputs or outputs the first time that it is reached, and again after the state is reset.
struct CallOnce {
  static constexpr std::string_view kName = "CallOnce";
  static constexpr OpTraits kTraits = {.stateful = true};

  int graph = 0;

  std::vector<int> Subgraphs() const { return {graph}; }
  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// Input 0 chooses the branch that gets the other inputs. It is an int32, where any number out of range means the last
// branch; or a bool, which makes this an "if" with the branches {else, then}.
struct Case {
  static constexpr std::string_view kName = "Case";
  static constexpr OpTraits kTraits = {.stateful = true};

  std::vector<int> branches;

  std::vector<int> Subgraphs() const { return branches; }
  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// Inputs: two tensors of one element type and of any shapes, and a bool. It gives the second if that is true.
struct Choose {
  static constexpr std::string_view kName = "Choose";

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// while (condition(values)) values = body(values). The values keep their element types, and may change shape.
struct While {
  static constexpr std::string_view kName = "While";
  static constexpr OpTraits kTraits = {.stateful = true};

  int condition = 0;
  int body = 0;

  std::vector<int> Subgraphs() const { return {condition, body}; }
  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

}  // namespace tl
