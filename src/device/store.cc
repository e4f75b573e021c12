#include "device/store.h"

namespace tl::device {

TldAddress Arena::Reserve(const Device& device, int64_t bytes) {
  if (bytes > capacity_) {
    *this = {};
    block_ = device.Allocate(bytes);
    capacity_ = bytes;
  }
  return *block_;
}

Memory ConstantCache::Get(const Device& device, const Constant& constant) {
  if (entries_.size() >= sweep_at_) {
    std::erase_if(entries_, [](const auto& entry) { return entry.second.expired(); });
    sweep_at_ = 2 * entries_.size() + 64;
  }
  const Tensor& source = constant.source;
  std::vector<int64_t> key{reinterpret_cast<intptr_t>(source.data),
                           reinterpret_cast<intptr_t>(source.quantization.get()), static_cast<int64_t>(source.dtype),
                           source.rank()};
  key.insert(key.end(), source.shape.begin(), source.shape.end());
  key.insert(key.end(), constant.form.begin(), constant.form.end());
  std::weak_ptr<const TldAddress>& entry = entries_[key];
  if (Memory memory = entry.lock()) return memory;

  // Holding the source keeps its address from coming to mean something else.
  const Tensor contents = constant.make();
  const auto held =
      std::make_shared<std::pair<Memory, Tensor>>(device.Allocate(contents.bytes(), contents.data), source);
  Memory memory(held, held->first.get());
  entry = memory;
  return memory;
}

}  // namespace tl::device
