#include "graph/tensor.h"

#include <cstring>

#include "base/checked.h"
#include "base/memory.h"

namespace tl {
namespace {

const Quantization& PerTensor(const TensorType& type) {
  const Quantization* quantization = type.quantization.get();
  if (quantization == nullptr) Invalid("a {} tensor has no quantisation parameters", type.ToString());
  if (!quantization->per_tensor()) Unsupported("a {} tensor has a scale per channel, expected one", type.ToString());
  if (quantization->scale() <= 0) Invalid("a {} tensor has scale {}", type.ToString(), quantization->scale());
  return *quantization;
}

}  // namespace

float TensorType::scale() const { return PerTensor(*this).scale(); }
int32_t TensorType::zero_point() const { return PerTensor(*this).zero_point(); }
std::string TensorType::ToString() const { return fmt::format("{}{}", dtype, shape); }

Tensor Tensor::Allocate(const TensorType& type) {
  type.shape.CheckSize();
  const auto block = tl::Allocate(type.bytes());
  return {type, block.get(), block};
}

Tensor Tensor::Zeros(const TensorType& type) {
  Tensor tensor = Allocate(type);
  std::memset(tensor.data, 0, static_cast<size_t>(type.bytes()));
  return tensor;
}

Tensor Tensor::OfStrings(const Shape& shape, std::span<const std::string_view> strings) {
  shape.CheckSize();
  Require(shape.count() == std::ssize(strings), "{} strings do not fill shape {}", strings.size(), shape);
  const TensorType type{DType::kString, shape, nullptr};
  int64_t bytes = type.bytes();
  for (const std::string_view text : strings) bytes = CheckedAdd(bytes, CheckedCast<int64_t>(text.size()));
  const auto block = tl::Allocate(bytes);
  Tensor tensor{type, block.get(), block};
  char* characters = tensor.as<char>() + type.bytes();
  for (size_t i = 0; i < strings.size(); ++i) {
    tensor.as<StringRef>()[i] = {characters, strings[i].size()};
    characters = std::copy(strings[i].begin(), strings[i].end(), characters);
  }
  return tensor;
}

Tensor Tensor::Clone() const {
  if (dtype == DType::kString) {
    std::vector<std::string_view> strings(static_cast<size_t>(count()));
    for (size_t i = 0; i < strings.size(); ++i) strings[i] = as<StringRef>()[i].view();
    return OfStrings(shape, strings);
  }
  Tensor copy = Allocate(*this);
  CopyBytes(copy.data, data, bytes());
  return copy;
}

int64_t Tensor::IntegerAt(int64_t index) const {
  switch (dtype) {
    case DType::kI8:
      return as<int8_t>()[index];
    case DType::kU8:
      return as<uint8_t>()[index];
    case DType::kI16:
      return as<int16_t>()[index];
    case DType::kU16:
      return as<uint16_t>()[index];
    case DType::kI32:
      return as<int32_t>()[index];
    case DType::kU32:
      return as<uint32_t>()[index];
    case DType::kI64:
      return as<int64_t>()[index];
    case DType::kU64:
      return CheckedCast<int64_t>(as<uint64_t>()[index]);
    default:
      Invalid("a tensor is {}, expected integers", ToString());
  }
}

std::vector<int64_t> Tensor::Integers() const {
  std::vector<int64_t> values(static_cast<size_t>(count()));
  for (int64_t i = 0; i < count(); ++i) values[i] = IntegerAt(i);
  return values;
}

bool Overlap(const Tensor& a, const Tensor& b) {
  const auto start = [](const Tensor& t) { return static_cast<uint64_t>(reinterpret_cast<uintptr_t>(t.data)); };
  return a.on_device == b.on_device && a.data != nullptr && b.data != nullptr &&
         std::max(start(a), start(b)) < std::min(start(a) + a.bytes(), start(b) + b.bytes());
}

void CopyBytes(void* to, const void* from, int64_t bytes) {
  if (bytes > 0) std::memcpy(to, from, static_cast<size_t>(bytes));
}

}  // namespace tl
