#include <algorithm>

#include "api/tflite/interpreter.h"

using tl::lite::At;
using tl::lite::NotNull;
using tl::lite::Reporter;

namespace {

std::vector<const char*> SortedNames(const std::vector<tl::Signature::Port>& ports) {
  std::vector<const char*> names;
  for (const tl::Signature::Port& port : ports) names.push_back(port.name.c_str());
  std::ranges::sort(names, std::less<std::string_view>());
  return names;
}

int InputTensor(const TfLiteSignatureRunner& self, const char* name) {
  const auto& ports = self.signature.inputs;
  return self.runner.subgraph().inputs[ports[tl::FindPort(ports, &NotNull(name, "name"), "input")].position];
}

int OutputTensor(const TfLiteSignatureRunner& self, const char* name) {
  const auto& ports = self.signature.outputs;
  return self.runner.subgraph().outputs[ports[tl::FindPort(ports, &NotNull(name, "name"), "output")].position];
}

// What `body` gives, or 0.
template <class Body>
auto QueryRunner(const TfLiteSignatureRunner* runner, const Body& body) {
  const Reporter reporter = runner != nullptr ? runner->interpreter.reporter() : Reporter();
  return reporter.Get(decltype(body()){}, [&] {
    NotNull(runner, "runner");
    return body();
  });
}

TfLiteStatus ChangeRunner(TfLiteSignatureRunner* runner, tl::FunctionRef<void()> body) {
  if (runner == nullptr) return Reporter().Guard([&] { NotNull(runner, "runner"); });
  return runner->interpreter.Exclusively(body);
}

}  // namespace

TfLiteSignatureRunner::TfLiteSignatureRunner(TfLiteInterpreter& owner, const tl::Signature& chosen)
    : interpreter(owner),
      runner(owner.RunnerOf(chosen.graph)),
      signature(chosen),
      input_names(SortedNames(chosen.inputs)),
      output_names(SortedNames(chosen.outputs)) {}

void TfLiteSignatureRunnerDelete(TfLiteSignatureRunner* runner) { delete runner; }

size_t TfLiteSignatureRunnerGetInputCount(const TfLiteSignatureRunner* runner) {
  return QueryRunner(runner, [&] { return runner->input_names.size(); });
}

size_t TfLiteSignatureRunnerGetOutputCount(const TfLiteSignatureRunner* runner) {
  return QueryRunner(runner, [&] { return runner->output_names.size(); });
}

const char* TfLiteSignatureRunnerGetInputName(const TfLiteSignatureRunner* runner, int32_t index) {
  return QueryRunner(runner, [&] { return At(runner->input_names, index, "input"); });
}

const char* TfLiteSignatureRunnerGetOutputName(const TfLiteSignatureRunner* runner, int32_t index) {
  return QueryRunner(runner, [&] { return At(runner->output_names, index, "output"); });
}

TfLiteTensor* TfLiteSignatureRunnerGetInputTensor(TfLiteSignatureRunner* runner, const char* name) {
  return QueryRunner(runner, [&] { return &runner->runner.context().tensor(InputTensor(*runner, name)); });
}

const TfLiteTensor* TfLiteSignatureRunnerGetOutputTensor(const TfLiteSignatureRunner* runner, const char* name) {
  return QueryRunner(runner, [&] { return &runner->runner.context().tensor(OutputTensor(*runner, name)); });
}

TfLiteStatus TfLiteSignatureRunnerResizeInputTensor(TfLiteSignatureRunner* runner, const char* name, const int* dims,
                                                    int32_t rank) {
  return ChangeRunner(runner,
                      [&] { runner->runner.Resize(InputTensor(*runner, name), tl::lite::DimsOf(dims, rank), true); });
}

TfLiteStatus TfLiteSignatureRunnerAllocateTensors(TfLiteSignatureRunner* runner) {
  return ChangeRunner(runner, [&] { runner->runner.Allocate(runner->interpreter.session()); });
}

TfLiteStatus TfLiteSignatureRunnerInvoke(TfLiteSignatureRunner* runner) {
  return ChangeRunner(runner, [&] { runner->runner.Invoke(runner->interpreter.session()); });
}

TfLiteStatus TfLiteSignatureRunnerCancel(TfLiteSignatureRunner* runner) {
  return runner != nullptr ? TfLiteInterpreterCancel(&runner->interpreter) : ChangeRunner(runner, [] {});
}
