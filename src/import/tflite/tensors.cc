#include "import/tflite/tensors.h"

#include <algorithm>
#include <cmath>

#include "base/checked.h"
#include "import/tflite/schema.h"
#include "import/tflite/sparse.h"
#include "ops/elementwise.h"

namespace tl::tflite {
namespace {

using ByteSpan = std::span<const std::byte>;

constexpr uint8_t kBlockwise = 2;  // Among the kinds of QuantizationDetails.

Shape ReadShape(const Table& tensor, int field) {
  const auto dims = tensor.List<int32_t>(field);
  return Shape(std::vector<int64_t>(dims.begin(), dims.end()));
}

void ReadShapes(const Table& tensor, bool constant, Value& value) {
  value.shape = ReadShape(tensor, field::tensor::kShape);
  if (!constant) {
    const Shape signature = ReadShape(tensor, field::tensor::kSignature);
    value.signature = signature.rank() == value.rank() ? signature : value.shape;
    for (int axis = 0; axis < value.rank(); ++axis) {
      if (value.shape[axis] == -1) value.shape[axis] = 1;
    }
  }
  value.shape.CheckSize();
}

bool Fits(int64_t zero_point, DType dtype) {
  if (dtype == DType::kI8) return std::in_range<int8_t>(zero_point);
  if (dtype == DType::kU8) return std::in_range<uint8_t>(zero_point);
  return dtype == DType::kI16 ? std::in_range<int16_t>(zero_point) : std::in_range<int32_t>(zero_point);
}

// Converters leave ranges and scales on tensors that are not quantised: on floats, on indices, or a lone scale of 0.
std::shared_ptr<const Quantization> ReadQuantization(const Table& table, const TensorType& type) {
  if (!Is8Bit(type.dtype) && type.dtype != DType::kI16 && type.dtype != DType::kI32) return nullptr;
  Quantization result{table.List<float>(field::quantization::kScales), {}, 0};
  const size_t count = result.scales.size();
  if (count == 0 || (count == 1 && result.scale() == 0)) return nullptr;
  // Of int32 tensors, only those that are requantised need their one scale. That of a bias is implied.
  if (type.dtype == DType::kI32 && (count > 1 || !std::isfinite(result.scale()))) return nullptr;
  for (const float scale : result.scales) {
    Require(std::isfinite(scale) && scale >= 0, "it has the quantisation scale {}", scale);
  }
  auto zero_points = table.List<int64_t>(field::quantization::kZeroPoints);
  if (zero_points.size() <= 1) zero_points.resize(count, zero_points.empty() ? 0 : int64_t{zero_points[0]});
  Require(zero_points.size() == count, "it has {} scales and {} zero points", count, zero_points.size());
  for (const int64_t zero_point : zero_points) {
    Require(Fits(zero_point, type.dtype), "its zero point {} does not fit {}", zero_point, type.dtype);
    result.zero_points.push_back(static_cast<int32_t>(zero_point));
  }
  if (count > 1) {
    // A list may carry the axis of the weights that it goes with.
    result.axis = type.rank() == 1 ? 0 : type.shape.Axis(table.Get<int32_t>(field::quantization::kAxis));
    Require(type.shape[result.axis] == std::ssize(result.scales), "it has {} scales for axis {} of shape {}", count,
            result.axis, type.shape);
  }
  return std::make_shared<Quantization>(std::move(result));
}

// A count, one more offset than that, and the characters.
Tensor ReadStrings(FlatFile& file, ByteSpan stored, const Shape& shape) {
  const auto word = [&](int64_t index) {
    int32_t value = 0;
    Require(index < std::ssize(stored) / 4, "its strings are cut off");
    CopyBytes(&value, stored.data() + index * 4, 4);
    return value;
  };
  Require(word(0) == shape.count(), "it holds {} strings, and has shape {}", word(0), shape);
  file.Spend(std::ssize(stored) * 8);
  std::vector<std::string_view> strings;
  for (int64_t i = 1; i <= shape.count(); ++i) {
    const int32_t begin = word(i);
    const int32_t end = word(i + 1);
    Require(begin >= 0 && begin <= end && end <= std::ssize(stored), "its string {} lies outside its buffer", i - 1);
    strings.emplace_back(reinterpret_cast<const char*>(stored.data()) + begin, end - begin);
  }
  return Tensor::OfStrings(shape, strings);
}

// The first element is in the lowest bits.
Tensor Widen(FlatFile& file, ByteSpan stored, StoredType type) {
  const int bits = type.packed_bits;
  const int per_byte = 8 / bits;
  const int sign = type.dtype == DType::kI8 ? 1 << (bits - 1) : 0;
  file.Spend(static_cast<int64_t>(stored.size()) * per_byte);
  Tensor wide = Tensor::Allocate({type.dtype, {static_cast<int64_t>(stored.size()) * per_byte}, nullptr});
  auto* next = wide.as<uint8_t>();
  for (const std::byte packed : stored) {
    for (int shift = 0; shift < 8; shift += bits) {
      const int element = (std::to_integer<int>(packed) >> shift) & ((1 << bits) - 1);
      *next++ = static_cast<uint8_t>((element ^ sign) - sign);
    }
  }
  return wide;
}

// The elements of a buffer, as a list.
Tensor ReadElements(FlatFile& file, ByteSpan stored, StoredType type) {
  if (type.packed_bits != 0) return Widen(file, stored, type);
  const int64_t size = SizeOf(type.dtype);
  Tensor list{{type.dtype, {std::ssize(stored) / size}, nullptr}, const_cast<std::byte*>(stored.data()), file.owner()};
  if (reinterpret_cast<uintptr_t>(list.data) % std::min<int64_t>(size, sizeof(double)) == 0) return list;
  file.Spend(list.bytes());
  return list.Clone();
}

Tensor ReadConstant(FlatFile& file, const Table& tensor, ByteSpan stored, StoredType type, const Shape& shape) {
  const Table sparsity = tensor.Child(field::tensor::kSparsity);
  if (type.dtype == DType::kString) {
    Require(!sparsity, "strings cannot be sparse");
    return ReadStrings(file, stored, shape);
  }
  Require(type.dtype != DType::kResource, "a resource cannot be a constant");
  Tensor elements = ReadElements(file, stored, type);
  if (sparsity) return Densify(file, sparsity, elements, shape);
  Require(elements.count() >= shape.count(), "it is {}{}, and its buffer has only {} bytes", type.dtype, shape,
          stored.size());
  return elements;
}

void ReadTensor(FlatFile& file, const Table& tensor, std::span<const Table> buffers, FileTensor& result) {
  Value& value = result.value;
  const ByteSpan stored = ReadBuffer(file, buffers, tensor.Get<uint32_t>(field::tensor::kBuffer));
  const bool constant = !stored.empty() || tensor.Has(field::tensor::kSparsity);
  ReadShapes(tensor, constant, value);
  const StoredType type = StoredTypeOf(tensor.Get<int8_t>(field::tensor::kType));
  value.dtype = type.dtype;
  value.quantization = ReadQuantization(tensor.Child(field::tensor::kQuantization), value);
  result.is_variable = tensor.Get<bool>(field::tensor::kIsVariable);
  if (tensor.Get<uint32_t>(field::tensor::kExternal) != 0) Unsupported("weights in other files are not supported");
  if (!constant) {
    result.packed_bits = type.packed_bits;
    return;
  }
  Require(!result.is_variable, "it is both a variable and a constant");
  const Tensor elements = ReadConstant(file, tensor, stored, type, value.shape);
  value.data = elements.data;
  value.owner = elements.owner;
}

const Value& ConstantAt(std::span<const FileTensor> tensors, int32_t index) {
  Require(index >= 0 && index < std::ssize(tensors) && tensors[index].value.is_constant(),
          "its quantisation parameters are in tensor {}, which is no constant", index);
  return tensors[index].value;
}

Tensor AsFloats(const Tensor& tensor) {
  if (tensor.dtype == DType::kF32) return tensor;
  const Tensor* const input = &tensor;
  const TensorType output{DType::kF32};
  return Evaluate(Convert{}, {&input, 1}, {&output, 1})[0];
}

// Blocks run along the last axis, and each has its scale in another tensor. The weights become float32.
void ExpandBlockwise(FlatFile& file, const Table& details, std::span<const FileTensor> tensors, Value& value) {
  if (!value.is_constant() || value.dtype != DType::kI8) {
    Unsupported("blockwise quantisation is supported only for constants of signed integers");
  }
  const int64_t block = details.Get<int32_t>(field::blockwise::kBlockSize);
  Require(block > 0 && value.shape.back() % block == 0, "blocks of {} do not divide shape {}", block, value.shape);
  const int64_t blocks = value.count() / block;
  const Value& scales = ConstantAt(tensors, details.Get<int32_t>(field::blockwise::kScales));
  Require((scales.dtype == DType::kF16 || scales.dtype == DType::kF32) && scales.count() == blocks,
          "its scales are {}, expected {} floats", scales.ToString(), blocks);
  const auto zero_index = details.Get<int32_t>(field::blockwise::kZeroPoints);
  const Value* zero_points = zero_index < 0 ? nullptr : &ConstantAt(tensors, zero_index);
  Require(zero_points == nullptr || zero_points->count() == blocks, "it needs {} zero points", blocks);

  const TensorType type{DType::kF32, value.shape, nullptr};
  file.Spend(type.bytes());
  const Tensor real = Tensor::Allocate(type);
  const Tensor real_scales = AsFloats(scales);
  for (int64_t b = 0; b < blocks; ++b) {
    const float scale = real_scales.as<float>()[b];
    const float zero = zero_points != nullptr ? static_cast<float>(zero_points->IntegerAt(b)) : 0;
    for (int64_t i = b * block; i < (b + 1) * block; ++i) {
      real.as<float>()[i] = (static_cast<float>(value.as<int8_t>()[i]) - zero) * scale;
    }
  }
  static_cast<Tensor&>(value) = real;
}

// What is unsupported about a tensor matters only if something uses it.
template <class Body>
void Attempt(size_t index, FileTensor& tensor, const Body& body) {
  try {
    body();
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kUnsupported) {
      Fail(error.code(), "tensor {} (\"{}\"): {}", index, tensor.value.name, error.what());
    }
    tensor.problem = error.what();
  }
}

}  // namespace

std::span<const std::byte> ReadBuffer(const FlatFile& file, std::span<const Table> buffers, uint32_t index) {
  if (index == 0) return {};  // It stands for "none".
  Require(index < buffers.size(), "there is no buffer {} among {}", index, buffers.size());
  return file.Payload(buffers[index], field::buffer::kData, field::buffer::kOffset, field::buffer::kSize);
}

std::vector<FileTensor> ReadTensors(FlatFile& file, const Table& subgraph, std::span<const Table> buffers) {
  const std::vector<Table> tables = subgraph.Children(field::subgraph::kTensors);
  std::vector<FileTensor> tensors(tables.size());
  for (size_t i = 0; i < tables.size(); ++i) {
    tensors[i].value.name = tables[i].String(field::tensor::kName);
    Attempt(i, tensors[i], [&] { ReadTensor(file, tables[i], buffers, tensors[i]); });
  }
  for (size_t i = 0; i < tables.size(); ++i) {
    const Table quantization = tables[i].Child(field::tensor::kQuantization);
    const auto kind = quantization.Get<uint8_t>(field::quantization::kDetailsKind);
    if (kind == 0 || !tensors[i].problem.empty()) continue;
    Attempt(i, tensors[i], [&] {
      if (kind != kBlockwise) Unsupported("custom and multi-axis quantisation are not supported");
      ExpandBlockwise(file, quantization.Child(field::quantization::kDetails), tensors, tensors[i].value);
    });
  }
  return tensors;
}

}  // namespace tl::tflite
