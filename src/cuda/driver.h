// NVIDIA's driver, loaded at run time.
#pragma once

#include <cuda.h>

#include <memory>
#include <type_traits>

namespace tl::cuda {

// cuda.h defines some of these names to carry a version, and that is the symbol to look up.
// clang-format off
#define TL_DRIVER_FUNCTIONS(X) \
  X(cuCtxPopCurrent) \
  X(cuCtxPushCurrent) \
  X(cuDeviceGet) \
  X(cuDeviceGetAttribute) \
  X(cuDeviceGetName) \
  X(cuDevicePrimaryCtxRetain) \
  X(cuDeviceTotalMem) \
  X(cuDriverGetVersion) \
  X(cuEventCreate) \
  X(cuEventDestroy) \
  X(cuEventRecord) \
  X(cuFuncGetAttribute) \
  X(cuFuncSetAttribute) \
  X(cuGetErrorString) \
  X(cuGraphDestroy) \
  X(cuGraphExecDestroy) \
  X(cuGraphInstantiateWithFlags) \
  X(cuGraphLaunch) \
  X(cuInit) \
  X(cuLaunchKernelEx) \
  X(cuMemAlloc) \
  X(cuMemFree) \
  X(cuMemFreeHost) \
  X(cuMemGetInfo) \
  X(cuMemHostAlloc) \
  X(cuMemcpyDtoDAsync) \
  X(cuMemcpyDtoHAsync) \
  X(cuMemcpyHtoD) \
  X(cuMemcpyHtoDAsync) \
  X(cuModuleGetFunction) \
  X(cuModuleLoadData) \
  X(cuStreamBeginCapture) \
  X(cuStreamCreate) \
  X(cuStreamDestroy) \
  X(cuStreamEndCapture) \
  X(cuStreamSynchronize)
// clang-format on

struct Driver {
#define TL_DECLARE(name) decltype(&::name) name = nullptr;
  TL_DRIVER_FUNCTIONS(TL_DECLARE)
#undef TL_DECLARE
  // The first version of the call: not every driver for CUDA 12 has the second.
  CUresult (*elapsed_time)(float*, CUevent, CUevent) = nullptr;
  int version = 0;  // Of CUDA: 13000 is 13.0.
};

// Loads and starts the driver at the first call that succeeds. An Error says what is missing.
const Driver& driver();

// An Error unless `result` is success. `action` completes "CUDA could not ...".
void Check(CUresult result, const char* action);

// Makes a context current on this thread while it lives, and leaves the caller's own as it was.
class ContextScope {
 public:
  explicit ContextScope(CUcontext context);
  ~ContextScope();
  ContextScope(const ContextScope&) = delete;
  ContextScope& operator=(const ContextScope&) = delete;
};

// A handle that its context must be current to destroy.
template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, CUresult (*)(Handle)>;

Owned<CUstream> CreateStream(unsigned flags);

}  // namespace tl::cuda
