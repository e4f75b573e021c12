// Where ops are added: a graph, and the names, device and dependencies that they get. After the first failure nothing
// more is added, and status() tells of it.
#ifndef TENSORFLOW_CC_FRAMEWORK_SCOPE_H_
#define TENSORFLOW_CC_FRAMEWORK_SCOPE_H_

#include "tensorflow/cc/framework/ops.h"

namespace tensorflow {

class Scope {
 public:
  static Scope NewRootScope() { return Scope(); }
  static Scope DisabledShapeInferenceScope() { return Scope(); }

  Scope NewSubScope(const string& name) const {
    Scope child = *this;
    if (name.empty()) return child;
    child.prefix_ = Unique(name) + "/";
    child.op_name_.clear();
    return child;
  }
  template <class... Parts>
  Scope WithOpName(const Parts&... parts) const {
    return With(&Scope::op_name_, strings::StrCat(parts...));
  }
  Scope WithDevice(const string& device) const { return With(&Scope::device_, device); }
  Scope WithAssignedDevice(const string& device) const { return WithDevice(device); }
  Scope ExitOnError() const { return With(&Scope::exit_on_error_, true); }
  Scope WithNoControlDependencies() const { return With(&Scope::control_deps_, std::vector<Operation>()); }
  Scope WithControlDependencies(gtl::ArraySlice<Operation> operations) const {
    Scope scope = *this;
    scope.control_deps_.insert(scope.control_deps_.end(), operations.begin(), operations.end());
    return scope;
  }
  Scope WithControlDependencies(const Output& output) const {
    return WithControlDependencies(std::vector<Operation>(1, output.op()));
  }
  // There is nothing to place apart.
  Scope ColocateWith(const Operation&) const { return *this; }
  Scope ColocateWith(const Output&) const { return *this; }
  Scope ClearColocation() const { return *this; }

  string GetUniqueNameForOp(const string& fallback) const { return Unique(op_name_.empty() ? fallback : op_name_); }

  bool ok() const { return shared_->status.ok(); }
  Status status() const { return shared_->status; }
  void UpdateStatus(const Status& outcome) const {
    shared_->status.Update(outcome);
    if (exit_on_error_ && !ok()) ::tensorling::compat::Misuse(status().ToString());
  }

  Graph* graph() const { return &shared_->graph; }
  std::shared_ptr<Graph> graph_as_shared_ptr() const { return std::shared_ptr<Graph>(shared_, graph()); }
  const std::vector<Operation>& control_deps() const { return control_deps_; }
  const string& device() const { return device_; }  // Not in TensorFlow.
  Status ToGraphDef(GraphDef* graph_def) const { return ok() ? graph()->ToGraphDef(graph_def) : status(); }

 private:
  struct Shared {
    Graph graph;
    Status status;
    std::map<string, int> name_uses;
  };

  Scope() : shared_(std::make_shared<Shared>()), exit_on_error_(false) {}

  template <class T>
  Scope With(T Scope::*member, const T& value) const {
    Scope scope = *this;
    scope.*member = value;
    return scope;
  }

  string Unique(const string& name) const {
    int& uses = shared_->name_uses[prefix_ + name];
    if (uses++ == 0) return prefix_ + name;
    for (;; ++uses) {
      const string numbered = prefix_ + name + "_" + std::to_string(uses - 1);
      if (shared_->name_uses.insert(std::make_pair(numbered, 1)).second) return numbered;
    }
  }

  std::shared_ptr<Shared> shared_;
  string prefix_;
  string op_name_;
  string device_;
  std::vector<Operation> control_deps_;
  bool exit_on_error_;
};

}  // namespace tensorflow

#endif
