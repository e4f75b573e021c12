#include "clients.h"

#include <array>
#include <cstdio>
#include <cstring>

#include "tensorflow/lite/c/c_api.h"
#include "tensorling/tensorling.h"

#define CALL(function) reinterpret_cast<decltype(&function)>(library_.Find(#function))

namespace {

thread_local std::array<char, 2000> last_message;

class Tensorling final : public Client {
 public:
  explicit Tensorling(const std::filesystem::path& path) : library_(path) {}

  void* ModelFromFile(const char* path) override {
    tl_model* model = nullptr;
    return Ok(CALL(tl_model_load_file)(path, &model)) ? model : nullptr;
  }
  void* ModelFromMemory(const std::string& file) override {
    tl_model* model = nullptr;
    return Ok(CALL(tl_model_load_memory)(file.data(), file.size(), &model)) ? model : nullptr;
  }
  void FreeModel(void* model) override { CALL(tl_model_free)(static_cast<tl_model*>(model)); }

  void* Instantiate(void* model, int threads) override {
    tl_options options = TL_OPTIONS_INIT;
    options.threads = threads;
    tl_session* session = nullptr;
    return Ok(CALL(tl_session_create)(static_cast<tl_model*>(model), &options, &session)) ? session : nullptr;
  }
  void FreeInstance(void* instance) override { CALL(tl_session_free)(Of(instance)); }

  bool Resize(void* instance, int rows, int columns) override {
    const int64_t shape[] = {rows, columns};
    tl_tensor input;
    return Ok(CALL(tl_session_resize_input)(Of(instance), 0, shape, 2)) &&
           Ok(CALL(tl_session_input)(Of(instance), 0, &input));
  }
  bool Invoke(void* instance) override { return Ok(CALL(tl_session_run)(Of(instance))); }

  bool Run(void* instance, const std::vector<float>& input, std::vector<float>& output) override {
    tl_tensor tensor;
    if (!Ok(CALL(tl_session_input)(Of(instance), 0, &tensor))) return false;
    std::memcpy(tensor.data, input.data(), tensor.bytes);
    if (!Invoke(instance) || !Ok(CALL(tl_session_output)(Of(instance), 0, &tensor))) return false;
    std::memcpy(output.data(), tensor.data, tensor.bytes);
    return true;
  }

 private:
  static tl_session* Of(void* instance) { return static_cast<tl_session*>(instance); }

  bool Ok(tl_error* error) {
    if (error == nullptr) return true;
    std::snprintf(last_message.data(), last_message.size(), "%s", CALL(tl_error_message)(error));
    CALL(tl_error_free)(error);
    return false;
  }

  SharedLibrary library_;
};

class TfLite final : public Client {
 public:
  explicit TfLite(const std::filesystem::path& path) : library_(path) {}

  void* ModelFromFile(const char* path) override {
    return CALL(TfLiteModelCreateFromFileWithErrorReporter)(path, Record, nullptr);
  }
  void* ModelFromMemory(const std::string& file) override {
    return CALL(TfLiteModelCreateWithErrorReporter)(file.data(), file.size(), Record, nullptr);
  }
  void FreeModel(void* model) override { CALL(TfLiteModelDelete)(static_cast<TfLiteModel*>(model)); }

  void* Instantiate(void* model, int threads) override {
    TfLiteInterpreterOptions* options = CALL(TfLiteInterpreterOptionsCreate)();
    if (options == nullptr) return nullptr;
    CALL(TfLiteInterpreterOptionsSetErrorReporter)(options, Record, nullptr);
    CALL(TfLiteInterpreterOptionsSetNumThreads)(options, threads);
    TfLiteInterpreter* interpreter = CALL(TfLiteInterpreterCreate)(static_cast<TfLiteModel*>(model), options);
    CALL(TfLiteInterpreterOptionsDelete)(options);
    return interpreter;
  }
  void FreeInstance(void* instance) override { CALL(TfLiteInterpreterDelete)(Of(instance)); }

  bool Resize(void* instance, int rows, int columns) override {
    const int dims[] = {rows, columns};
    return CALL(TfLiteInterpreterResizeInputTensor)(Of(instance), 0, dims, 2) == kTfLiteOk &&
           CALL(TfLiteInterpreterAllocateTensors)(Of(instance)) == kTfLiteOk;
  }
  bool Invoke(void* instance) override { return CALL(TfLiteInterpreterInvoke)(Of(instance)) == kTfLiteOk; }

  bool Run(void* instance, const std::vector<float>& input, std::vector<float>& output) override {
    const size_t bytes = input.size() * sizeof(float);
    TfLiteTensor* x = CALL(TfLiteInterpreterGetInputTensor)(Of(instance), 0);
    const TfLiteTensor* y = CALL(TfLiteInterpreterGetOutputTensor)(Of(instance), 0);
    return CALL(TfLiteTensorCopyFromBuffer)(x, input.data(), bytes) == kTfLiteOk && Invoke(instance) &&
           CALL(TfLiteTensorCopyToBuffer)(y, output.data(), bytes) == kTfLiteOk;
  }

 private:
  static TfLiteInterpreter* Of(void* instance) { return static_cast<TfLiteInterpreter*>(instance); }
  static void Record(void* /*user_data*/, const char* format, va_list args) {
    std::vsnprintf(last_message.data(), last_message.size(), format, args);
  }

  SharedLibrary library_;
};

}  // namespace

std::filesystem::path Client::PathOf(Api api) { return api == Api::kTfLite ? TFLITE_LIBRARY : TENSORLING_LIBRARY; }

std::unique_ptr<Client> Client::Load(Api api, const std::filesystem::path& path) {
  if (api == Api::kTfLite) return std::make_unique<TfLite>(path);
  return std::make_unique<Tensorling>(path);
}

std::string Client::Message() { return last_message.data(); }
