// TfLiteTensor and its parts, to and from the engine's. Clients free and replace `dims`, the quantisation and the data
// of a dynamic tensor, so those come from malloc.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "graph/tensor.h"
#include "tensorflow/lite/c/common.h"

namespace tl::lite {

struct TypeInfo {
  const char* name;
  int bits;     // 0 for strings and what else has no size of its own.
  DType dtype;  // DType{} if the engine has none.
};
const TypeInfo& InfoOf(TfLiteType type);  // That of kTfLiteNoType for a number that is no type.
TfLiteType TypeOfFileCode(int code);

struct FreeArray {
  void operator()(TfLiteIntArray* array) const { TfLiteIntArrayFree(array); }
};
using IntArray = std::unique_ptr<TfLiteIntArray, FreeArray>;

IntArray MakeIntArray(std::span<const int> values);
IntArray MakeIntArray(const Shape& shape);
std::span<const int> ValuesOf(const TfLiteIntArray* array);  // Empty for null.
std::span<const int> DimsOf(const int* dims, int32_t rank);  // From a caller, checked.
Shape ShapeOf(std::span<const int> dims);

inline bool HasShape(const TfLiteTensor& tensor, const Shape& shape) {
  return tensor.dims != nullptr && std::ranges::equal(std::span(tensor.dims->data, tensor.dims->size), shape);
}

inline bool OwnsData(const TfLiteTensor& tensor) {
  return tensor.allocation_type == kTfLiteDynamic || tensor.allocation_type == kTfLitePersistentRo;
}

// An Error for a negative dimension, or a size beyond the address space.
size_t BytesOf(TfLiteType type, std::span<const int> dims);

// For a tensor that owns its data. It keeps its address unless it grows.
void Reallocate(TfLiteTensor& tensor, size_t bytes, bool preserve);

// Sets `dims` and `bytes`. Data that the tensor owns is resized, and any other is forgotten.
void Reshape(TfLiteTensor& tensor, IntArray dims);
void Reshape(TfLiteTensor& tensor, const Shape& shape);

// Into a tensor that owns its data.
void PackStrings(const Tensor& strings, TfLiteTensor& tensor);

// Gives a list of strings the length that its block claims. go-tflite leaves the old length in `dims`.
void FitListToStrings(TfLiteTensor& tensor);

// The results point into the tensor's data.
void UnpackStrings(const TfLiteTensor& tensor, std::vector<StringRef>& strings);

std::string Describe(const TfLiteTensor& tensor);  // tensor "image" (FLOAT32 [1, 8, 8, 3])

}  // namespace tl::lite
