// The device memory that the plans of a session share.
#pragma once

#include <map>

#include "device/device.h"
#include "device/lowering.h"

namespace tl::device {

// One block that keeps the largest size asked of it. Growing moves it.
class Arena {
 public:
  TldAddress Reserve(const Device& device, int64_t bytes);

 private:
  Memory block_;
  int64_t capacity_ = -1;
};

// A constant stays on the device while a plan holds it.
class ConstantCache {
 public:
  Memory Get(const Device& device, const Constant& constant);

 private:
  std::map<std::vector<int64_t>, std::weak_ptr<const TldAddress>> entries_;
  size_t sweep_at_ = 0;
};

}  // namespace tl::device
