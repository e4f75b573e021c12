#pragma once

#include <memory>
#include <string>

#include "cpu/weight_cache.h"
#include "graph/graph.h"

namespace tl {

// A checked and optimised module. Sessions on any threads share it, and the weights that they pack.
class Model {
 public:
  // `origin` names the model in messages.
  Model(Module module, std::string origin);

  static std::shared_ptr<const Model> FromFile(const std::string& path);
  static std::shared_ptr<const Model> FromMemory(std::span<const std::byte> bytes);

  const Module& module() const { return module_; }
  const std::string& origin() const { return origin_; }
  cpu::WeightCache& weights() const { return weights_; }

  // An empty key gives the first graph, with its values' own names. An unknown one is an Error that lists the keys.
  const Signature& signature(std::string_view key) const;

  // The declared value behind an input or output of a signature. An index out of range is an Error.
  const Value& Input(const Signature& signature, size_t index) const;
  const Value& Output(const Signature& signature, size_t index) const;

  // An Error that lists the module's problems, if it has any.
  void CheckRunnable() const;

 private:
  Module module_;
  std::string origin_;
  Signature main_;
  mutable cpu::WeightCache weights_;
};

// The index of the port with this name. An unknown one is an Error that lists the names; `kind` is "input" or "output".
size_t FindPort(const std::vector<Signature::Port>& ports, std::string_view name, std::string_view kind);

}  // namespace tl
