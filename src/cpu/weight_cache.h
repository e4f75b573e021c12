#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "base/function_ref.h"
#include "graph/tensor.h"

namespace tl::cpu {

// Lets the plans and sessions of a model share packed weights. An entry lives as long as a step holds it, so the bounds
// on plans bound this too.
class WeightCache {
 public:
  // Says what the packed form was made from: constants by their address, and numbers for all else that shaped it.
  class Key {
   public:
    Key& Add(const Tensor* constant);
    Key& Add(std::initializer_list<int64_t> numbers);

   private:
    friend class WeightCache;

    std::vector<int64_t> numbers_;
    std::vector<std::shared_ptr<void>> owners_;  // While these live, no other constant can have the same address.
  };

  template <class T>
  std::shared_ptr<const T> Get(const Key& key, FunctionRef<T()> make) {
    return std::static_pointer_cast<const T>(Find(key, [&] { return std::make_shared<const T>(make()); }));
  }

 private:
  std::shared_ptr<const void> Find(const Key& key, FunctionRef<std::shared_ptr<const void>()> make);

  std::mutex mutex_;
  std::map<std::vector<int64_t>, std::weak_ptr<const void>> entries_;
  size_t sweep_at_ = 0;
};

}  // namespace tl::cpu
