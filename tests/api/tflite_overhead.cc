// Times whole calls of TfLiteInterpreterInvoke on a model with next to no work, which bounds what the API adds to a
// run.
#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>

#include "model_writer.h"
#include "tensorflow/lite/c/c_api.h"

int main() {
  constexpr int kCalls = 10'000;
  const std::string file = Write(writer::Scaling(3));
  TfLiteModel* model = TfLiteModelCreate(file.data(), file.size());
  TfLiteInterpreter* interpreter = TfLiteInterpreterCreate(model, nullptr);
  bool ok = TfLiteInterpreterAllocateTensors(interpreter) == kTfLiteOk;
  std::array<double, 51> microseconds{};
  for (double& each : microseconds) {
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; ok && i < kCalls; ++i) ok = TfLiteInterpreterInvoke(interpreter) == kTfLiteOk;
    each = std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count() / kCalls;
  }
  std::ranges::sort(microseconds);
  if (ok) std::printf("%.3f microseconds for each call (median)\n", microseconds[microseconds.size() / 2]);
  TfLiteInterpreterDelete(interpreter);
  TfLiteModelDelete(model);
  return ok ? 0 : 1;
}
