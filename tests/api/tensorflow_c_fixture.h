// Builds and runs graphs through TensorFlow's C API.
#pragma once

#include <gtest/gtest.h>
#include <tensorflow/c/tensorling_extensions.h>

#include <algorithm>
#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

using TensorPointer = std::shared_ptr<TF_Tensor>;
using Floats = std::vector<float>;
using Dims = std::vector<int64_t>;

inline TensorPointer Own(TF_Tensor* tensor) { return {tensor, TF_DeleteTensor}; }

template <class T>
TensorPointer MakeTensor(TF_DataType type, const Dims& dims, const std::vector<T>& elements) {
  TF_Tensor* tensor = TF_AllocateTensor(type, dims.data(), static_cast<int>(dims.size()), elements.size() * sizeof(T));
  std::copy(elements.begin(), elements.end(), static_cast<T*>(TF_TensorData(tensor)));
  return Own(tensor);
}

inline TensorPointer MakeFloats(const Floats& elements) {
  return MakeTensor(TF_FLOAT, {std::ssize(elements)}, elements);
}

inline TensorPointer MakeText(const std::string& text) {
  TF_Tensor* tensor = TF_AllocateTensor(TF_STRING, nullptr, 0, sizeof(TF_TString));
  TF_StringCopy(static_cast<TF_TString*>(TF_TensorData(tensor)), text.data(), text.size());
  return Own(tensor);
}

template <class T = float>
std::vector<T> ElementsOf(const TensorPointer& tensor) {
  const T* first = static_cast<const T*>(TF_TensorData(tensor.get()));
  return {first, first + TF_TensorElementCount(tensor.get())};
}

inline std::string TextOf(const TF_TString* text) { return {TF_StringGetDataPointer(text), TF_StringGetSize(text)}; }
inline std::string TextOf(const TensorPointer& tensor) {
  return TextOf(static_cast<TF_TString*>(TF_TensorData(tensor.get())));
}

class TensorFlowC : public testing::Test {
 protected:
  using Attributes = std::function<void(TF_OperationDescription*)>;
  using Feeds = std::vector<std::pair<TF_Output, TensorPointer>>;

  ~TensorFlowC() override {
    TF_DeleteGraph(graph);
    TF_DeleteSession(session, status);
    TF_DeleteImportGraphDefOptions(import);
    TF_DeleteStatus(status);
  }

  testing::AssertionResult Gave(TF_Code code, const std::string& words = "") const {
    const std::string message = TF_Message(status);
    if (TF_GetCode(status) == code && message.find(words) != std::string::npos) return testing::AssertionSuccess();
    return testing::AssertionFailure() << "code " << TF_GetCode(status) << ": " << message;
  }

  TF_Output Add(const char* op, const char* name, const std::vector<TF_Output>& inputs, const Attributes& set = {}) {
    TF_OperationDescription* description = TF_NewOperation(graph, op, name);
    for (const TF_Output input : inputs) TF_AddInput(description, input);
    if (set) set(description);
    return {TF_FinishOperation(description, status), 0};
  }

  static Attributes Typed(TF_DataType type, const Dims& dims) {
    return [=](TF_OperationDescription* description) {
      TF_SetAttrType(description, "dtype", type);
      TF_SetAttrShape(description, "shape", dims.data(), static_cast<int>(dims.size()));
    };
  }

  TF_Output Placeholder(const char* name, const Dims& dims = {-1}, TF_DataType type = TF_FLOAT) {
    return Add("Placeholder", name, {}, Typed(type, dims));
  }

  TF_Output Const(const char* name, const TensorPointer& value) {
    return Add("Const", name, {}, [&](TF_OperationDescription* description) {
      TF_SetAttrType(description, "dtype", TF_TensorType(value.get()));
      TF_SetAttrTensor(description, "value", value.get(), status);
    });
  }

  TF_Output Named(const char* name) const { return {TF_GraphOperationByName(graph, name), 0}; }

  // The bytes that `fill` puts into a buffer.
  static std::string Filled(const std::function<void(TF_Buffer*)>& fill) {
    const std::shared_ptr<TF_Buffer> buffer(TF_NewBuffer(), TF_DeleteBuffer);
    fill(buffer.get());
    return buffer->length > 0 ? std::string(static_cast<const char*>(buffer->data), buffer->length) : "";
  }

  std::string Binary(const char* message, const std::string& text) {
    return Filled([&](TF_Buffer* to) { Tensorling_BinaryFromText(message, text.data(), text.size(), to, status); });
  }

  void ImportBytes(const std::string& bytes) {
    const TF_Buffer buffer{bytes.data(), bytes.size(), nullptr};
    TF_GraphImportGraphDef(graph, &buffer, import, status);
  }
  void Import(const std::string& text) { ImportBytes(Binary("GraphDef", text)); }

  void Start(const std::string& config_text = "") {
    const std::string config = Binary("ConfigProto", config_text);
    TF_SessionOptions* options = TF_NewSessionOptions();
    TF_SetConfig(options, config.data(), config.size(), status);
    session = TF_NewSession(graph, options, status);
    TF_DeleteSessionOptions(options);
  }

  // Null on failure.
  TensorPointer Run(const Feeds& feeds, TF_Output fetch, TF_Status* report = nullptr) {
    if (session == nullptr) Start();
    std::vector<TF_Output> inputs;
    std::vector<TF_Tensor*> values;
    for (const auto& [input, value] : feeds) {
      inputs.push_back(input);
      values.push_back(value.get());
    }
    TF_Tensor* result = nullptr;
    TF_SessionRun(session, run_options, inputs.data(), values.data(), static_cast<int>(feeds.size()), &fetch, &result,
                  1, nullptr, 0, nullptr, report != nullptr ? report : status);
    return Own(result);
  }

  TF_Status* status = TF_NewStatus();
  TF_Graph* graph = TF_NewGraph();
  TF_ImportGraphDefOptions* import = TF_NewImportGraphDefOptions();
  TF_Session* session = nullptr;
  const TF_Buffer* run_options = nullptr;
};
