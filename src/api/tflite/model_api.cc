// Versions, models and options.
#include <bit>
#include <cstring>

#include "api/tflite/delegate.h"
#include "api/tflite/interpreter.h"

using tl::lite::ModelFile;
using tl::lite::NotNull;
using tl::lite::Reporter;

namespace {

using ReporterCallback = decltype(Reporter::callback);

TfLiteStatus Set(TfLiteInterpreterOptions* options, tl::FunctionRef<void()> body) {
  return (options != nullptr ? options->reporter : Reporter()).Guard([&] {
    NotNull(options, "options");
    try {
      body();
    } catch (const tl::Error& error) {
      if (options->mistake.empty()) options->mistake = error.what();
    }
  });
}

// Some clients' struct ends after `version`, and none needs what follows `invoke`.
TfLiteRegistration FunctionsOf(const TfLiteRegistration* registration) {
  tl::Require(registration != nullptr, "an op is registered with null for its TfLiteRegistration");
  TfLiteRegistration functions{};
  std::memcpy(&functions, static_cast<const void*>(registration), offsetof(TfLiteRegistration, profiling_string));
  return functions;
}

}  // namespace

const char* TfLiteVersion() { return "2.19.0"; }
const char* TfLiteExtensionApisVersion() { return TfLiteVersion(); }
int TfLiteSchemaVersion() { return 3; }

TfLiteModel* TfLiteModelCreateWithErrorReporter(const void* data, size_t bytes, ReporterCallback reporter,
                                                void* user_data) {
  return Reporter{reporter, user_data}.Get<TfLiteModel*>(nullptr, [&] {
    tl::Require(data != nullptr || bytes == 0, "the argument `data` is null");
    const auto copy = [&] { return tl::Bytes::CopyOf({static_cast<const std::byte*>(data), bytes}); };
    return new TfLiteModel{ModelFile::Load("model in memory", copy)};
  });
}

TfLiteModel* TfLiteModelCreateFromFileWithErrorReporter(const char* path, ReporterCallback reporter, void* user_data) {
  return Reporter{reporter, user_data}.Get<TfLiteModel*>(nullptr, [&] {
    return new TfLiteModel{ModelFile::Load(&NotNull(path, "path"), [&] { return tl::ReadFile(path); })};
  });
}

TfLiteModel* TfLiteModelCreate(const void* data, size_t bytes) {
  return TfLiteModelCreateWithErrorReporter(data, bytes, nullptr, nullptr);
}

TfLiteModel* TfLiteModelCreateFromFile(const char* path) {
  return TfLiteModelCreateFromFileWithErrorReporter(path, nullptr, nullptr);
}

void TfLiteModelDelete(TfLiteModel* model) { delete model; }

TfLiteInterpreterOptions* TfLiteInterpreterOptionsCreate() {
  return Reporter().Get<TfLiteInterpreterOptions*>(nullptr, [] { return new TfLiteInterpreterOptions; });
}

TfLiteInterpreterOptions* TfLiteInterpreterOptionsCopy(const TfLiteInterpreterOptions* options) {
  return Reporter().Get<TfLiteInterpreterOptions*>(
      nullptr, [&] { return new TfLiteInterpreterOptions(NotNull(options, "options")); });
}

void TfLiteInterpreterOptionsDelete(TfLiteInterpreterOptions* options) { delete options; }

void TfLiteInterpreterOptionsSetNumThreads(TfLiteInterpreterOptions* options, int32_t threads) {
  Set(options, [&] { options->threads = std::max(threads, -1); });
}

void TfLiteInterpreterOptionsAddDelegate(TfLiteInterpreterOptions* options, TfLiteOpaqueDelegate* delegate) {
  Set(options, [&] { options->delegate_threads = tl::lite::ThreadsOfDelegate(delegate); });
}

void TfLiteInterpreterOptionsSetErrorReporter(TfLiteInterpreterOptions* options, ReporterCallback reporter,
                                              void* user_data) {
  Set(options, [&] { options->reporter = {reporter, user_data}; });
}

TfLiteStatus TfLiteInterpreterOptionsEnableCancellation(TfLiteInterpreterOptions* options, bool enable) {
  return Set(options, [&] { options->cancellable = enable; });
}

void TfLiteInterpreterOptionsAddCustomOp(TfLiteInterpreterOptions* options, const char* name,
                                         const TfLiteRegistration* registration, int32_t min_version,
                                         int32_t max_version) {
  Set(options, [&] {
    tl::Require(name != nullptr, "a custom op is registered with null for its name");
    options->ops.push_back({kTfLiteBuiltinCustom, name, min_version, max_version, FunctionsOf(registration)});
  });
}

void TfLiteInterpreterOptionsAddBuiltinOp(TfLiteInterpreterOptions* options, TfLiteBuiltinOperator op,
                                          const TfLiteRegistration* registration, int32_t min_version,
                                          int32_t max_version) {
  Set(options, [&] {
    // Upstream ignores a null here: that is what stands for an op that a build leaves out.
    if (registration != nullptr)
      options->ops.push_back({std::bit_cast<int32_t>(op), "", min_version, max_version, FunctionsOf(registration)});
  });
}

// Off Android, upstream's NNAPI delegate takes over no node either.
void TfLiteInterpreterOptionsSetUseNNAPI(TfLiteInterpreterOptions* options, bool /*enable*/) {
  Set(options, [] {});
}

// No delegate runs, so none can fail while running.
void TfLiteInterpreterOptionsSetEnableDelegateFallback(TfLiteInterpreterOptions* options, bool /*enable*/) {
  Set(options, [] {});
}
