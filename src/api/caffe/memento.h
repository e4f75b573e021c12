// Remembers what a run was given, so that a blob that it did not keep can be computed later.
#pragma once

#include <algorithm>
#include <cstring>
#include <optional>
#include <vector>

#include "graph/tensor.h"

namespace tl::caffe {

// It is a whole copy, or else enough to tell whether the program's own is still the same.
class Memento {
 public:
  // `writes` is as tl_caffe_host gives it.
  void Take(const Tensor& value, unsigned writes, bool whole) {
    const int64_t count = value.count();
    shape_ = value.shape;
    writes_ = writes;
    step_ = whole || count <= 4 * kSamples ? 1 : (count / kSamples) | 1;
    const auto size = static_cast<size_t>((count + step_ - 1) / step_);
    if (elements_.capacity() > 2 * size + 4 * kSamples) elements_ = std::vector<float>();
    elements_.resize(size);
    if (step_ == 1) return CopyBytes(elements_.data(), value.data, value.bytes());
    for (size_t i = 0; i < size; ++i) elements_[i] = value.as<float>()[i * step_];
  }

  // The value as it was. Nothing if that is not kept, and `now` is something else.
  std::optional<Tensor> Recall(const Tensor& now, unsigned writes) {
    if (step_ == 1) return Tensor{{DType::kF32, shape_}, elements_.empty() ? now.data : elements_.data()};
    Memento again;
    again.Take(now, writes, false);
    const bool same = again.shape_ == shape_ && writes == writes_ &&
                      std::memcmp(again.elements_.data(), elements_.data(), elements_.size() * sizeof(float)) == 0;
    return same ? std::optional(now) : std::nullopt;
  }

 private:
  static constexpr int64_t kSamples = 32;

  Shape shape_;
  unsigned writes_ = 0;
  int64_t step_ = 1;
  std::vector<float> elements_;
};

}  // namespace tl::caffe
