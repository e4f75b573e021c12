#include <algorithm>
#include <chrono>
#include <numeric>
#include <random>

#include "base/checked.h"
#include "cli/job.h"
#include "cli/report.h"
#include "cli/system.h"

namespace tl::cli {
namespace {

class Stopwatch {
 public:
  double Milliseconds() const { return std::chrono::duration<double, std::milli>(Clock::now() - start_).count(); }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

// Noise for real numbers. Other integers may be indices or sizes, so they are 0.
Array MakeUp(const Tensor& input) {
  const Shape shape = DefaultShape(input);
  Array array(input.type(), shape);
  std::minstd_rand random;
  if (IsFloat(input.type())) {
    std::vector<float> values(static_cast<size_t>(ElementCount(shape)));
    for (float& value : values) value = static_cast<float>(random() % 1024) / 1024;
    return FromNumbers(input.type(), shape, values);
  }
  if (input.scale() != 0 || input.type() == TL_UINT8) {
    for (std::byte& byte : array.bytes()) byte = static_cast<std::byte>(random() >> 8 & 0xff);
  }
  return array;
}

// The time of each run: `runs` of them or, if that is 0, as many as start within `seconds`.
std::vector<double> TimeRuns(tensorling::Session& session, size_t runs, double seconds) {
  constexpr size_t kMaxTimedRuns = 100'000;  // Keeps this list out of the figure for peak memory.
  std::vector<double> times;
  const Stopwatch all;
  do {
    const Stopwatch one;
    session.run();
    times.push_back(one.Milliseconds());
  } while (runs > 0 ? times.size() < runs : all.Milliseconds() < seconds * 1000 && times.size() < kMaxTimedRuns);
  return times;
}

void Summarize(std::vector<double> times, BenchReport& report) {
  std::sort(times.begin(), times.end());
  const auto percentile = [&](int64_t percent) { return times[CeilDiv(percent * times.size(), 100) - 1]; };
  report.runs = times.size();
  report.mean = std::accumulate(times.begin(), times.end(), 0.0) / times.size();
  report.fastest = times.front();
  report.median = percentile(50);
  report.p90 = percentile(90);
  report.p99 = percentile(99);
  report.slowest = times.back();
}

// In runs of its own, since timing the steps slows them.
std::vector<BenchReport::Step> Profile(tensorling::Session& session, const Arguments& arguments) {
  session.profile(true);
  const size_t runs = TimeRuns(session, arguments.runs, arguments.seconds).size();
  std::vector<BenchReport::Step> steps;
  for (const tl_step& step : session.steps()) {
    const double operations = static_cast<double>(step.operations) * step.calls;
    steps.push_back({step, step.seconds * 1000 / runs, step.seconds > 0 ? operations / step.seconds / 1e9 : 0});
  }
  return steps;
}

}  // namespace

int Bench(const Arguments& arguments) {
  BenchReport report = {.path = arguments.model, .instruction_set = tensorling::instruction_set()};
  const Stopwatch load;
  Job job(arguments);
  report.load = load.Milliseconds();

  tensorling::Session& session = job.session();
  const Bindings files = job.InputFiles();
  for (size_t i = 0; i < files.size(); ++i) {
    if (files[i]) {
      job.Feed(i, *files[i]);
    } else {
      session.set_input(i, WithContext(arguments.model, [&] { return MakeUp(job.inputs()[i]); }).tensor());
    }
  }
  report.first_run = TimeRuns(session, 1, 0)[0];
  Summarize(TimeRuns(session, arguments.runs, arguments.seconds), report);
  report.peak_memory = PeakMemory();
  if (arguments.profile) report.steps = Profile(session, arguments);
  PrintReport(report, arguments.json);
  return 0;
}

}  // namespace tl::cli
