// The old form of a conditional has no branches: Switch makes one of its outputs dead, death spreads to whatever reads
// it, and Merge takes the input that lives. So each tensor gets a guard, the condition under which it lives, and in
// the end each run of nodes with one guard becomes the branch of a Case.
#pragma once

#include <compare>
#include <map>
#include <vector>

#include "import/tensorflow/scope.h"

namespace tl::tf {

// All of some literals hold.
class Guard {
 public:
  struct Literal {
    ValueId flag = kNoValue;
    bool value = true;

    auto operator<=>(const Literal&) const = default;  // NOLINT(modernize-use-nullptr): clang-tidy 14 misreads it.
  };

  static Guard Never();
  static Guard When(Literal literal);

  bool always() const { return literals_.empty() && !never_; }
  bool never() const { return never_; }
  void And(const Guard& other);

  auto operator<=>(const Guard&) const = default;  // NOLINT(modernize-use-nullptr): clang-tidy 14 misreads it.

 private:
  friend class Guards;

  std::vector<Literal> literals_;  // Sorted.
  bool never_ = false;
};

class Guards {
 public:
  explicit Guards(Scope& scope) : scope_(scope) {}

  // The nodes that follow run only if it holds.
  void Set(const Guard& guard);

  // A bool that says whether it holds, which can be read under any guard.
  ValueId FlagOf(const Guard& guard);

  Guard Either(const Guard& a, const Guard& b);

  // Moves the guarded nodes of the finished graph into branches, which it adds to the module.
  void Outline(Graph& graph, Module& module) const;

 private:
  void Begin(ValueId flag);

  struct Run {
    size_t first_node;
    ValueId flag;  // kNoValue for nodes that always run.
  };

  Scope& scope_;
  std::map<Guard, ValueId> flags_;
  std::vector<Run> runs_{{0, kNoValue}};
};

}  // namespace tl::tf
