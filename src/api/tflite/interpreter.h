// The structs behind the C API's handles.
#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "api/tflite/custom_node.h"
#include "api/tflite/runner.h"
#include "tensorflow/lite/c/c_api_experimental.h"

struct TfLiteModel {
  std::shared_ptr<const tl::lite::ModelFile> file;
};

struct TfLiteInterpreterOptions {
  struct Op {
    int32_t builtin;
    std::string name;
    int32_t min_version;
    int32_t max_version;
    TfLiteRegistration registration;
  };

  tl::lite::Reporter reporter;
  int threads = -1;
  int delegate_threads = 0;
  bool cancellable = false;
  std::vector<Op> ops;

  // The setters return nothing, so TfLiteInterpreterCreate reports the first of them that failed.
  std::string mistake;
};

struct TfLiteInterpreter {
 public:
  TfLiteInterpreter(std::shared_ptr<const tl::lite::ModelFile> file, const TfLiteInterpreterOptions& options);

  const tl::lite::Reporter& reporter() const { return reporter_; }
  const tl::Model& model() const { return *file_->model; }
  tl::lite::Runner& main() const { return *main_; }
  tl::lite::Runner& RunnerOf(int subgraph);

  // An Error if the model has unresolved ops.
  tl::Session& session() const;

  // As Reporter::Guard. It fails if another call is inside, as that would corrupt the interpreter.
  TfLiteStatus Exclusively(tl::FunctionRef<void()> body);

  void SetThreads(int threads);
  void SetCancellationFunction(bool (*should_stop)(void*), void* user_data);
  void Cancel() const;

 private:
  std::shared_ptr<const tl::Model> Resolve(const TfLiteInterpreterOptions& options);
  void StartSession(std::shared_ptr<const tl::Model> model, const tl::SessionOptions& options);

  std::shared_ptr<const tl::lite::ModelFile> file_;
  tl::lite::ListedReporter reporter_;
  bool cancellable_;
  std::map<int, tl::lite::Runner> runners_;
  tl::lite::Runner* main_;
  std::vector<std::unique_ptr<tl::lite::CustomNode>> nodes_;
  std::string unresolved_;  // If it is not empty, there is no session.
  std::shared_ptr<const tl::Model> resolved_;
  std::unique_ptr<tl::Session> session_;
  std::function<void()> checkpoint_;
  std::atomic<bool> in_use_{false};
};

struct TfLiteSignatureRunner {
  TfLiteSignatureRunner(TfLiteInterpreter& owner, const tl::Signature& chosen);

  TfLiteInterpreter& interpreter;
  tl::lite::Runner& runner;
  const tl::Signature& signature;
  std::vector<const char*> input_names;  // Sorted.
  std::vector<const char*> output_names;
};

namespace tl::lite {

// The element of `list` that a caller asks for; `kind` names it in the Error if there is none.
template <class T>
const T& At(const std::vector<T>& list, int32_t index, std::string_view kind) {
  Require(index >= 0 && index < std::ssize(list), "there is no {} {}: the model has {}", kind, index, list.size());
  return list[index];
}

}  // namespace tl::lite
