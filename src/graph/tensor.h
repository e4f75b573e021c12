#pragma once

#include <algorithm>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "graph/dtype.h"
#include "graph/shape.h"

namespace tl {

// real = scale * (stored - zero_point), for the whole tensor or for each index along `axis`. Importers see to it that
// the lists have one length, that scales are finite and not negative, and that zero points fit the stored type.
struct Quantization {
  std::vector<float> scales;
  std::vector<int32_t> zero_points;
  int axis = 0;

  bool per_tensor() const { return scales.size() == 1; }
  float scale(int64_t channel = 0) const { return scales[per_tensor() ? 0 : channel]; }
  int32_t zero_point(int64_t channel = 0) const { return zero_points[per_tensor() ? 0 : channel]; }
  bool operator==(const Quantization&) const = default;
};

struct TensorType {
  DType dtype = DType::kF32;
  Shape shape;
  std::shared_ptr<const Quantization> quantization;

  int rank() const { return shape.rank(); }
  int64_t count() const { return shape.count(); }
  int64_t bytes() const { return count() * SizeOf(dtype); }

  // An Error unless the tensor has exactly one scale, above 0.
  float scale() const;
  int32_t zero_point() const;

  std::string ToString() const;  // "float32[1, 3]"
};

// Dense and row-major, aligned for its element type. Copies share the elements.
struct Tensor : TensorType {
  void* data = nullptr;
  std::shared_ptr<void> owner;  // Null where a session or the caller keeps `data` alive.
  bool on_device = false;       // `data` is a GPU address. Only the caller's own inputs and outputs can be.

  static Tensor Allocate(const TensorType& type);  // Uninitialised.
  static Tensor Zeros(const TensorType& type);
  static Tensor OfStrings(const Shape& shape, std::span<const std::string_view> strings);
  template <class T>
  static Tensor Of(DType dtype, const Shape& shape, const std::vector<T>& elements) {
    Tensor tensor = Allocate({dtype, shape, nullptr});
    Require(tensor.bytes() == static_cast<int64_t>(elements.size() * sizeof(T)), "{} elements do not fill {}",
            elements.size(), tensor.ToString());
    std::copy(elements.begin(), elements.end(), tensor.as<T>());
    return tensor;
  }

  // Owns its elements, and the characters of its strings.
  Tensor Clone() const;

  template <class T>
  T* as() const {
    return static_cast<T*>(data);
  }

  // An element of any integer type, as shapes, axes and indices are given. Another type is an Error.
  int64_t IntegerAt(int64_t index) const;
  std::vector<int64_t> Integers() const;
};

// Whether they share any byte.
bool Overlap(const Tensor& a, const Tensor& b);

// memcpy that accepts an empty tensor's null pointer.
void CopyBytes(void* to, const void* from, int64_t bytes);

}  // namespace tl
