#include "device/device.h"

#include <algorithm>
#include <cstdlib>
#include <vector>

#include "base/folder.h"
#include "device/shared_library.h"

namespace tl::device {
namespace {

#ifdef _WIN32
constexpr const char* kCudaFile = "tensorling_cuda.dll";
#else
constexpr const char* kCudaFile = "libtensorling_cuda.so";
#endif

std::vector<std::string> CudaLibraryPaths() {
  if (const char* chosen = std::getenv("TENSORLING_CUDA_LIBRARY"); chosen != nullptr && *chosen != '\0') {
    return {chosen};
  }
  const std::string folder = SharedLibrary::FolderOf(reinterpret_cast<const void*>(&CudaLibraryPaths));
  return {folder + kCudaFile, folder + "../lib/" + kCudaFile};
}

SharedLibrary OpenCudaLibrary() {
  std::string problems;
  for (const std::string& path : CudaLibraryPaths()) {
    std::string problem;
    if (auto library = SharedLibrary::Open(path, &problem)) return *library;
    problems += (problems.empty() ? "" : "; ") + problem;
  }
  Fail(ErrorCode::kDevice, "the back end {} cannot be loaded ({})", kCudaFile, problems);
}

}  // namespace

Device::Device(std::string name, const TldApi& api) : name_(std::move(name)), api_(&api) {
  if (api.version != TLD_VERSION) {
    Fail(ErrorCode::kDevice, "{}: the back end has interface version {}, and the engine {}; take both from one release",
         name_, api.version, TLD_VERSION);
  }
  Check(api.open(&description_));
}

Device Device::Cuda() {
  TldEntryPoint entry_point = nullptr;
  WithContext("cuda", [&] {
    if (sizeof(void*) < sizeof(TldAddress)) Fail(ErrorCode::kDevice, "CUDA needs a 64-bit program");
    OpenCudaLibrary().Bind(TLD_ENTRY_POINT, entry_point);
  });
  return {"cuda", *entry_point()};
}

bool Device::CudaIsInstalled() {
  return std::ranges::any_of(CudaLibraryPaths(), [](const std::string& path) { return FactsOf(path).has_value(); });
}

void Device::Check(TldError error) const {
  if (error != nullptr) Fail(ErrorCode::kDevice, "{}: {}", name_, error);
}

Memory Device::Allocate(int64_t bytes, const void* contents) const {
  struct Block {
    explicit Block(const TldApi* from) : api(from) {}
    Block(const Block&) = delete;
    Block& operator=(const Block&) = delete;
    ~Block() {
      if (address != 0) api->release(address);
    }

    const TldApi* api;
    TldAddress address = 0;
  };
  const auto block = std::make_shared<Block>(api_);
  TldAddress address = 0;
  if (bytes > 0) Check(api_->allocate(bytes, contents, &address));
  block->address = address;
  return {block, &block->address};
}

std::shared_ptr<TldProgram> Device::Compile(std::span<const TldOp> ops, bool allow_tf32) const {
  TldProgram* program = nullptr;
  Check(api_->compile(ops.data(), ops.size(), allow_tf32 ? 1 : 0, &program));
  return {program, api_->destroy};
}

void Device::Run(TldProgram& program, std::span<const TldTransfer> inputs, std::span<const TldTransfer> outputs,
                 float* op_milliseconds) const {
  const TldRun run{inputs.data(), inputs.size(), outputs.data(), outputs.size(), op_milliseconds};
  Check(api_->run(&program, &run));
}

}  // namespace tl::device
