// Tensors that own their data, and elements as numbers whatever their type.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tensorling/tensorling.hpp"

namespace tl::cli {

using tensorling::Shape;
using tensorling::Tensor;

class Array {
 public:
  // Zeros, or empty strings.
  Array(tl_type type, Shape shape);

  Tensor tensor() const { return {type_, shape_, data_.get(), bytes_}; }
  std::span<std::byte> bytes() { return {data_.get(), bytes_}; }

  // `owner` keeps the text alive.
  void SetString(size_t index, std::string_view text, const std::shared_ptr<void>& owner);

 private:
  tl_type type_;
  Shape shape_;
  size_t bytes_;
  std::shared_ptr<std::byte> data_;
  std::shared_ptr<void> text_;
};

int64_t ElementCount(const Shape& shape);

// The declared shape, with 1 where it has no size.
Shape DefaultShape(const Tensor& declared);

// "float32[1, 224, 224, 3]", with ? for an axis of variable size.
std::string Describe(const Tensor& tensor);

bool IsFloat(tl_type type);

// The first `limit` elements as they are stored, without their quantisation. A complex number gives two.
std::vector<double> ToNumbers(const Tensor& tensor, size_t limit = SIZE_MAX);

// Integers are rounded and saturate.
Array FromNumbers(tl_type type, const Shape& shape, std::span<const float> numbers);

}  // namespace tl::cli
