// Makes interpreters: InterpreterBuilder(*model, resolver)(&interpreter).
#ifndef TENSORFLOW_LITE_INTERPRETER_BUILDER_H_
#define TENSORFLOW_LITE_INTERPRETER_BUILDER_H_

#include <memory>
#include <vector>

#include "tensorflow/lite/interpreter.h"
#include "tensorflow/lite/model_builder.h"
#include "tensorflow/lite/mutable_op_resolver.h"

namespace tflite {

// The model and the resolver must outlive the builder.
class InterpreterBuilder {
 public:
  InterpreterBuilder(const FlatBufferModel& model, const OpResolver& resolver) : model_(&model), resolver_(&resolver) {}

  TfLiteStatus SetNumThreads(int threads) {
    if (threads < -1) {
      model_->error_reporter()->Report("%d threads are asked for, expected -1 or more", threads);
      return kTfLiteError;
    }
    threads_ = threads;
    return kTfLiteOk;
  }

  void AddDelegate(TfLiteDelegate* delegate) { delegates_.push_back(delegate); }

  // On failure, `interpreter` is left null.
  TfLiteStatus operator()(std::unique_ptr<Interpreter>* interpreter, int threads) {
    if (interpreter != nullptr) interpreter->reset();
    return SetNumThreads(threads) == kTfLiteOk ? (*this)(interpreter) : kTfLiteError;
  }

  TfLiteStatus operator()(std::unique_ptr<Interpreter>* interpreter) {
    ErrorReporter* const reporter = model_->error_reporter();
    if (interpreter == nullptr) {
      reporter->Report("InterpreterBuilder is given null for where to put the interpreter");
      return kTfLiteError;
    }
    interpreter->reset();
    const std::unique_ptr<TfLiteInterpreterOptions, void (*)(TfLiteInterpreterOptions*)> options(
        TfLiteInterpreterOptionsCreate(), TfLiteInterpreterOptionsDelete);
    if (!options) return kTfLiteError;
    TfLiteInterpreterOptionsSetErrorReporter(options.get(), internal::CallbackFor(reporter), reporter);
    TfLiteInterpreterOptionsSetNumThreads(options.get(), threads_);
    TfLiteInterpreterOptionsEnableCancellation(options.get(), true);
    for (TfLiteDelegate* delegate : delegates_) TfLiteInterpreterOptionsAddDelegate(options.get(), delegate);
    resolver_->AddTo(options.get());
    Interpreter::Handle handle(TfLiteInterpreterCreate(model_->model_.get(), options.get()), TfLiteInterpreterDelete);
    if (!handle) return kTfLiteError;
    interpreter->reset(new Interpreter(std::move(handle), reporter));
    return kTfLiteOk;
  }

 private:
  const FlatBufferModel* model_;
  const OpResolver* resolver_;
  int threads_ = -1;
  std::vector<TfLiteDelegate*> delegates_;
};

}  // namespace tflite

#endif
