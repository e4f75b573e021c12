#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "graph/source.h"

namespace tl {

// A request to a source as an optimised module, with all that its lowering took for constant.
struct Lowered {
  Request request;
  Module module;
  std::map<size_t, std::optional<Tensor>> feeds;  // Nothing for one that was asked for and could not be told.
  std::map<std::string, Tensor> variables;        // Without data for one that had no value.
  bool single_use = false;

  // `changes` counts for each variable how often it has outdated a lowering. What cannot be run is an Error.
  static std::shared_ptr<const Lowered> Make(const Source& source, const Request& request,
                                             std::span<const Tensor> inputs, Resources& resources,
                                             const std::map<std::string, int>& changes);

  bool SuitsFeeds(std::span<const Tensor> inputs) const;
  bool SuitsVariables(const Resources& resources) const;
  int64_t ConstantBytes() const;
};

// Lets the sessions of a model share what they have lowered, and so its weights. It keeps nothing alive.
class LoweredCache {
 public:
  std::shared_ptr<const Lowered> Get(const Source& source, const Request& request, std::span<const Tensor> inputs,
                                     Resources& resources, const std::map<std::string, int>& changes);

 private:
  std::mutex mutex_;
  std::vector<std::weak_ptr<const Lowered>> entries_;
};

// An Error that lists the module's problems, if it has any.
void CheckRunnable(const Module& module);

}  // namespace tl
