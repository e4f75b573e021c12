#include "cpu/weight_cache.h"

#include "base/memory.h"

namespace tl::cpu {

WeightCache::Key& WeightCache::Key::Add(const Tensor* constant) {
  if (constant == nullptr) return Add({0});
  // Room for the usual key, which is built for each layer of each plan.
  numbers_.reserve(40);
  owners_.reserve(6);
  owners_.push_back(constant->owner);
  Add(*constant).Add({reinterpret_cast<intptr_t>(constant->data), constant->rank()});
  numbers_.insert(numbers_.end(), constant->shape.begin(), constant->shape.end());
  return *this;
}

WeightCache::Key& WeightCache::Key::Add(const TensorType& format) {
  owners_.push_back(format.quantization);
  return Add({static_cast<int64_t>(format.dtype), reinterpret_cast<intptr_t>(format.quantization.get())});
}

WeightCache::Key& WeightCache::Key::Add(std::initializer_list<int64_t> numbers) {
  numbers_.insert(numbers_.end(), numbers);
  return *this;
}

std::shared_ptr<const std::byte> WeightCache::Get(const Key& key, int64_t bytes, FunctionRef<void(std::byte*)> pack) {
  const std::lock_guard lock(mutex_);
  if (entries_.size() >= sweep_at_) {
    std::erase_if(entries_, [](const auto& entry) { return entry.second.expired(); });
    sweep_at_ = 2 * entries_.size() + 64;
  }
  std::weak_ptr<const std::byte>& entry = entries_[key.numbers_];
  if (auto packed = entry.lock()) return packed;
  const auto held = std::make_shared<std::pair<std::shared_ptr<std::byte>, Key>>(Allocate(bytes), key);
  pack(held->first.get());
  std::shared_ptr<const std::byte> packed(held, held->first.get());
  entry = packed;
  return packed;
}

}  // namespace tl::cpu
