#include "runtime/session.h"

#include "base/machine.h"
#include "cpu/backend.h"
#include "device/backend.h"

namespace tl {

Session::Session(std::shared_ptr<const Model> model, const SessionOptions& options)
    : model_(std::move(model)), options_(options), pool_(options.threads), executors_(model_->module().graphs.size()) {
  model_->CheckRunnable();
  backend_ = std::make_unique<cpu::CpuBackend>(cpu::Context{options.isa, pool_, model_->weights()});
  if (options.device == Device::kCuda) {
    backend_ = std::make_unique<device::DeviceBackend>(
        options.device_api != nullptr ? device::Device("cuda", *options.device_api) : device::Device::Cuda(),
        options.precision, std::move(backend_));
  }
}

Session::~Session() = default;

std::vector<std::optional<Shape>> Session::OutputShapes(int graph, std::span<const Tensor> inputs) {
  const FloatMode mode;
  return ExecutorOf(graph).OutputShapes(inputs);
}

void Session::Prepare(int graph, std::span<const Tensor> inputs, std::span<const Tensor> destinations) {
  const FloatMode mode;
  ExecutorOf(graph).Prepare(inputs, destinations, profiling_ ? &profiler_ : nullptr);
}

std::span<const Tensor> Session::Run(int graph, std::span<const Tensor> inputs, std::span<const Tensor> destinations) {
  const FloatMode mode;
  cancelled_.store(false, std::memory_order_relaxed);
  strings_.clear();
  return ExecutorOf(graph).Run(inputs, destinations, profiling_ ? &profiler_ : nullptr);
}

void Session::SetProfiling(bool enable) {
  if (enable) profiler_ = {};
  profiling_ = enable;
}

StringRef Session::Intern(std::string_view text) { return {strings_.emplace_back(text).data(), text.size()}; }

std::span<const Tensor> Session::Call(int graph, std::span<const Tensor> arguments) {
  CheckCancelled();
  return ExecutorOf(graph).Run(arguments, {}, profiling_ ? &profiler_ : nullptr);
}

void Session::CheckCancelled() {
  if (checkpoint_) checkpoint_();
  if (cancelled_.load(std::memory_order_relaxed)) Fail(ErrorCode::kCancelled, "the run was cancelled");
}

Executor& Session::ExecutorOf(int graph) {
  std::unique_ptr<Executor>& executor = executors_.at(graph);
  Environment& environment = *this;
  if (!executor) executor = std::make_unique<Executor>(model_->module().graphs[graph], *backend_, environment);
  return *executor;
}

}  // namespace tl
