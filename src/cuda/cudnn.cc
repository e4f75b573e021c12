// Finds and starts cuDNN.
#include "cuda/cudnn.h"

#include <cmath>
#include <cstdlib>
#include <filesystem>

#include "cuda/cudnn_api.h"
#include "device/shared_library.h"

namespace tl::cuda {
namespace {

namespace fs = std::filesystem;
using device::SharedLibrary;

#ifdef _WIN32
std::string FileOf(std::string_view part) { return fmt::format("cudnn_{}64_9.dll", part); }
fs::path Variable(const char* name) {
  const wchar_t* value = _wgetenv(fs::path(name).c_str());
  return value != nullptr ? value : L"";
}
constexpr char kListSeparator = ';';
#else
std::string FileOf(std::string_view part) { return fmt::format("libcudnn_{}.so.9", part); }
fs::path Variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}
constexpr char kListSeparator = ':';
#endif

std::string Utf8(const fs::path& path) {
  const std::u8string text = path.u8string();
  return {text.begin(), text.end()};
}

// The folders that may hold cuDNN, best first.
class Folders {
 public:
  Folders() {
    const std::string own_name = SharedLibrary::FolderOf(reinterpret_cast<const void*>(&FileOf));
    const fs::path own = fs::path(std::u8string(own_name.begin(), own_name.end())).parent_path();
    Add(own);
    for (const char* folder : {"lib64", "lib", "bin/x64", "bin"}) Add(Variable("CUDA_PATH") / folder);
    AddSitePackages(own.parent_path());
    AddSitePackages(own.parent_path().parent_path());
    AddPython(Variable("VIRTUAL_ENV"));
    AddPython(Variable("CONDA_PREFIX"));
    const fs::path::string_type programs = Variable("PATH");
    for (size_t start = 0, end = 0; start < programs.size(); start = end + 1) {
      end = std::min(programs.find(kListSeparator, start), programs.size());
      const fs::path folder = programs.substr(start, end - start);
      Add(folder);
      AddPython(folder);
      AddPython(folder.parent_path());
    }
  }

  std::vector<fs::path> list;

 private:
  void Add(const fs::path& folder) {
    if (folder.is_absolute()) list.push_back(folder);
  }

  void AddSitePackages(const fs::path& folder) {
    for (const char* part : {"nvidia/cudnn/lib", "nvidia/cudnn/bin"}) Add(folder / part);
  }

  void AddPython(const fs::path& prefix) {
    if (!prefix.is_absolute()) return;
    AddSitePackages(prefix / "Lib/site-packages");
    std::error_code error;
    for (fs::directory_iterator entry(prefix / "lib", error), end; !error && entry != end; entry.increment(error)) {
      if (!Utf8(entry->path().filename()).starts_with("python3")) continue;
      AddSitePackages(entry->path() / "site-packages");
      AddSitePackages(entry->path() / "dist-packages");
    }
  }
};

SharedLibrary OpenGraphLibrary(const fs::path& chosen) {
  const std::string file = FileOf("graph");
  if (auto library = SharedLibrary::Loaded(file)) return *library;
  std::string problem;
  std::error_code error;
  for (const fs::path& folder : chosen.empty() ? Folders().list : std::vector{fs::absolute(chosen, error)}) {
    if (!fs::exists(folder / file, error)) continue;
    if (auto library = SharedLibrary::Open(Utf8(folder / file), &problem)) return *library;
  }
  if (chosen.empty()) {
    if (auto library = SharedLibrary::Open(file)) return *library;
  }
  if (problem.empty()) {
    problem = fmt::format(
        "{} is not in {}", file,
        chosen.empty() ? "this library's folder, CUDA_PATH, pip's packages or the system's folders" : Utf8(chosen));
  }
  Fail(ErrorCode::kDevice,
       "cuDNN 9 is missing ({}). Install it (pip install nvidia-cudnn-cu{}), or set TENSORLING_CUDNN to its folder, or "
       "to \"off\" to do without it",
       problem, CUDA_VERSION / 1000);
}

}  // namespace

Cudnn::Cudnn() : api_(std::make_unique<CudnnApi>()) {}
Cudnn::~Cudnn() = default;

std::unique_ptr<Cudnn> Cudnn::Find() {
  const fs::path chosen = Variable("TENSORLING_CUDNN");
  if (chosen == "off") return nullptr;
  const SharedLibrary library = OpenGraphLibrary(chosen);
  std::unique_ptr<Cudnn> cudnn(new Cudnn);
  CudnnApi& api = *cudnn->api_;
  library.Bind("cudnnGetVersion", api.version);
  library.Bind("cudnnCreate", api.create_handle);
  library.Bind("cudnnSetStream", api.set_stream);
  library.Bind("cudnnBackendCreateDescriptor", api.create);
  library.Bind("cudnnBackendDestroyDescriptor", api.destroy);
  library.Bind("cudnnBackendSetAttribute", api.set);
  library.Bind("cudnnBackendGetAttribute", api.get);
  library.Bind("cudnnBackendFinalize", api.finalize);
  library.Bind("cudnnBackendExecute", api.execute);
  cudnn->folder_ = SharedLibrary::FolderOf(reinterpret_cast<const void*>(api.version));
  return cudnn;
}

std::string Cudnn::description() const {
  const size_t version = api_->version();
  return fmt::format("cuDNN {}.{}.{} in {}", version / 10000, version / 100 % 100, version % 100, folder_);
}

bool Cudnn::Start() {
  if (!started_) {
    started_ = true;
    // cuDNN would look for its parts by name alone, and end the process if one were missing.
    for (const char* part : {"engines_precompiled", "engines_runtime_compiled", "heuristic"}) {
      if (!SharedLibrary::Open(folder_ + FileOf(part))) return false;
    }
    if (api_->create_handle(&api_->handle) != 0) api_->handle = nullptr;
  }
  return api_->handle != nullptr;
}

bool Cudnn::Expresses(const TldConv& op) {
  const TldActivation& activation = op.epilogue.activation;
  const bool aligned = (op.x | op.weights | op.y | op.epilogue.bias | op.epilogue.residual) % 16 == 0 &&
                       op.inputs % 4 == 0 && op.outputs % 4 == 0;
  return aligned && op.groups == 1 && op.x_pixel_step == op.inputs && op.y_pixel_step == op.outputs &&
         op.epilogue.slope == 0 && activation.function == TLD_IDENTITY && activation.high == INFINITY &&
         (activation.low == 0 || activation.low == -INFINITY);
}

std::shared_ptr<const CudnnPlan> Cudnn::Plan(const TldConv& op, bool allow_tf32) {
  if (!Start()) return nullptr;
  std::vector<int32_t> key{allow_tf32,
                           op.window.batch,
                           op.inputs,
                           op.outputs,
                           op.epilogue.bias != 0,
                           op.epilogue.residual != 0,
                           op.epilogue.activation.low == 0};
  for (const TldWindowAxis& axis : {op.window.rows, op.window.columns}) {
    key.insert(key.end(), {axis.input, axis.output, axis.kernel, axis.stride, axis.dilation, axis.pad_before});
  }
  std::erase_if(plans_, [](const auto& entry) { return entry.second.expired(); });
  std::shared_ptr<const CudnnPlan> plan = plans_[key].lock();
  if (!plan) plans_[key] = plan = CudnnPlan::Create(*api_, op, allow_tf32);
  return plan;
}

void Cudnn::SetStream(CUstream stream) {
  if (api_->set_stream(api_->handle, stream) != 0) Fail(ErrorCode::kDevice, "cuDNN could not use the stream");
}

}  // namespace tl::cuda
