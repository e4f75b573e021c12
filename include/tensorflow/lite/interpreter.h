// Runs a model. InterpreterBuilder makes one; c/c_api.h tells what each call does.
#ifndef TENSORFLOW_LITE_INTERPRETER_H_
#define TENSORFLOW_LITE_INTERPRETER_H_

#include <memory>
#include <string>
#include <vector>

#include "tensorflow/lite/c/c_api_experimental.h"
#include "tensorflow/lite/signature_runner.h"
#include "tensorflow/lite/stderr_reporter.h"
#include "tensorflow/lite/type_to_tflitetype.h"

namespace tflite {

class Interpreter {
 public:
  typedef std::unique_ptr<TfLiteDelegate, void (*)(TfLiteDelegate*)> TfLiteDelegatePtr;

  // ---- Tensors. An `index` is a tensor's number in the file; a `position` is one in inputs() or outputs(). ----

  const std::vector<int>& inputs() const { return inputs_; }
  const std::vector<int>& outputs() const { return outputs_; }
  const std::vector<int>& variables() const { return variables_; }
  size_t tensors_size() const { return static_cast<size_t>(TfLiteInterpreterGetTensorCount(get())); }
  size_t nodes_size() const { return static_cast<size_t>(TfLiteInterpreterGetNodeCount(get())); }

  // Null if there is no such tensor.
  TfLiteTensor* tensor(int index) const { return TfLiteInterpreterGetTensor(get(), index); }
  TfLiteTensor* input_tensor(size_t position) const { return TfLiteInterpreterGetInputTensor(get(), Narrow(position)); }
  TfLiteTensor* output_tensor(size_t position) const {
    return const_cast<TfLiteTensor*>(TfLiteInterpreterGetOutputTensor(get(), Narrow(position)));
  }
  const char* GetInputName(int position) const { return NameOf(TfLiteInterpreterGetInputTensor(get(), position)); }
  const char* GetOutputName(int position) const { return NameOf(TfLiteInterpreterGetOutputTensor(get(), position)); }

  // Null if the tensor holds another type. That is not reported, since programs ask to find out.
  template <class T>
  T* typed_tensor(int index) const {
    return DataOf<T>(tensor(index));
  }
  template <class T>
  T* typed_input_tensor(int position) const {
    return DataOf<T>(TfLiteInterpreterGetInputTensor(get(), position));
  }
  template <class T>
  T* typed_output_tensor(int position) const {
    return DataOf<T>(TfLiteInterpreterGetOutputTensor(get(), position));
  }

  TfLiteStatus ResizeInputTensor(int index, const std::vector<int>& dims) {
    return TfLiteInterpreterResizeTensor(get(), index, dims.data(), Narrow(dims.size()), false);
  }
  TfLiteStatus ResizeInputTensorStrict(int index, const std::vector<int>& dims) {
    return TfLiteInterpreterResizeTensor(get(), index, dims.data(), Narrow(dims.size()), true);
  }
  TfLiteStatus SetCustomAllocationForTensor(int index, const TfLiteCustomAllocation& allocation, int64_t flags = 0) {
    return TfLiteInterpreterSetCustomAllocationForTensor(get(), index, &allocation, flags);
  }
  TfLiteStatus EnsureTensorDataIsReadable(int index) {
    return TfLiteInterpreterEnsureTensorDataIsReadable(get(), index);
  }

  // ---- Running ----

  TfLiteStatus AllocateTensors() { return TfLiteInterpreterAllocateTensors(get()); }
  TfLiteStatus Invoke() { return TfLiteInterpreterInvoke(get()); }
  TfLiteStatus ResetVariableTensors() { return TfLiteInterpreterResetVariableTensors(get()); }
  TfLiteStatus SetNumThreads(int threads) { return TfLiteInterpreterSetNumThreads(get(), threads); }

  // Cancellation is always enabled.
  TfLiteStatus EnableCancellation() { return kTfLiteOk; }
  TfLiteStatus Cancel() { return TfLiteInterpreterCancel(get()); }
  void SetCancellationFunction(void* user_data, bool (*should_stop)(void*)) {
    TfLiteInterpreterSetCancellationFunction(get(), user_data, should_stop);
  }

  // Any but XNNPACK's gives kTfLiteDelegateError, and the interpreter works as before.
  TfLiteStatus ModifyGraphWithDelegate(TfLiteDelegate* delegate) {
    return TfLiteInterpreterModifyGraphWithDelegate(get(), delegate);
  }
  template <class Deleter>
  TfLiteStatus ModifyGraphWithDelegate(std::unique_ptr<TfLiteDelegate, Deleter> delegate) {
    TfLiteDelegate* const raw = delegate.get();
    delegates_.push_back(std::shared_ptr<TfLiteDelegate>(std::move(delegate)));
    return ModifyGraphWithDelegate(raw);
  }

  // A permission, of which no use is made.
  void SetAllowFp16PrecisionForFp32(bool allow) { allow_fp16_ = allow; }
  bool GetAllowFp16PrecisionForFp32() const { return allow_fp16_; }

  ErrorReporter* error_reporter() const { return reporter_; }

  // ---- Signatures ----

  std::vector<const std::string*> signature_keys() const {
    std::vector<const std::string*> keys;
    for (const std::string& key : keys_) keys.push_back(&key);
    return keys;
  }

  // A null key gives the first signature. An unknown one gives null.
  SignatureRunner* GetSignatureRunner(const char* key) {
    const std::string name = key != nullptr ? key : keys_.empty() ? "" : keys_[0];
    for (const std::unique_ptr<SignatureRunner>& runner : runners_) {
      if (runner->signature_key() == name) return runner.get();
    }
    SignatureRunner::Handle handle(TfLiteInterpreterGetSignatureRunner(get(), key), TfLiteSignatureRunnerDelete);
    if (!handle) return nullptr;
    runners_.push_back(std::unique_ptr<SignatureRunner>(new SignatureRunner(std::move(handle), name)));
    return runners_.back().get();
  }

  TfLiteTensor* input_tensor_by_signature(const char* name, const char* key) {
    SignatureRunner* runner = GetSignatureRunner(key);
    return runner != nullptr ? runner->input_tensor(name) : nullptr;
  }
  const TfLiteTensor* output_tensor_by_signature(const char* name, const char* key) {
    SignatureRunner* runner = GetSignatureRunner(key);
    return runner != nullptr ? runner->output_tensor(name) : nullptr;
  }

 private:
  friend class InterpreterBuilder;
  typedef std::unique_ptr<TfLiteInterpreter, void (*)(TfLiteInterpreter*)> Handle;

  Interpreter(Handle interpreter, ErrorReporter* reporter)
      : interpreter_(std::move(interpreter)),
        reporter_(reporter),
        inputs_(List<int>(TfLiteInterpreterGetInputTensorCount, TfLiteInterpreterGetInputTensorIndex)),
        outputs_(List<int>(TfLiteInterpreterGetOutputTensorCount, TfLiteInterpreterGetOutputTensorIndex)),
        variables_(List<int>(TfLiteInterpreterGetVariableTensorCount, TfLiteInterpreterGetVariableTensorIndex)),
        keys_(List<std::string>(TfLiteInterpreterGetSignatureCount, TfLiteInterpreterGetSignatureKey)) {}

  template <class T, class Count, class Element>
  std::vector<T> List(Count count, Element element) const {
    std::vector<T> list;
    for (int32_t i = 0; i < count(get()); ++i) list.push_back(element(get(), i));
    return list;
  }

  template <class T>
  static T* DataOf(const TfLiteTensor* found) {
    return found != nullptr && found->type == typeToTfLiteType<T>() ? static_cast<T*>(found->data.data) : nullptr;
  }

  static const char* NameOf(const TfLiteTensor* found) { return found != nullptr ? found->name : nullptr; }
  static int32_t Narrow(size_t number) { return number <= 0x7FFFFFFF ? static_cast<int32_t>(number) : -1; }
  TfLiteInterpreter* get() const { return interpreter_.get(); }

  Handle interpreter_;
  ErrorReporter* reporter_;
  std::vector<int> inputs_;
  std::vector<int> outputs_;
  std::vector<int> variables_;
  std::vector<std::string> keys_;
  std::vector<std::unique_ptr<SignatureRunner>> runners_;
  std::vector<std::shared_ptr<TfLiteDelegate>> delegates_;
  bool allow_fp16_ = false;
};

}  // namespace tflite

#endif
