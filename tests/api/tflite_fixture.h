// An interpreter of the C API, and the messages that it reports.
#pragma once

#include <gtest/gtest.h>

#include <array>
#include <cstdio>
#include <string>
#include <vector>

#include "model_writer.h"
#include "tensorflow/lite/c/c_api_experimental.h"

using Floats = std::vector<float>;
using Ints = std::vector<int>;

inline Ints DimsOf(const TfLiteTensor* tensor) { return {tensor->dims->data, tensor->dims->data + tensor->dims->size}; }

template <class T = float>
std::vector<T> Read(const TfLiteTensor* tensor) {
  std::vector<T> values(TfLiteTensorByteSize(tensor) / sizeof(T));
  EXPECT_EQ(TfLiteTensorCopyToBuffer(tensor, values.data(), values.size() * sizeof(T)), kTfLiteOk);
  return values;
}

inline void Fill(TfLiteTensor* tensor, const Floats& values) {
  EXPECT_EQ(TfLiteTensorCopyFromBuffer(tensor, values.data(), values.size() * sizeof(float)), kTfLiteOk);
}

class LiteTest : public testing::Test {
 protected:
  LiteTest() { TfLiteInterpreterOptionsSetErrorReporter(options, Record, &messages); }
  ~LiteTest() override {
    TfLiteInterpreterDelete(interpreter);
    TfLiteInterpreterOptionsDelete(options);
    EXPECT_EQ(messages, "") << "was reported, and not expected";
  }

  static void Record(void* messages, const char* format, va_list args) {
    std::array<char, 2000> text{};
    std::vsnprintf(text.data(), text.size(), format, args);
    *static_cast<std::string*>(messages) += std::string(text.data()) + "\n";
  }

  // The file and the model are gone before the interpreter is used.
  bool Create(std::string file) {
    TfLiteInterpreterDelete(interpreter);
    TfLiteModel* model = TfLiteModelCreateWithErrorReporter(file.data(), file.size(), Record, &messages);
    file.assign(file.size(), '?');
    interpreter = TfLiteInterpreterCreate(model, options);
    TfLiteModelDelete(model);
    return interpreter != nullptr;
  }
  bool Start(const writer::Graph& graph) { return Create(Write(graph)) && Allocate() == kTfLiteOk; }

  TfLiteStatus Allocate() { return TfLiteInterpreterAllocateTensors(interpreter); }
  TfLiteStatus Invoke() { return TfLiteInterpreterInvoke(interpreter); }
  TfLiteStatus Resize(const Ints& dims) {
    return TfLiteInterpreterResizeInputTensor(interpreter, 0, dims.data(), static_cast<int>(dims.size()));
  }
  TfLiteTensor* input(int i = 0) { return TfLiteInterpreterGetInputTensor(interpreter, i); }
  const TfLiteTensor* output(int i = 0) { return TfLiteInterpreterGetOutputTensor(interpreter, i); }

  Floats Compute(const Floats& values) {
    Fill(input(), values);
    EXPECT_EQ(Invoke(), kTfLiteOk);
    return Read(output());
  }

  // Whether the messages since the last call have these words.
  testing::AssertionResult Reported(const std::string& words) {
    const std::string said = std::exchange(messages, "");
    return testing::AssertionResult(said.find(words) != std::string::npos) << "the reporter got: " << said;
  }

  // Whether `status` is kTfLiteError, and reported in these words.
  testing::AssertionResult Fails(TfLiteStatus status, const std::string& words) {
    return status == kTfLiteError ? Reported(words) : testing::AssertionFailure() << "the status is " << status;
  }

  std::string messages;
  TfLiteInterpreterOptions* options = TfLiteInterpreterOptionsCreate();
  TfLiteInterpreter* interpreter = nullptr;
};
