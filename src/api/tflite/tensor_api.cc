// The functions on tensors and arrays. They work on a client's own structs too.
#include <cstdlib>
#include <cstring>
#include <limits>

#include "api/tflite/reporter.h"
#include "api/tflite/tensors.h"
#include "tensorflow/lite/c/c_api.h"

using tl::lite::Describe;
using tl::lite::GuardTensor;
using tl::lite::NotNull;

namespace {

// Both kinds of array have elements of the size of an int. It is 0 for a size that cannot be.
size_t ArrayBytes(int size) {
  constexpr int kMaxSize = std::numeric_limits<int>::max() / sizeof(int) - 1;
  return size >= 0 && size <= kMaxSize ? (static_cast<size_t>(size) + 1) * sizeof(int) : 0;
}

template <class Array>
Array* CreateArray(int size) {
  if (ArrayBytes(size) == 0) {
    tl::lite::Reporter().Guard([&] { tl::Invalid("an array cannot have {} elements", size); });
    return nullptr;
  }
  auto* array = static_cast<Array*>(std::malloc(std::max(ArrayBytes(size), sizeof(Array))));
  if (array != nullptr) array->size = size;
  return array;
}

template <class Array>
Array* CopyArray(const Array* array) {
  Array* copy = array != nullptr ? CreateArray<Array>(array->size) : nullptr;
  if (copy != nullptr) std::copy_n(array->data, array->size, copy->data);
  return copy;
}

template <class T>
T FieldOf(const TfLiteTensor* tensor, T TfLiteTensor::*field) {
  if (tensor != nullptr) return tensor->*field;
  GuardTensor(tensor, [&] { NotNull(tensor, "tensor"); });
  return {};
}

void CheckCopy(const TfLiteTensor* tensor, const void* buffer, size_t bytes) {
  if (NotNull(tensor, "tensor").bytes != bytes) {
    tl::Invalid("{} takes {} bytes, and the buffer has {}; nothing is converted", Describe(*tensor), tensor->bytes,
                bytes);
  }
  if (bytes == 0) return;
  if (buffer == nullptr) tl::Invalid("the buffer for {} is null", Describe(*tensor));
  if (tensor->data.data == nullptr) {
    tl::Invalid("{} has no data: inputs and outputs get theirs from AllocateTensors", Describe(*tensor));
  }
}

}  // namespace

size_t TfLiteIntArrayGetSizeInBytes(int size) { return ArrayBytes(size); }
TfLiteIntArray* TfLiteIntArrayCreate(int size) { return CreateArray<TfLiteIntArray>(size); }
TfLiteIntArray* TfLiteIntArrayCopy(const TfLiteIntArray* array) { return CopyArray(array); }
void TfLiteIntArrayFree(TfLiteIntArray* array) { std::free(array); }

int TfLiteIntArrayEqual(const TfLiteIntArray* a, const TfLiteIntArray* b) {
  return a == b || (a != nullptr && b != nullptr && TfLiteIntArrayEqualsArray(a, b->size, b->data));
}

int TfLiteIntArrayEqualsArray(const TfLiteIntArray* array, int size, const int data[]) {
  const std::span<const int> values = tl::lite::ValuesOf(array);
  return std::ssize(values) == size &&
         (size == 0 || (data != nullptr && std::equal(values.begin(), values.end(), data)));
}

int TfLiteFloatArrayGetSizeInBytes(int size) { return static_cast<int>(ArrayBytes(size)); }
TfLiteFloatArray* TfLiteFloatArrayCreate(int size) { return CreateArray<TfLiteFloatArray>(size); }
TfLiteFloatArray* TfLiteFloatArrayCopy(const TfLiteFloatArray* array) { return CopyArray(array); }
void TfLiteFloatArrayFree(TfLiteFloatArray* array) { std::free(array); }

const char* TfLiteTypeGetName(TfLiteType type) { return tl::lite::InfoOf(type).name; }

void TfLiteTensorDataFree(TfLiteTensor* tensor) {
  if (tensor == nullptr) return;
  if (tl::lite::OwnsData(*tensor)) std::free(tensor->data.data);
  tensor->data.data = nullptr;
}

void TfLiteQuantizationFree(TfLiteQuantization* quantization) {
  if (quantization == nullptr) return;
  if (quantization->type == kTfLiteAffineQuantization && quantization->params != nullptr) {
    auto* affine = static_cast<TfLiteAffineQuantization*>(quantization->params);
    std::free(affine->scale);
    std::free(affine->zero_point);
    std::free(affine);
  }
  *quantization = {};
}

void TfLiteSparsityFree(TfLiteSparsity* sparsity) {
  if (sparsity == nullptr) return;
  for (int i = 0; sparsity->dim_metadata != nullptr && i < sparsity->dim_metadata_size; ++i) {
    const TfLiteDimensionMetadata& level = sparsity->dim_metadata[i];
    if (level.format != kTfLiteDimSparseCSR) continue;
    std::free(level.array_segments);
    std::free(level.array_indices);
  }
  std::free(sparsity->dim_metadata);
  std::free(sparsity->traversal_order);
  std::free(sparsity->block_map);
  std::free(sparsity);
}

void TfLiteTensorFree(TfLiteTensor* tensor) {
  if (tensor == nullptr) return;
  TfLiteTensorDataFree(tensor);
  std::free(std::exchange(tensor->dims, nullptr));
  std::free(const_cast<TfLiteIntArray*>(std::exchange(tensor->dims_signature, nullptr)));
  TfLiteQuantizationFree(&tensor->quantization);
  TfLiteSparsityFree(std::exchange(tensor->sparsity, nullptr));
}

void TfLiteTensorReset(TfLiteType type, const char* name, TfLiteIntArray* dims, TfLiteQuantizationParams quantization,
                       char* buffer, size_t size, TfLiteAllocationType allocation_type, const void* allocation,
                       bool is_variable, TfLiteTensor* tensor) {
  GuardTensor(tensor, [&] {
    if (NotNull(tensor, "tensor").dims == dims) tensor->dims = nullptr;
    TfLiteTensorFree(tensor);
    tensor->type = type;
    tensor->data.raw = buffer;
    tensor->dims = dims;
    tensor->params = quantization;
    tensor->allocation_type = allocation_type;
    tensor->bytes = size;
    tensor->allocation = allocation;
    tensor->name = name;
    tensor->is_variable = is_variable;
  });
}

TfLiteStatus TfLiteTensorCopy(const TfLiteTensor* from, TfLiteTensor* to) {
  // Upstream takes a null for an optional tensor that is left out.
  if (from == nullptr || to == nullptr || from == to) return kTfLiteOk;
  return GuardTensor(to, [&] {
    CheckCopy(to, from->data.data, from->bytes);
    tl::lite::IntArray dims = tl::lite::MakeIntArray(tl::lite::ValuesOf(from->dims));
    TfLiteIntArrayFree(std::exchange(to->dims, dims.release()));
    to->type = from->type;
    if (from->bytes > 0) std::memmove(to->data.data, from->data.data, from->bytes);
  });
}

TfLiteStatus TfLiteTensorResizeMaybeCopy(size_t bytes, TfLiteTensor* tensor, bool preserve_data) {
  return GuardTensor(tensor, [&] {
    if (tl::lite::OwnsData(NotNull(tensor, "tensor"))) tl::lite::Reallocate(*tensor, bytes, preserve_data);
  });
}

TfLiteStatus TfLiteTensorRealloc(size_t bytes, TfLiteTensor* tensor) {
  return TfLiteTensorResizeMaybeCopy(bytes, tensor, true);
}

TfLiteType TfLiteTensorType(const TfLiteTensor* tensor) { return FieldOf(tensor, &TfLiteTensor::type); }
size_t TfLiteTensorByteSize(const TfLiteTensor* tensor) { return FieldOf(tensor, &TfLiteTensor::bytes); }
void* TfLiteTensorData(const TfLiteTensor* tensor) { return FieldOf(tensor, &TfLiteTensor::data).data; }
const char* TfLiteTensorName(const TfLiteTensor* tensor) { return FieldOf(tensor, &TfLiteTensor::name); }

TfLiteQuantizationParams TfLiteTensorQuantizationParams(const TfLiteTensor* tensor) {
  return FieldOf(tensor, &TfLiteTensor::params);
}

int32_t TfLiteTensorNumDims(const TfLiteTensor* tensor) {
  const TfLiteIntArray* dims = FieldOf(tensor, &TfLiteTensor::dims);
  return dims != nullptr ? dims->size : -1;
}

int32_t TfLiteTensorDim(const TfLiteTensor* tensor, int32_t axis) {
  int32_t dim = -1;
  GuardTensor(tensor, [&] {
    const std::span<const int> dims = tl::lite::ValuesOf(NotNull(tensor, "tensor").dims);
    if (axis < 0 || axis >= std::ssize(dims)) tl::Invalid("{} has no axis {}", Describe(*tensor), axis);
    dim = dims[axis];
  });
  return dim;
}

TfLiteStatus TfLiteTensorCopyFromBuffer(TfLiteTensor* tensor, const void* data, size_t bytes) {
  return GuardTensor(tensor, [&] {
    CheckCopy(tensor, data, bytes);
    // All interpreters of a model share its constants, and the kernels have their own forms of them.
    if (tensor->allocation_type == kTfLiteMmapRo) tl::Invalid("{} is a constant", Describe(*tensor));
    if (bytes > 0) std::memmove(tensor->data.data, data, bytes);
  });
}

TfLiteStatus TfLiteTensorCopyToBuffer(const TfLiteTensor* tensor, void* data, size_t bytes) {
  return GuardTensor(tensor, [&] {
    CheckCopy(tensor, data, bytes);
    if (bytes > 0) std::memmove(data, tensor->data.data, bytes);
  });
}
