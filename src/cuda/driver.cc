#include "cuda/driver.h"

#include "device/shared_library.h"

namespace tl::cuda {
namespace {

#ifdef _WIN32
constexpr const char* kDriverFile = "nvcuda.dll";
#else
constexpr const char* kDriverFile = "libcuda.so.1";
#endif

const char* Reason(const Driver& functions, CUresult result) {
  const char* reason = nullptr;
  return functions.cuGetErrorString(result, &reason) == CUDA_SUCCESS && reason != nullptr ? reason : "unknown error";
}

Driver Load() {
  std::string problem;
  const auto library = device::SharedLibrary::Open(kDriverFile, &problem);
  if (!library) Fail(ErrorCode::kDevice, "NVIDIA's driver is not installed ({})", problem);

  Driver functions;
  library->Bind("cuDriverGetVersion", functions.cuDriverGetVersion);
  functions.cuDriverGetVersion(&functions.version);
  if (functions.version / 1000 < CUDA_VERSION / 1000) {
    Fail(ErrorCode::kDevice, "NVIDIA's driver is for CUDA {}.{}, and this build needs one for CUDA {}",
         functions.version / 1000, functions.version % 1000 / 10, CUDA_VERSION / 1000);
  }
#define TL_QUOTE(symbol) #symbol
#define TL_BIND(name) library->Bind(TL_QUOTE(name), functions.name);
  TL_DRIVER_FUNCTIONS(TL_BIND)
  library->Bind("cuEventElapsedTime", functions.elapsed_time);
  if (const CUresult result = functions.cuInit(0); result != CUDA_SUCCESS) {
    Fail(ErrorCode::kDevice, "NVIDIA's driver found no GPU to use: {}", Reason(functions, result));
  }
  return functions;
}

}  // namespace

const Driver& driver() {
  static const Driver kDriver = Load();
  return kDriver;
}

void Check(CUresult result, const char* action) {
  if (result != CUDA_SUCCESS) Fail(ErrorCode::kDevice, "CUDA could not {}: {}", action, Reason(driver(), result));
}

ContextScope::ContextScope(CUcontext context) { Check(driver().cuCtxPushCurrent(context), "select the GPU"); }

ContextScope::~ContextScope() {
  CUcontext popped = nullptr;
  driver().cuCtxPopCurrent(&popped);
}

Owned<CUstream> CreateStream(unsigned flags) {
  CUstream stream = nullptr;
  Check(driver().cuStreamCreate(&stream, flags), "create a stream");
  return {stream, driver().cuStreamDestroy};
}

}  // namespace tl::cuda
