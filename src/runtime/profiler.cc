#include "runtime/profiler.h"

#include <chrono>

namespace tl {

Profiler::Record& Profiler::RecordOf(const Step::Kernel& work, const std::string& device) {
  Record*& record = index_[{work.source, work.name}];
  if (record == nullptr) {
    record = &records_.emplace_back(Record{work.name, work.source != nullptr ? work.source->label : "", device,
                                           work.result != nullptr ? work.result->ToString() : ""});
  }
  record->operations = work.operations;
  return *record;
}

void Profiler::Note(const Step& step) {
  RecordOf({step.name, step.source, step.outputs.empty() ? nullptr : step.outputs[0], step.operations}, step.device);
  for (const Step::Kernel& kernel : step.kernels) RecordOf(kernel, step.device);
}

void Profiler::Time(const Step& step, const Tensor* result, FunctionRef<void(float*)> run) {
  Record& record = RecordOf({step.name, step.source, nullptr, step.operations}, step.device);
  std::vector<float> milliseconds(step.kernels.size());
  const double accounted_before = accounted_;
  const auto start = std::chrono::steady_clock::now();
  run(milliseconds.data());
  const double seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  for (size_t i = 0; i < milliseconds.size(); ++i) {
    Record& kernel = RecordOf(step.kernels[i], step.device);
    kernel.seconds += milliseconds[i] / 1e3;
    accounted_ += milliseconds[i] / 1e3;
    ++kernel.calls;
  }
  record.seconds += seconds - (accounted_ - accounted_before);
  accounted_ = accounted_before + seconds;
  if (record.calls++ == 0 && result != nullptr) record.output = result->ToString();
}

}  // namespace tl
