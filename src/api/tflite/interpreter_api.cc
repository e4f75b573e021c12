#include "api/tflite/delegate.h"
#include "api/tflite/interpreter.h"

using tl::lite::At;
using tl::lite::NotNull;
using tl::lite::Reporter;
using tl::lite::Runner;

namespace {

Reporter ReporterOf(const TfLiteInterpreter* interpreter) {
  return interpreter != nullptr ? interpreter->reporter() : Reporter();
}

// What `body` finds in the main subgraph, or `fallback`.
template <class T, class Body>
T Query(const TfLiteInterpreter* interpreter, T fallback, const Body& body) {
  return ReporterOf(interpreter).Get(fallback, [&] { return body(NotNull(interpreter, "interpreter").main()); });
}

TfLiteStatus Change(const TfLiteInterpreter* interpreter, tl::FunctionRef<void(TfLiteInterpreter&)> body) {
  if (interpreter == nullptr) return Reporter().Guard([&] { NotNull(interpreter, "interpreter"); });
  auto& self = const_cast<TfLiteInterpreter&>(*interpreter);
  return self.Exclusively([&] { body(self); });
}

// One of a subgraph's lists of tensors.
struct Role {
  std::vector<int> tl::lite::ModelFile::Subgraph::*list;
  const char* name;

  int32_t Count(const TfLiteInterpreter* interpreter) const {
    return Query(interpreter, 0,
                 [&](Runner& runner) { return static_cast<int32_t>((runner.subgraph().*list).size()); });
  }
  const int* Indices(const TfLiteInterpreter* interpreter) const {
    return Query<const int*>(interpreter, nullptr, [&](Runner& runner) { return (runner.subgraph().*list).data(); });
  }
  int32_t Index(const TfLiteInterpreter* interpreter, int32_t position) const {
    return Query(interpreter, -1, [&](Runner& runner) { return At(runner.subgraph().*list, position, name); });
  }
  TfLiteTensor* Tensor(const TfLiteInterpreter* interpreter, int32_t position) const {
    const int32_t index = Index(interpreter, position);
    return index >= 0 ? TfLiteInterpreterGetTensor(interpreter, index) : nullptr;
  }
};

constexpr Role kInputs = {&tl::lite::ModelFile::Subgraph::inputs, "input"};
constexpr Role kOutputs = {&tl::lite::ModelFile::Subgraph::outputs, "output"};
constexpr Role kVariables = {&tl::lite::ModelFile::Subgraph::variables, "variable tensor"};

}  // namespace

TfLiteInterpreter* TfLiteInterpreterCreate(const TfLiteModel* model, const TfLiteInterpreterOptions* options) {
  const TfLiteInterpreterOptions defaults;
  const TfLiteInterpreterOptions& chosen = options != nullptr ? *options : defaults;
  return chosen.reporter.Get<TfLiteInterpreter*>(
      nullptr, [&] { return new TfLiteInterpreter(NotNull(model, "model").file, chosen); });
}

void TfLiteInterpreterDelete(TfLiteInterpreter* interpreter) { delete interpreter; }

int32_t TfLiteInterpreterGetInputTensorCount(const TfLiteInterpreter* interpreter) {
  return kInputs.Count(interpreter);
}
int32_t TfLiteInterpreterGetOutputTensorCount(const TfLiteInterpreter* interpreter) {
  return kOutputs.Count(interpreter);
}
int32_t TfLiteInterpreterGetVariableTensorCount(const TfLiteInterpreter* interpreter) {
  return kVariables.Count(interpreter);
}

const int* TfLiteInterpreterInputTensorIndices(const TfLiteInterpreter* interpreter) {
  return kInputs.Indices(interpreter);
}
const int* TfLiteInterpreterOutputTensorIndices(const TfLiteInterpreter* interpreter) {
  return kOutputs.Indices(interpreter);
}

int32_t TfLiteInterpreterGetInputTensorIndex(const TfLiteInterpreter* interpreter, int32_t input) {
  return kInputs.Index(interpreter, input);
}

int32_t TfLiteInterpreterGetOutputTensorIndex(const TfLiteInterpreter* interpreter, int32_t output) {
  return kOutputs.Index(interpreter, output);
}

int32_t TfLiteInterpreterGetVariableTensorIndex(const TfLiteInterpreter* interpreter, int32_t variable) {
  return kVariables.Index(interpreter, variable);
}

TfLiteTensor* TfLiteInterpreterGetInputTensor(const TfLiteInterpreter* interpreter, int32_t input) {
  return kInputs.Tensor(interpreter, input);
}

const TfLiteTensor* TfLiteInterpreterGetOutputTensor(const TfLiteInterpreter* interpreter, int32_t output) {
  return kOutputs.Tensor(interpreter, output);
}

TfLiteTensor* TfLiteInterpreterGetVariableTensor(const TfLiteInterpreter* interpreter, int32_t variable) {
  return kVariables.Tensor(interpreter, variable);
}

int32_t TfLiteInterpreterGetTensorCount(const TfLiteInterpreter* interpreter) {
  return Query(interpreter, 0, [](Runner& runner) { return runner.context().size(); });
}

int32_t TfLiteInterpreterGetNodeCount(const TfLiteInterpreter* interpreter) {
  return Query(interpreter, 0, [](Runner& runner) { return static_cast<int32_t>(runner.subgraph().operators.size()); });
}

TfLiteTensor* TfLiteInterpreterGetTensor(const TfLiteInterpreter* interpreter, int index) {
  return Query<TfLiteTensor*>(interpreter, nullptr, [&](Runner& runner) { return &runner.context().tensor(index); });
}

TfLiteStatus TfLiteInterpreterResizeTensor(TfLiteInterpreter* interpreter, int index, const int* dims, int32_t rank,
                                           bool strict) {
  return Change(interpreter,
                [&](TfLiteInterpreter& self) { self.main().Resize(index, tl::lite::DimsOf(dims, rank), strict); });
}

TfLiteStatus TfLiteInterpreterResizeInputTensor(TfLiteInterpreter* interpreter, int32_t input, const int* dims,
                                                int32_t rank) {
  const int32_t index = kInputs.Index(interpreter, input);
  return index >= 0 ? TfLiteInterpreterResizeTensor(interpreter, index, dims, rank, false) : kTfLiteError;
}

TfLiteStatus TfLiteInterpreterAllocateTensors(TfLiteInterpreter* interpreter) {
  return Change(interpreter, [](TfLiteInterpreter& self) { self.main().Allocate(self.session()); });
}

TfLiteStatus TfLiteInterpreterInvoke(TfLiteInterpreter* interpreter) {
  return Change(interpreter, [](TfLiteInterpreter& self) { self.main().Invoke(self.session()); });
}

TfLiteStatus TfLiteInterpreterResetVariableTensors(TfLiteInterpreter* interpreter) {
  return Change(interpreter, [](TfLiteInterpreter& self) { self.main().ResetVariables(self.session()); });
}

TfLiteStatus TfLiteInterpreterCancel(const TfLiteInterpreter* interpreter) {
  return ReporterOf(interpreter).Guard([&] { NotNull(interpreter, "interpreter").Cancel(); });
}

TfLiteStatus TfLiteInterpreterSetCancellationFunction(TfLiteInterpreter* interpreter, void* user_data,
                                                      bool (*should_stop)(void*)) {
  return Change(interpreter, [&](TfLiteInterpreter& self) { self.SetCancellationFunction(should_stop, user_data); });
}

TfLiteStatus TfLiteInterpreterSetNumThreads(TfLiteInterpreter* interpreter, int32_t threads) {
  return Change(interpreter, [&](TfLiteInterpreter& self) { self.SetThreads(threads); });
}

TfLiteStatus TfLiteInterpreterModifyGraphWithDelegate(const TfLiteInterpreter* interpreter, TfLiteDelegate* delegate) {
  return Change(interpreter, [&](TfLiteInterpreter& self) {
    if (const int threads = tl::lite::ThreadsOfDelegate(delegate); threads > 0) self.SetThreads(threads);
  });
}

TfLiteStatus TfLiteInterpreterSetCustomAllocationForTensor(TfLiteInterpreter* interpreter, int index,
                                                           const TfLiteCustomAllocation* allocation, int64_t flags) {
  return Change(interpreter, [&](TfLiteInterpreter& self) {
    const auto address = reinterpret_cast<uintptr_t>(NotNull(allocation, "allocation").data);
    tl::Require(address != 0, "the allocation's data is null");
    tl::Require((flags & kTfLiteCustomAllocationFlagsSkipAlignCheck) != 0 || address % tl::kAlignment == 0,
                "the allocation is not aligned to {} bytes", tl::kAlignment);
    self.main().context().SetCustomAllocation(index, *allocation);
  });
}

// No tensor is ever in a delegate's buffer.
void TfLiteSetAllowBufferHandleOutput(const TfLiteInterpreter* interpreter, bool /*allow*/) {
  ReporterOf(interpreter).Guard([&] { NotNull(interpreter, "interpreter"); });
}

TfLiteStatus TfLiteInterpreterEnsureTensorDataIsReadable(TfLiteInterpreter* interpreter, int index) {
  return TfLiteInterpreterGetTensor(interpreter, index) != nullptr ? kTfLiteOk : kTfLiteError;
}

int32_t TfLiteInterpreterGetSignatureCount(const TfLiteInterpreter* interpreter) {
  return Query(interpreter, 0,
               [&](Runner&) { return static_cast<int32_t>(interpreter->model().module().signatures.size()); });
}

const char* TfLiteInterpreterGetSignatureKey(const TfLiteInterpreter* interpreter, int32_t index) {
  return Query<const char*>(interpreter, nullptr, [&](Runner&) {
    return At(interpreter->model().module().signatures, index, "signature").key.c_str();
  });
}

const char* TfLiteInterpreterGetSignatureName(const TfLiteInterpreter* interpreter, int32_t index) {
  return TfLiteInterpreterGetSignatureKey(interpreter, index);
}

TfLiteSignatureRunner* TfLiteInterpreterGetSignatureRunner(const TfLiteInterpreter* interpreter, const char* key) {
  TfLiteSignatureRunner* runner = nullptr;
  Change(interpreter, [&](TfLiteInterpreter& self) {
    const std::vector<tl::Signature>& all = self.model().module().signatures;
    runner = new TfLiteSignatureRunner(
        self, key == nullptr && !all.empty() ? all[0] : self.model().signature(tl::api::TextOf(key)));
  });
  return runner;
}
