// The library's side of device/seam.h.
#include <array>
#include <exception>
#include <string>

#include "cuda/program.h"

struct TldProgram : tl::cuda::Program {
  using Program::Program;
};

namespace tl::cuda {
namespace {

// Runs `body` with the GPU's context current, and lets no exception out.
template <class Body>
TldError Guarded(Body body) noexcept {
  thread_local std::array<char, 2048> message;
  try {
    Gpu& gpu = Gpu::Get();
    const ContextScope scope(gpu.context());
    body(gpu);
    return nullptr;
  } catch (const std::exception& error) {
    message[std::string_view(error.what()).copy(message.data(), message.size() - 1)] = '\0';
    return message.data();
  }
}

TldError Open(const char** description) {
  return Guarded([&](Gpu& gpu) { *description = gpu.description().c_str(); });
}

TldError Allocate(uint64_t bytes, const void* contents, TldAddress* address) {
  return Guarded([&](Gpu&) {
    *address = Gpu::Allocate(bytes);
    const CUresult result = contents != nullptr ? driver().cuMemcpyHtoD(*address, contents, bytes) : CUDA_SUCCESS;
    if (result != CUDA_SUCCESS) driver().cuMemFree(*address);
    Check(result, "copy weights to the GPU");
  });
}

void Release(TldAddress address) {
  Guarded([&](Gpu&) { driver().cuMemFree(address); });
}

TldError Compile(const TldOp* ops, size_t count, int32_t allow_tf32, TldProgram** program) {
  return Guarded([&](Gpu& gpu) { *program = new TldProgram(gpu, {ops, count}, allow_tf32 != 0); });
}

void Destroy(TldProgram* program) {
  Guarded([&](Gpu&) { delete program; });
}

const char* KernelName(const TldProgram* program, size_t op) { return program->kernel_name(op).c_str(); }

TldError Run(TldProgram* program, const TldRun* run) {
  return Guarded([&](Gpu&) { program->Run(*run); });
}

constexpr TldApi kApi{TLD_VERSION, Open, Allocate, Release, Compile, Destroy, KernelName, Run};

}  // namespace
}  // namespace tl::cuda

#ifdef _WIN32
#define TL_EXPORT __declspec(dllexport)
#else
#define TL_EXPORT __attribute__((visibility("default")))
#endif

extern "C" TL_EXPORT const TldApi* tensorling_device_api() { return &tl::cuda::kApi; }
