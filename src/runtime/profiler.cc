#include "runtime/profiler.h"

#include <chrono>

namespace tl {

void Profiler::Time(const Step& step, const Tensor* result, FunctionRef<void()> run) {
  Record*& record = index_[{step.source, step.name}];
  if (record == nullptr) {
    record = &records_.emplace_back(Record{step.name, step.source != nullptr ? step.source->label : "", step.device});
  }
  const double accounted_before = accounted_;
  const auto start = std::chrono::steady_clock::now();
  run();
  const double seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  record->seconds += seconds - (accounted_ - accounted_before);
  accounted_ = accounted_before + seconds;
  if (record->calls++ == 0 && result != nullptr) record->output = result->ToString();
  record->operations = step.operations;
}

}  // namespace tl
