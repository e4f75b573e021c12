// Reads and writes tensors of strings.
#ifndef TENSORFLOW_LITE_STRING_UTIL_H_
#define TENSORFLOW_LITE_STRING_UTIL_H_

#include <cstring>
#include <string>
#include <vector>

#include "tensorflow/lite/c/common.h"

namespace tflite {

struct StringRef {
  const char* str;  // Without a terminator.
  size_t len;
};

namespace internal {

inline int32_t WordOf(const TfLiteTensor* tensor, int index) {
  int32_t word = 0;
  std::memcpy(&word, tensor->data.raw + static_cast<size_t>(index) * sizeof word, sizeof word);
  return word;
}

}  // namespace internal

inline int GetStringCount(const TfLiteTensor* tensor) {
  return tensor != nullptr && tensor->data.raw != nullptr && tensor->bytes >= 4 ? internal::WordOf(tensor, 0) : 0;
}

// An index out of range gives a null string.
inline StringRef GetString(const TfLiteTensor* tensor, int index) {
  if (index < 0 || index >= GetStringCount(tensor)) return StringRef{nullptr, 0};
  const int32_t begin = internal::WordOf(tensor, index + 1);
  return StringRef{tensor->data.raw + begin, static_cast<size_t>(internal::WordOf(tensor, index + 2) - begin)};
}

// Gathers strings, and then writes them to a tensor.
class DynamicBuffer {
 public:
  // An error if the tensor would pass 2 GB.
  TfLiteStatus AddString(const char* text, size_t length) {
    const size_t room = 0x7FFFFFFF - bytes();
    if (room < sizeof(int32_t) || length > room - sizeof(int32_t)) return kTfLiteError;
    characters_.append(text, text + length);
    ends_.push_back(characters_.size());
    return kTfLiteOk;
  }
  TfLiteStatus AddString(const StringRef& text) { return AddString(text.str, text.len); }

  // Takes over `dims`; with null, the tensor keeps its shape. If memory runs out, the tensor is left without data.
  void WriteToTensor(TfLiteTensor* tensor, TfLiteIntArray* dims) const {
    if (dims != nullptr && dims != tensor->dims) {
      TfLiteIntArrayFree(tensor->dims);
      tensor->dims = dims;
    }
    TfLiteTensorDataFree(tensor);
    tensor->bytes = 0;
    tensor->allocation_type = kTfLiteDynamic;
    if (TfLiteTensorRealloc(bytes(), tensor) != kTfLiteOk) return;
    const size_t header = bytes() - characters_.size();
    int32_t* word = tensor->data.i32;
    *word++ = static_cast<int32_t>(ends_.size());
    *word++ = static_cast<int32_t>(header);
    for (const size_t end : ends_) *word++ = static_cast<int32_t>(header + end);
    characters_.copy(tensor->data.raw + header, characters_.size());
  }

  void WriteToTensorAsVector(TfLiteTensor* tensor) const {
    TfLiteIntArray* dims = TfLiteIntArrayCreate(1);
    if (dims != nullptr) dims->data[0] = static_cast<int>(ends_.size());
    WriteToTensor(tensor, dims);
  }

 private:
  size_t bytes() const { return (ends_.size() + 2) * sizeof(int32_t) + characters_.size(); }

  std::string characters_;
  std::vector<size_t> ends_;
};

}  // namespace tflite

#endif
