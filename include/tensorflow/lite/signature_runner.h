// Runs one signature of a model, with its tensors found by name.
#ifndef TENSORFLOW_LITE_SIGNATURE_RUNNER_H_
#define TENSORFLOW_LITE_SIGNATURE_RUNNER_H_

#include <memory>
#include <string>
#include <vector>

#include "tensorflow/lite/c/c_api_experimental.h"

namespace tflite {

// It belongs to the interpreter that gave it.
class SignatureRunner {
 public:
  const std::string& signature_key() const { return key_; }
  size_t input_size() const { return inputs_.size(); }
  size_t output_size() const { return outputs_.size(); }
  const std::vector<const char*>& input_names() const { return inputs_; }
  const std::vector<const char*>& output_names() const { return outputs_; }

  TfLiteTensor* input_tensor(const char* name) { return TfLiteSignatureRunnerGetInputTensor(get(), name); }
  const TfLiteTensor* output_tensor(const char* name) const {
    return TfLiteSignatureRunnerGetOutputTensor(get(), name);
  }

  // With either, only sizes that the model marks as variable can change.
  TfLiteStatus ResizeInputTensor(const char* name, const std::vector<int>& dims) {
    return TfLiteSignatureRunnerResizeInputTensor(get(), name, dims.data(), static_cast<int32_t>(dims.size()));
  }
  TfLiteStatus ResizeInputTensorStrict(const char* name, const std::vector<int>& dims) {
    return ResizeInputTensor(name, dims);
  }

  TfLiteStatus AllocateTensors() { return TfLiteSignatureRunnerAllocateTensors(get()); }
  TfLiteStatus Invoke() { return TfLiteSignatureRunnerInvoke(get()); }
  TfLiteStatus Cancel() { return TfLiteSignatureRunnerCancel(get()); }

 private:
  friend class Interpreter;
  typedef std::unique_ptr<TfLiteSignatureRunner, void (*)(TfLiteSignatureRunner*)> Handle;

  SignatureRunner(Handle runner, const std::string& key) : runner_(std::move(runner)), key_(key) {
    for (int32_t i = 0; inputs_.size() < TfLiteSignatureRunnerGetInputCount(get()); ++i) {
      inputs_.push_back(TfLiteSignatureRunnerGetInputName(get(), i));
    }
    for (int32_t i = 0; outputs_.size() < TfLiteSignatureRunnerGetOutputCount(get()); ++i) {
      outputs_.push_back(TfLiteSignatureRunnerGetOutputName(get(), i));
    }
  }

  TfLiteSignatureRunner* get() const { return runner_.get(); }

  Handle runner_;
  std::string key_;
  std::vector<const char*> inputs_;
  std::vector<const char*> outputs_;
};

}  // namespace tflite

#endif
