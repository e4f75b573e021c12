#include "cli/array.h"

#include <hwy/base.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

#include "base/checked.h"
#include "base/memory.h"

namespace tl::cli {
namespace {

// Calls visit(T()) with the C++ type of a real number.
template <class Visit>
void WithRealType(tl_type type, Visit visit) {
  switch (type) {
    case TL_FLOAT32:
      return visit(float());
    case TL_FLOAT16:
      return visit(hwy::float16_t());
    case TL_BFLOAT16:
      return visit(hwy::bfloat16_t());
    case TL_FLOAT64:
      return visit(double());
    case TL_INT8:
      return visit(int8_t());
    case TL_UINT8:
      return visit(uint8_t());
    case TL_INT16:
      return visit(int16_t());
    case TL_UINT16:
      return visit(uint16_t());
    case TL_INT32:
      return visit(int32_t());
    case TL_UINT32:
      return visit(uint32_t());
    case TL_INT64:
      return visit(int64_t());
    case TL_UINT64:
      return visit(uint64_t());
    default:
      Invalid("{} is not a type of real number", tl_type_name(type));
  }
}

template <class T>
T FromNumber(float number) {
  if constexpr (std::is_integral_v<T>) {
    using Limits = std::numeric_limits<T>;
    const double rounded = std::round(number);
    if (rounded >= static_cast<double>(Limits::max())) return Limits::max();
    return rounded > static_cast<double>(Limits::min()) ? static_cast<T>(rounded) : Limits::min();
  } else {
    return hwy::ConvertScalarTo<T>(number);
  }
}

}  // namespace

Array::Array(tl_type type, Shape shape) : type_(type), shape_(std::move(shape)) {
  const int64_t bytes = CheckedMul(ElementCount(shape_), static_cast<int64_t>(tl_type_size(type)));
  data_ = Allocate(bytes);
  bytes_ = static_cast<size_t>(bytes);
  std::memset(data_.get(), 0, bytes_);
}

void Array::SetString(size_t index, std::string_view text, const std::shared_ptr<void>& owner) {
  tensor().as<tl_string>()[index] = {text.data(), text.size()};
  text_ = owner;
}

int64_t ElementCount(const Shape& shape) {
  int64_t count = 1;
  for (const int64_t size : shape) count = CheckedMul(count, size);
  return count;
}

Shape DefaultShape(const Tensor& declared) {
  Shape shape = declared.shape();
  for (int64_t& size : shape) {
    if (size < 0) size = 1;
  }
  return shape;
}

std::string Describe(const Tensor& tensor) {
  if (tensor.has_any_rank() && !tensor.data()) return fmt::format("{} of any shape", tl_type_name(tensor.type()));
  std::string sizes;
  const Shape shape = tensor.shape();
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (axis > 0) sizes += ", ";
    sizes += tensor.is_variable(axis) && !tensor.data() ? "?" : std::to_string(shape[axis]);
  }
  return fmt::format("{}[{}]", tl_type_name(tensor.type()), sizes);
}

bool IsFloat(tl_type type) {
  return type == TL_FLOAT32 || type == TL_FLOAT16 || type == TL_BFLOAT16 || type == TL_FLOAT64;
}

std::vector<double> ToNumbers(const Tensor& tensor, size_t limit) {
  tl_type type = tensor.type();
  if (type == TL_BOOL) type = TL_UINT8;
  if (type == TL_COMPLEX64) type = TL_FLOAT32;
  if (type == TL_COMPLEX128) type = TL_FLOAT64;
  std::vector<double> numbers;
  WithRealType(type, [&]<class T>(T) {
    const T* elements = static_cast<const T*>(tensor.data());
    numbers.resize(std::min(limit, tensor.bytes() / sizeof(T)));
    for (size_t i = 0; i < numbers.size(); ++i) numbers[i] = hwy::ConvertScalarTo<double>(elements[i]);
  });
  return numbers;
}

Array FromNumbers(tl_type type, const Shape& shape, std::span<const float> numbers) {
  Array array(type, shape);
  WithRealType(type, [&]<class T>(T) {
    std::transform(numbers.begin(), numbers.end(), reinterpret_cast<T*>(array.bytes().data()), FromNumber<T>);
  });
  return array;
}

}  // namespace tl::cli
