// The GPU that the process uses: the first that CUDA lists.
#pragma once

#include <map>
#include <mutex>
#include <string>

#include "cuda/cudnn.h"
#include "cuda/driver.h"
#include "cuda/launch.h"

namespace tl::cuda {

class Gpu {
 public:
  // Opened at the first call that succeeds, and kept until the process ends.
  static Gpu& Get();

  CUcontext context() const { return context_; }
  const GpuTraits& traits() const { return traits_; }
  const std::string& description() const { return description_; }

  // The rest need the context to be current.
  static TldAddress Allocate(uint64_t bytes);

  // Programs are built one at a time. Hold this lock for the calls below.
  std::mutex& build_mutex() { return build_mutex_; }
  CUstream capture_stream() const { return capture_stream_.get(); }
  CUfunction Kernel(const std::string& name);
  Cudnn* cudnn() { return cudnn_.get(); }  // Null if it is turned off.

 private:
  Gpu();

  CUcontext context_ = nullptr;
  CUmodule module_ = nullptr;
  GpuTraits traits_;
  std::string description_;
  std::mutex build_mutex_;
  Owned<CUstream> capture_stream_{nullptr, nullptr};
  std::map<std::string, CUfunction> kernels_;
  std::unique_ptr<Cudnn> cudnn_;
};

}  // namespace tl::cuda
