#ifndef CAFFE_UTIL_BENCHMARK_H_
#define CAFFE_UTIL_BENCHMARK_H_

#include <chrono>

namespace caffe {

// Wall time. Forward returns when its results are there, so this serves for the GPU too.
class Timer {
 public:
  virtual ~Timer() {}

  void Start() {
    if (!running_) start_ = Clock::now();
    running_ = has_run_ = true;
  }
  void Stop() {
    if (running_) microseconds_ = std::chrono::duration<float, std::micro>(Clock::now() - start_).count();
    running_ = false;
  }

  // These stop it.
  float MicroSeconds() {
    Stop();
    return microseconds_;
  }
  float MilliSeconds() { return MicroSeconds() / 1e3f; }
  float Seconds() { return MicroSeconds() / 1e6f; }

  bool initted() const { return true; }
  bool running() const { return running_; }
  bool has_run_at_least_once() const { return has_run_; }

 private:
  typedef std::chrono::steady_clock Clock;

  Clock::time_point start_;
  float microseconds_ = 0;
  bool running_ = false;
  bool has_run_ = false;
};

class CPUTimer : public Timer {};

}  // namespace caffe

#endif  // CAFFE_UTIL_BENCHMARK_H_
