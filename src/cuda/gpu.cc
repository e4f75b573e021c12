#include "cuda/gpu.h"

#include <array>

#include "base/error.h"

// The fat binary of kernels/kernels.cu, which the build turns into C.
extern "C" const unsigned long long tensorling_cuda_kernels[];  // NOLINT(google-runtime-int)

namespace tl::cuda {
namespace {

constexpr double kMegabyte = 1 << 20;

}  // namespace

Gpu& Gpu::Get() {
  static Gpu* const kGpu = new Gpu;  // Never destroyed: at exit the driver may be gone first.
  return *kGpu;
}

Gpu::Gpu() {
  const Driver& cu = driver();
  cudnn_ = Cudnn::Find();
  CUdevice device = 0;
  Check(cu.cuDeviceGet(&device, 0), "find a GPU");
  const auto attribute = [&](CUdevice_attribute which) {
    int value = 0;
    Check(cu.cuDeviceGetAttribute(&value, which, device), "query the GPU");
    return value;
  };
  std::array<char, 256> name{};
  size_t memory = 0;
  Check(cu.cuDeviceGetName(name.data(), name.size() - 1, device), "query the GPU");
  Check(cu.cuDeviceTotalMem(&memory, device), "query the GPU");
  const std::string model =
      fmt::format("{}, compute capability {}.{}", name.data(), attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR),
                  attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR));
  description_ =
      fmt::format("{}, {:.0f} MiB; driver for CUDA {}.{}; {}", model, static_cast<double>(memory) / kMegabyte,
                  cu.version / 1000, cu.version % 1000 / 10, cudnn_ ? cudnn_->description() : "cuDNN is turned off");

  // The primary context is the one that the caller's own CUDA code uses, so its pointers are valid here.
  Check(cu.cuDevicePrimaryCtxRetain(&context_, device), "start the GPU");
  const ContextScope scope(context_);
  WithContext(model, [&] { Check(cu.cuModuleLoadData(&module_, tensorling_cuda_kernels), "load the kernels"); });
  traits_.multiprocessors = attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
  traits_.shared_bytes_per_block = attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
  traits_.shared_bytes_per_multiprocessor = attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR);
  Check(cu.cuFuncGetAttribute(&traits_.architecture, CU_FUNC_ATTRIBUTE_PTX_VERSION, Kernel("map")), "query a kernel");
  capture_stream_ = CreateStream(CU_STREAM_NON_BLOCKING);
}

TldAddress Gpu::Allocate(uint64_t bytes) {
  CUdeviceptr address = 0;
  const CUresult result = driver().cuMemAlloc(&address, bytes);
  size_t free = 0;
  size_t total = 0;
  if (result == CUDA_ERROR_OUT_OF_MEMORY && driver().cuMemGetInfo(&free, &total) == CUDA_SUCCESS) {
    Fail(ErrorCode::kDevice, "not enough GPU memory: {:.1f} MiB more are needed, and {:.1f} of {:.0f} MiB are free",
         static_cast<double>(bytes) / kMegabyte, static_cast<double>(free) / kMegabyte,
         static_cast<double>(total) / kMegabyte);
  }
  Check(result, "allocate GPU memory");
  return address;
}

CUfunction Gpu::Kernel(const std::string& name) {
  if (const auto found = kernels_.find(name); found != kernels_.end()) return found->second;
  const Driver& cu = driver();
  CUfunction kernel = nullptr;
  Check(cu.cuModuleGetFunction(&kernel, module_, name.c_str()), "load a kernel");
  if (name.starts_with("conv")) {
    Check(
        cu.cuFuncSetAttribute(kernel, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, traits_.shared_bytes_per_block),
        "give a kernel its shared memory");
  }
  // Two kernels share a multiprocessor only if they divide its memory alike. Long strips would miss the cache.
  if (!name.starts_with("depthwise_") || name.ends_with("_1")) {
    Check(cu.cuFuncSetAttribute(kernel, CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT, 100),
          "give a kernel its shared memory");
  }
  return kernels_[name] = kernel;
}

}  // namespace tl::cuda
