// The tensors of one subgraph in one interpreter, their memory, and the TfLiteContext through which custom ops see
// them.
#pragma once

#include <array>
#include <vector>

#include "api/tflite/model_file.h"
#include "api/tflite/reporter.h"
#include "api/tflite/tensors.h"
#include "base/memory.h"

namespace tl::lite {

class Context {
 public:
  // What a custom node has asked the context for.
  struct NodeState {
    bool invoking = false;
    std::vector<std::shared_ptr<std::byte>> scratch;
    std::vector<std::shared_ptr<std::byte>> for_eval;
  };

  Context(const ModelFile& file, int subgraph, const ListedReporter& reporter);
  ~Context() = default;
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;

  const ModelFile::Subgraph& subgraph() const { return subgraph_; }
  int size() const { return static_cast<int>(tensors_.list.size()); }

  // An index out of range is an Error. Tensors move only if custom ops add many.
  TfLiteTensor& tensor(int index);

  // Gives the tensor zeroed memory if it has none, and checks what it has.
  void Provide(int index);

  // An Error unless the tensor has aligned memory for this many bytes.
  void CheckMemory(int index, int64_t bytes);

  // Whether its data is memory that no other tensor can share.
  bool HasPrivateData(int index) const { return tensors_.list[index].data.data == memory_[index].buffer.data(); }

  void SetCustomAllocation(int index, const TfLiteCustomAllocation& allocation);
  void SetThreads(int threads) { context_.recommended_num_threads = threads; }

  // For a call to one of the node's functions.
  TfLiteContext* For(NodeState& node) {
    node_ = &node;
    return &context_;
  }

 private:
  struct Tensors {
    Tensors() = default;
    Tensors(const Tensors&) = delete;
    Tensors& operator=(const Tensors&) = delete;
    ~Tensors() {
      for (TfLiteTensor& tensor : list) TfLiteTensorFree(&tensor);
    }
    std::vector<TfLiteTensor> list;
  };
  struct Memory {
    Buffer buffer;
    TfLiteCustomAllocation custom{};
  };

  static Context& Of(const TfLiteContext* context) { return *static_cast<Context*>(context->impl_); }
  static TfLiteStatus Guard(const TfLiteContext* context, FunctionRef<void(Context&)> body);
  static void ReportError(TfLiteContext* context, const char* format, ...);
  template <class... Args>
  static TfLiteStatus RefuseDelegateCall(TfLiteContext* context, Args... /*args*/);

  void OfferTensorFunctions();
  void OfferMemoryFunctions();
  void OfferOtherFunctions();
  int AddTensors(int count);
  void Resize(TfLiteTensor& tensor, IntArray dims) const;

  const ModelFile& file_;
  const ModelFile::Subgraph& subgraph_;
  const ListedReporter& reporter_;
  TfLiteContext context_{};

  // Clients built for Windows against LiteRT's later headers find these at the end of the context.
  [[maybe_unused]] decltype(&TfLiteIntArrayCreate) create_array_ = TfLiteIntArrayCreate;
  [[maybe_unused]] decltype(&TfLiteIntArrayFree) free_array_ = TfLiteIntArrayFree;

  Tensors tensors_;
  std::vector<Memory> memory_;
  std::vector<std::shared_ptr<std::byte>> persistent_;
  std::array<TfLiteExternalContext*, kTfLiteMaxExternalContexts> external_{};
  NodeState* node_ = nullptr;
};

}  // namespace tl::lite
