// The engine's side of seam.h: a device, and what it owns for us. Each failure is an Error with the code kDevice.
#pragma once

#include <memory>
#include <span>
#include <string>

#include "device/seam.h"

namespace tl::device {

using Memory = std::shared_ptr<const TldAddress>;

class Device {
 public:
  // Checks the version, and starts the device.
  Device(std::string name, const TldApi& api);

  // The library that TENSORLING_CUDA_LIBRARY names, or else tensorling_cuda beside this module or in ../lib.
  static Device Cuda();
  static bool CudaIsInstalled();  // Whether that file is there.

  const std::string& name() const { return name_; }
  const char* description() const { return description_; }  // It lasts as long as the process.

  Memory Allocate(int64_t bytes, const void* contents = nullptr) const;
  std::shared_ptr<TldProgram> Compile(std::span<const TldOp> ops, bool allow_tf32) const;
  std::string KernelName(const TldProgram& program, size_t op) const { return api_->kernel_name(&program, op); }
  void Run(TldProgram& program, std::span<const TldTransfer> inputs, std::span<const TldTransfer> outputs,
           float* op_milliseconds = nullptr) const;

 private:
  void Check(TldError error) const;

  std::string name_;
  const TldApi* api_;
  const char* description_ = nullptr;
};

}  // namespace tl::device
