// Prints an interpreter's tensors to stdout.
#ifndef TENSORFLOW_LITE_OPTIONAL_DEBUG_TOOLS_H_
#define TENSORFLOW_LITE_OPTIONAL_DEBUG_TOOLS_H_

#include <cstdio>

#include "tensorflow/lite/interpreter.h"

namespace tflite {

inline void PrintInterpreterState(const Interpreter* interpreter) {
  if (interpreter == nullptr) return;
  const int count = static_cast<int>(interpreter->tensors_size());
  std::printf("%d tensors, %d nodes\nInputs:", count, static_cast<int>(interpreter->nodes_size()));
  for (const int index : interpreter->inputs()) std::printf(" %d", index);
  std::printf("\nOutputs:");
  for (const int index : interpreter->outputs()) std::printf(" %d", index);
  std::printf("\n");
  for (int index = 0; index < count; ++index) {
    const TfLiteTensor* tensor = interpreter->tensor(index);
    std::printf("%4d %-10s [", index, TfLiteTypeGetName(tensor->type));
    for (int axis = 0; axis < TfLiteTensorNumDims(tensor); ++axis) {
      std::printf("%s%d", axis > 0 ? ", " : "", tensor->dims->data[axis]);
    }
    std::printf("] %s\n", tensor->name != nullptr ? tensor->name : "");
  }
}

}  // namespace tflite

#endif
