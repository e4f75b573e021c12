// What a session lends to the ops that it runs.
#pragma once

#include <map>
#include <memory>
#include <span>
#include <string>
#include <typeinfo>
#include <vector>

#include "base/thread_pool.h"
#include "graph/tensor.h"

namespace tl {

// State that outlives a run: a variable, a table, a random generator.
class Resource {
 public:
  virtual ~Resource() = default;

  // What a session starts with if loading the model left this behind. Null means that it starts with nothing.
  virtual std::unique_ptr<Resource> Copy() const { return nullptr; }

  // For what lasts only one run.
  virtual void BeginRun() {}
};

class Resources {
 public:
  // The same name gives the same handle for the life of the session.
  int32_t Handle(std::string_view name);

  // Made by its default constructor at first use. A wrong handle or another kind of resource is an Error.
  template <class T>
  T& Get(int32_t handle) {
    std::unique_ptr<Resource>& slot = Slot(handle);
    if (!slot) slot = std::make_unique<T>();
    Resource& resource = *slot;
    Require(typeid(resource) == typeid(T), "resource {} is used as two different things", handle);
    return static_cast<T&>(resource);
  }

  // Null unless a T of this name has been made.
  template <class T>
  T* Find(std::string_view name) const {
    const auto found = handles_.find(name);
    return found != handles_.end() ? dynamic_cast<T*>(slots_[found->second].get()) : nullptr;
  }

  // Drops every resource, and takes copies of those in `initial`.
  void Reset(const Resources& initial);

  void BeginRun();

 private:
  std::unique_ptr<Resource>& Slot(int32_t handle);

  std::map<std::string, int32_t, std::less<>> handles_;
  std::vector<std::unique_ptr<Resource>> slots_;
};

class Environment {
 public:
  virtual ThreadPool& pool() = 0;
  virtual Resources& resources() = 0;

  // A copy of `text` that lasts until the next run begins.
  virtual StringRef Intern(std::string_view text) = 0;

  // Runs another graph of the module, checking the count and types of the arguments. The results last until that graph
  // is called again, and may point into the arguments; so copy them before passing them back in.
  virtual std::span<const Tensor> Call(int graph, std::span<const Tensor> arguments) = 0;

  // An Error once the run has been cancelled. Call checks it, and so does the runtime between steps.
  virtual void CheckCancelled() = 0;

 protected:
  ~Environment() = default;
};

}  // namespace tl
