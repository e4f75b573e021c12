// Runs a graph for a session or an eager context.
#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "api/tensorflow/graph.h"

namespace tl {
class Model;
}

namespace tl::tf_api {

// What a ConfigProto can change.
struct Config {
  int threads = 0;
  bool gpu = true;
  int64_t timeout_ms = 0;

  static Config Parse(std::string_view config_proto);
};

struct Call {
  std::span<const TF_Output> feeds;
  std::span<TF_Tensor* const> values;
  std::span<const TF_Output> fetches;
  std::span<const TF_Operation* const> targets;
  int64_t timeout_ms = 0;
};

// Any number of threads may run it. One engine session has the state. Where there are cores to spare, others with
// copies of the variables take the calls that would have to wait for it, if those need no other state.
class Runner {
 public:
  Runner(std::shared_ptr<LiveGraph> graph, const Config& config, std::vector<Source::Call> startup = {});
  ~Runner();

  LiveGraph& graph() const { return *graph_; }
  bool on_gpu() const;

  // `results` has a place for each fetch, and is left alone on failure.
  void Run(const Call& call, std::span<TF_Tensor*> results);

  void Close() { closed_ = true; }

  // Takes over the variables and tables, under the same handles. Neither may be running.
  void InheritState(Runner& from);

 private:
  class Lane;

  bool RunAside(const Call& call, int64_t deadline, std::span<TF_Tensor*> results);
  void PrepareSpare();

  std::shared_ptr<LiveGraph> graph_;
  int64_t timeout_ms_;
  std::atomic<bool> closed_{false};
  std::atomic<uint32_t> state_version_{1};
  std::mutex turnstile_;  // Held by the next in line for the first lane, whose holder so cannot take it again at once.
  bool has_spares_ = false;
  std::vector<std::unique_ptr<Lane>> lanes_;  // The first has the state.
};

TF_DeviceList* NewDeviceList(bool gpu);

inline constexpr const char* kCpuName = "/job:localhost/replica:0/task:0/device:CPU:0";

}  // namespace tl::tf_api
