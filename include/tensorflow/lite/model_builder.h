// A .tflite model. Like all of the C++ API, it is inline code on top of the C API.
#ifndef TENSORFLOW_LITE_MODEL_BUILDER_H_
#define TENSORFLOW_LITE_MODEL_BUILDER_H_

#include <memory>

#include "tensorflow/lite/c/c_api_experimental.h"
#include "tensorflow/lite/stderr_reporter.h"

namespace tflite {

// Every way to build one verifies the model and copies it, and gives null if that fails. A model may be destroyed
// before its interpreters, but its reporter must outlive them.
class FlatBufferModel {
 public:
  static std::unique_ptr<FlatBufferModel> BuildFromFile(const char* path, ErrorReporter* reporter = nullptr) {
    return Adopt(TfLiteModelCreateFromFileWithErrorReporter(path, internal::CallbackFor(reporter), reporter), reporter);
  }
  static std::unique_ptr<FlatBufferModel> BuildFromBuffer(const char* data, size_t bytes,
                                                          ErrorReporter* reporter = nullptr) {
    return Adopt(TfLiteModelCreateWithErrorReporter(data, bytes, internal::CallbackFor(reporter), reporter), reporter);
  }

  // The argument without a name is upstream's extra verifier.
  static std::unique_ptr<FlatBufferModel> VerifyAndBuildFromFile(const char* path, std::nullptr_t = nullptr,
                                                                 ErrorReporter* reporter = nullptr) {
    return BuildFromFile(path, reporter);
  }
  static std::unique_ptr<FlatBufferModel> VerifyAndBuildFromBuffer(const char* data, size_t bytes,
                                                                   std::nullptr_t = nullptr,
                                                                   ErrorReporter* reporter = nullptr) {
    return BuildFromBuffer(data, bytes, reporter);
  }

  bool initialized() const { return true; }
  ErrorReporter* error_reporter() const { return reporter_; }

 private:
  friend class InterpreterBuilder;
  typedef std::unique_ptr<TfLiteModel, void (*)(TfLiteModel*)> Handle;

  FlatBufferModel(Handle model, ErrorReporter* reporter)
      : model_(std::move(model)), reporter_(reporter != nullptr ? reporter : DefaultErrorReporter()) {}

  static std::unique_ptr<FlatBufferModel> Adopt(TfLiteModel* model, ErrorReporter* reporter) {
    Handle handle(model, TfLiteModelDelete);
    return std::unique_ptr<FlatBufferModel>(handle ? new FlatBufferModel(std::move(handle), reporter) : nullptr);
  }

  Handle model_;
  ErrorReporter* reporter_;
};

}  // namespace tflite

#endif
