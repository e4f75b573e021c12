#pragma once

#include <string_view>

#include "cpu/isa.h"
#include "device/seam.h"
#include "graph/backend.h"

namespace tl {

enum class Device { kCpu, kCuda };

struct SessionOptions {
  int threads = 1;
  Device device = Device::kCpu;
  Precision precision = Precision::kExact;
  cpu::Isa isa = cpu::SupportedIsas().back();
  bool low_memory = false;
  const TldApi* device_api = nullptr;  // For tests, in place of the CUDA library.

  // From a caller's words. What is empty or 0 comes from the environment, or else is the default: for
  // threads `default_threads`, where 0 is one for each physical core.
  static SessionOptions Resolve(int threads, std::string_view device, std::string_view precision,
                                int default_threads = 0);

  // Chooses the GPU if it starts and TENSORLING_DEVICE is not "cpu", and otherwise the CPU. The first failure in the
  // process is told on stderr, unless nobody has `asked` for the GPU and its back end is not installed.
  void PreferGpu(bool asked);
};

}  // namespace tl
