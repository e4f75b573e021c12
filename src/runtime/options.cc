#include "runtime/options.h"

#include <atomic>
#include <charconv>
#include <cstdio>
#include <cstdlib>

#include "base/machine.h"
#include "device/device.h"

namespace tl {
namespace {

std::string_view Setting(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

// Whether the second word is chosen.
bool Choose(std::string_view given, const char* what, const char* variable, std::string_view first,
            std::string_view second) {
  const std::string_view word = given.empty() ? Setting(variable) : given;
  Require(word.empty() || word == first || word == second, "{} is \"{}\", expected {} or {}",
          given.empty() ? variable : what, word, first, second);
  return word == second;
}

int ChooseThreads(int threads, int fallback) {
  const std::string_view text = Setting("TENSORLING_THREADS");
  if (threads == 0 && !text.empty()) {
    const auto [end, problem] = std::from_chars(text.data(), text.data() + text.size(), threads);
    Require(problem == std::errc() && end == text.data() + text.size(),
            "TENSORLING_THREADS is \"{}\", expected a number", text);
  }
  Require(threads >= 0 && threads <= ThreadPool::kMaxThreads, "{} threads are asked for, expected 1 to {}", threads,
          ThreadPool::kMaxThreads);
  if (threads > 0) return threads;
  return fallback > 0 && text.empty() ? fallback : PhysicalCores();
}

}  // namespace

SessionOptions SessionOptions::Resolve(int threads, std::string_view device, std::string_view precision,
                                       int default_threads) {
  const bool cuda = Choose(device, "the device", "TENSORLING_DEVICE", "cpu", "cuda");
  const bool fast = Choose(precision, "the precision", "TENSORLING_PRECISION", "exact", "fast");
  const bool low_memory = Choose("", "", "TENSORLING_LOW_MEMORY", "0", "1");
  return {ChooseThreads(threads, default_threads), cuda ? Device::kCuda : Device::kCpu,
          fast ? Precision::kFast : Precision::kExact, cpu::ChooseIsa(), low_memory};
}

void SessionOptions::PreferGpu(bool asked) {
  const std::string_view chosen = Setting("TENSORLING_DEVICE");
  device = Device::kCpu;
  if (chosen == "cpu") return;
  if (!asked && chosen.empty() && device_api == nullptr && !device::Device::CudaIsInstalled()) return;
  try {
    device_api != nullptr ? device::Device("cuda", *device_api) : device::Device::Cuda();
    device = Device::kCuda;
  } catch (const Error& error) {
    static std::atomic<bool> told{false};
    if (told.exchange(true)) return;
    std::fprintf(stderr,
                 "Tensorling runs on the CPU, as the GPU cannot be used (TENSORLING_DEVICE=cpu hides this): %s\n",
                 error.what());
  }
}

}  // namespace tl
