// The driver calls that the back end makes, for a GPU like an H100 that does each piece of work at once.
#include <cuda.h>
#include <dlfcn.h>

#include <cstdlib>
#include <cstring>
#include <map>
#include <string>
#include <utility>

#include "threads.h"

// NOLINTBEGIN(readability-named-parameter,readability-inconsistent-declaration-parameter-name,performance-no-int-to-ptr)
struct CUgraph_st : std::vector<tl::emulator::Grid> {};
struct CUgraphExec_st : CUgraph_st {};
struct CUstream_st {
  CUgraph capture = nullptr;
};
struct CUfunc_st {
  void (*kernel)(const void*);
  size_t params_bytes;
  unsigned shared_limit = 48 << 10;
};

namespace {

constexpr size_t kMemory = size_t{1} << 30;

bool IsDriver(std::string_view kind) {
  const char* chosen = std::getenv("EMULATED_DRIVER");
  return chosen != nullptr && chosen == kind;
}

template <class T, class Value>
CUresult Give(T* place, Value value) {
  *place = static_cast<T>(value);
  return CUDA_SUCCESS;
}

template <class T>
CUresult Delete(T* object) {
  delete object;
  return CUDA_SUCCESS;
}

void* Pointer(CUdeviceptr address) { return reinterpret_cast<void*>(address); }

CUresult Copy(void* to, const void* from, size_t bytes) {
  std::memcpy(to, from, bytes);
  return CUDA_SUCCESS;
}

}  // namespace

#undef cuEventElapsedTime
extern "C" CUresult cuEventElapsedTime(float* milliseconds, CUevent, CUevent) { return Give(milliseconds, 0); }

CUresult cuInit(unsigned) { return IsDriver("without_gpu") ? CUDA_ERROR_NO_DEVICE : CUDA_SUCCESS; }
CUresult cuDriverGetVersion(int* version) { return Give(version, IsDriver("old") ? 11040 : CUDA_VERSION); }
CUresult cuGetErrorString(CUresult, const char** text) { return Give(text, "an emulated error"); }
CUresult cuDeviceGet(CUdevice* device, int) { return Give(device, 0); }
CUresult cuDeviceGetName(char* name, int, CUdevice) { return Copy(name, "Emulator", sizeof("Emulator")); }
CUresult cuDeviceTotalMem(size_t* bytes, CUdevice) { return Give(bytes, kMemory); }
CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice) { return Give(context, nullptr); }
CUresult cuCtxPushCurrent(CUcontext) { return CUDA_SUCCESS; }
CUresult cuCtxPopCurrent(CUcontext*) { return CUDA_SUCCESS; }
CUresult cuEventCreate(CUevent* event, unsigned) { return Give(event, nullptr); }
CUresult cuEventRecord(CUevent, CUstream) { return CUDA_SUCCESS; }
CUresult cuEventDestroy(CUevent) { return CUDA_SUCCESS; }
CUresult cuModuleLoadData(CUmodule* module, const void*) { return Give(module, nullptr); }
CUresult cuFuncGetAttribute(int* architecture, CUfunction_attribute, CUfunction) { return Give(architecture, 90); }
CUresult cuStreamCreate(CUstream* stream, unsigned) { return Give(stream, new CUstream_st); }
CUresult cuStreamDestroy(CUstream stream) { return Delete(stream); }
CUresult cuStreamSynchronize(CUstream) { return CUDA_SUCCESS; }
CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode) { return Give(&stream->capture, new CUgraph_st); }
CUresult cuStreamEndCapture(CUstream stream, CUgraph* graph) { return Give(graph, std::exchange(stream->capture, {})); }
CUresult cuGraphDestroy(CUgraph graph) { return Delete(graph); }
CUresult cuGraphExecDestroy(CUgraphExec graph) { return Delete(graph); }
CUresult cuMemHostAlloc(void** block, size_t bytes, unsigned) {
  return Give(block, tl::emulator::AllocateGuarded(bytes));
}
CUresult cuMemFree(CUdeviceptr address) { return cuMemFreeHost(Pointer(address)); }
CUresult cuMemcpyHtoD(CUdeviceptr to, const void* from, size_t bytes) { return Copy(Pointer(to), from, bytes); }
CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void* from, size_t bytes, CUstream) {
  return Copy(Pointer(to), from, bytes);
}
CUresult cuMemcpyDtoHAsync(void* to, CUdeviceptr from, size_t bytes, CUstream) {
  return Copy(to, Pointer(from), bytes);
}
CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream) {
  return Copy(Pointer(to), Pointer(from), bytes);
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice) {
  switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR:
      return Give(value, 9);
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR:
      return Give(value, 0);
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT:
      return Give(value, 132);
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN:
      return Give(value, 227 << 10);
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR:
      return Give(value, 228 << 10);
    default:
      return CUDA_ERROR_INVALID_VALUE;
  }
}

CUresult cuMemGetInfo(size_t* free, size_t* total) {
  *total = kMemory;
  return Give(free, kMemory);
}

CUresult cuMemAlloc(CUdeviceptr* address, size_t bytes) {
  if (bytes > kMemory) return CUDA_ERROR_OUT_OF_MEMORY;
  return Give(address, reinterpret_cast<uintptr_t>(tl::emulator::AllocateGuarded(bytes)));
}

CUresult cuMemFreeHost(void* block) {
  tl::emulator::FreeGuarded(block);
  return CUDA_SUCCESS;
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule, const char* name) {
  static std::map<std::string, CUfunc_st> functions;
  void* self = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
  void* kernel = dlsym(self, (std::string(name) + "_kernel").c_str());
  if (kernel == nullptr) return CUDA_ERROR_NOT_FOUND;
  functions[name] = {reinterpret_cast<void (*)(const void*)>(kernel),
                     *static_cast<size_t*>(dlsym(self, (std::string(name) + "_params_bytes").c_str()))};
  return Give(function, &functions[name]);
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value) {
  if (attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES) function->shared_limit = value;
  return CUDA_SUCCESS;
}

CUresult cuLaunchKernelEx(const CUlaunchConfig* config, CUfunction function, void** params, void**) {
  if (config->sharedMemBytes > function->shared_limit || config->gridDimX == 0) return CUDA_ERROR_INVALID_VALUE;
  const auto* bytes = static_cast<const std::byte*>(params[0]);
  const tl::emulator::Grid grid{function->kernel,
                                {bytes, bytes + function->params_bytes},
                                {config->gridDimX, config->gridDimY, config->gridDimZ},
                                {config->blockDimX},
                                config->sharedMemBytes};
  if (CUgraph graph = config->hStream->capture) {
    graph->push_back(grid);
  } else {
    tl::emulator::Run(grid);
  }
  return CUDA_SUCCESS;
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec* executable, CUgraph graph,
                                     unsigned long long) {  // NOLINT(google-runtime-int)
  return Give(executable, new CUgraphExec_st{*graph});
}

CUresult cuGraphLaunch(CUgraphExec graph, CUstream) {
  for (const tl::emulator::Grid& grid : *graph) tl::emulator::Run(grid);
  return CUDA_SUCCESS;
}
// NOLINTEND(readability-named-parameter,readability-inconsistent-declaration-parameter-name,performance-no-int-to-ptr)
