#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "graph/source.h"
#include "import/builder.h"

namespace tl::tf {

class Checkpoint;

// Where the variables of a lowering come from, and which of them it takes for constants.
struct VariableUse {
  Circumstances* circumstances = nullptr;  // Without them, none.
  std::set<std::string> folded;
  std::set<std::string> written;
  bool unknown_written = false;  // Through a handle that only a run can tell.
  std::map<std::string, std::shared_ptr<Checkpoint>> checkpoints;
};

// One graph that is being built, and what is known about its values before any run.
class Scope {
 public:
  // A variable or table.
  struct Resource {
    std::string name;
    std::optional<DType> dtype;  // Of a variable.
    std::optional<Shape> shape;  // Of a variable that cannot change it.
  };

  explicit Scope(VariableUse& variables) : variables_(variables) {}

  Builder graph;

  VariableUse& variables() const { return variables_; }

  ValueId AddFeed(const Value& declared, size_t index);

  // The value in this graph of one in the graph around it. One that is `invariant` and known needs no input; the others
  // are appended to `passed`.
  ValueId Capture(Scope& outer, ValueId id, bool invariant, std::vector<ValueId>& passed);

  // The elements of a value that follows from constants and from fed flags or paths. The lowering then holds only for
  // those feeds.
  std::optional<Tensor> Settle(ValueId id);

  // ---- Paths. Strings that the program gave may name files, and the model's own may not. ----

  void MarkGiven(ValueId id) { given_.insert(id); }
  bool IsGiven(ValueId id) const { return given_.contains(id); }

  // ---- State ----

  ValueId Handle(Resource resource);
  const Resource* ResourceOf(ValueId handle) const;  // Null if only a run can tell.
  ValueId Read(ValueId handle, DType dtype);
  void Write(ValueId handle, ValueId value);

  // While the nodes that are added may not run, or after other graphs have, writes tell nothing about later reads.
  void SetConditional(bool conditional) { conditional_ = conditional; }
  void ForgetWrites() { last_written_.clear(); }

 private:
  const Node* Producer(ValueId id);
  bool CanSettle(ValueId id, int& budget);
  std::optional<Tensor> Evaluated(ValueId id);

  VariableUse& variables_;
  std::map<ValueId, size_t> feeds_;
  std::map<ValueId, Resource> resources_;
  std::map<std::string, ValueId> last_written_;
  std::set<ValueId> given_;
  std::map<ValueId, size_t> producers_;
  size_t nodes_indexed_ = 0;
  bool conditional_ = false;
};

}  // namespace tl::tf
