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
    Key& Add(const TensorType& format);  // Its element type and quantisation, and not its shape.
    Key& Add(std::initializer_list<int64_t> numbers);

   private:
    friend class WeightCache;

    std::vector<int64_t> numbers_;
    std::vector<std::shared_ptr<const void>> owners_;  // While these live, nothing else can have their addresses.
  };

  // Calls `pack` on new memory unless the key is known.
  std::shared_ptr<const std::byte> Get(const Key& key, int64_t bytes, FunctionRef<void(std::byte*)> pack);

 private:
  std::mutex mutex_;
  std::map<std::vector<int64_t>, std::weak_ptr<const std::byte>> entries_;
  size_t sweep_at_ = 0;
};

}  // namespace tl::cpu
