// What custom ops use to reach their tensors.
#ifndef TENSORFLOW_LITE_KERNELS_KERNEL_UTIL_H_
#define TENSORFLOW_LITE_KERNELS_KERNEL_UTIL_H_

#include "tensorflow/lite/c/common.h"

namespace tflite {
namespace internal {

inline TfLiteTensor* Operand(const TfLiteContext* context, const TfLiteIntArray* list, int position) {
  if (position < 0 || position >= list->size || list->data[position] == kTfLiteOptionalTensor) return nullptr;
  return &context->tensors[list->data[position]];
}

template <class Tensor>
TfLiteStatus Found(TfLiteTensor* found, Tensor** result) {
  *result = found;
  return found != nullptr ? kTfLiteOk : kTfLiteError;
}

}  // namespace internal

inline int NumInputs(const TfLiteNode* node) { return node->inputs->size; }
inline int NumOutputs(const TfLiteNode* node) { return node->outputs->size; }

// Null if there is no such tensor.
inline const TfLiteTensor* GetInput(const TfLiteContext* context, const TfLiteNode* node, int position) {
  return internal::Operand(context, node->inputs, position);
}
inline const TfLiteTensor* GetOptionalInputTensor(const TfLiteContext* context, const TfLiteNode* node, int position) {
  return GetInput(context, node, position);
}
inline TfLiteTensor* GetVariableInput(const TfLiteContext* context, const TfLiteNode* node, int position) {
  TfLiteTensor* tensor = internal::Operand(context, node->inputs, position);
  return tensor != nullptr && tensor->is_variable ? tensor : nullptr;
}
inline TfLiteTensor* GetOutput(const TfLiteContext* context, const TfLiteNode* node, int position) {
  return internal::Operand(context, node->outputs, position);
}
inline TfLiteTensor* GetTemporary(const TfLiteContext* context, const TfLiteNode* node, int position) {
  return internal::Operand(context, node->temporaries, position);
}

inline TfLiteStatus GetInputSafe(const TfLiteContext* context, const TfLiteNode* node, int position,
                                 const TfLiteTensor** tensor) {
  return internal::Found(internal::Operand(context, node->inputs, position), tensor);
}
inline TfLiteStatus GetOutputSafe(const TfLiteContext* context, const TfLiteNode* node, int position,
                                  TfLiteTensor** tensor) {
  return internal::Found(GetOutput(context, node, position), tensor);
}
inline TfLiteStatus GetTemporarySafe(const TfLiteContext* context, const TfLiteNode* node, int position,
                                     TfLiteTensor** tensor) {
  return internal::Found(GetTemporary(context, node, position), tensor);
}

inline int NumDimensions(const TfLiteTensor* tensor) { return tensor->dims->size; }
inline int SizeOfDimension(const TfLiteTensor* tensor, int axis) { return tensor->dims->data[axis]; }
inline bool HaveSameShapes(const TfLiteTensor* a, const TfLiteTensor* b) {
  return TfLiteIntArrayEqual(a->dims, b->dims) != 0;
}

inline int64_t NumElements(const TfLiteIntArray* dims) {
  int64_t count = 1;
  for (int axis = 0; axis < dims->size; ++axis) count *= dims->data[axis];
  return count;
}
inline int64_t NumElements(const TfLiteTensor* tensor) { return NumElements(tensor->dims); }

template <class T>
T* GetTensorData(TfLiteTensor* tensor) {
  return tensor != nullptr ? static_cast<T*>(tensor->data.data) : nullptr;
}
template <class T>
const T* GetTensorData(const TfLiteTensor* tensor) {
  return tensor != nullptr ? static_cast<const T*>(tensor->data.data) : nullptr;
}

inline bool IsConstantTensor(const TfLiteTensor* tensor) { return tensor->allocation_type == kTfLiteMmapRo; }
inline bool IsDynamicTensor(const TfLiteTensor* tensor) { return tensor->allocation_type == kTfLiteDynamic; }

// For an output whose shape only `invoke` can tell.
inline void SetTensorToDynamic(TfLiteTensor* tensor) {
  if (IsDynamicTensor(tensor)) return;
  TfLiteTensorDataFree(tensor);
  tensor->allocation_type = kTfLiteDynamic;
}

}  // namespace tflite

#endif
