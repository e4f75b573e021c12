#include "api/tflite/context.h"

#include <bit>
#include <cstdlib>
#include <cstring>
#include <new>

#include "base/checked.h"

namespace tl::lite {
namespace {

// Custom ops count on adding up to 16 tensors without the others moving.
constexpr size_t kHeadroom = 16;
constexpr int kMaxAddedTensors = 1 << 20;

void SetQuantization(const ModelFile::Tensor& declared, TfLiteTensor& tensor) {
  if (declared.scales.empty()) return;
  if (declared.scales.size() == 1) tensor.params = {declared.scales[0], declared.zero_points[0]};
  auto* affine = static_cast<TfLiteAffineQuantization*>(std::calloc(1, sizeof(TfLiteAffineQuantization)));
  if (affine == nullptr) throw std::bad_alloc();
  tensor.quantization = {kTfLiteAffineQuantization, affine};
  affine->quantized_dimension = declared.axis;
  affine->zero_point = MakeIntArray(declared.zero_points).release();
  affine->scale = TfLiteFloatArrayCreate(affine->zero_point->size);
  if (affine->scale == nullptr) throw std::bad_alloc();
  std::ranges::copy(declared.scales, affine->scale->data);
}

void Declare(const ModelFile::Tensor& declared, TfLiteTensor& tensor) {
  tensor.type = declared.type;
  tensor.name = declared.name.c_str();
  tensor.is_variable = declared.is_variable;
  tensor.dims = MakeIntArray(declared.dims).release();
  SetQuantization(declared, tensor);
  if (!declared.data.empty()) {
    tensor.allocation_type = kTfLiteMmapRo;
    tensor.data.data = const_cast<std::byte*>(declared.data.data());
    tensor.bytes = declared.data.size();
    return;
  }
  tensor.allocation_type = declared.is_variable ? kTfLiteArenaRwPersistent : kTfLiteArenaRw;
  if (declared.type == kTfLiteString) tensor.allocation_type = kTfLiteDynamic;
  tensor.bytes = BytesOf(declared.type, declared.dims);
  tensor.dims_signature = MakeIntArray(declared.signature).release();
}

[[noreturn]] void RefuseRoom(const TfLiteTensor& tensor, uint64_t needed, uint64_t room) {
  Invalid("{} takes {} bytes, and its memory has {}", Describe(tensor), needed, room);
}

std::byte* AllocateInto(std::vector<std::shared_ptr<std::byte>>& blocks, size_t bytes) {
  return blocks.emplace_back(Allocate(CheckedCast<int64_t>(bytes))).get();
}

}  // namespace

Context::Context(const ModelFile& file, int subgraph, const ListedReporter& reporter)
    : file_(file), subgraph_(file.subgraphs[subgraph]), reporter_(reporter) {
  context_.impl_ = this;
  OfferTensorFunctions();
  OfferMemoryFunctions();
  OfferOtherFunctions();
  const auto is_custom = [](const ModelFile::Operator& op) { return !op.code->name.empty(); };
  tensors_.list.reserve(subgraph_.tensors.size() +
                        kHeadroom * (1 + std::ranges::count_if(subgraph_.operators, is_custom)));
  AddTensors(CheckedCast<int>(subgraph_.tensors.size()));
  for (int i = 0; i < size(); ++i) Declare(subgraph_.tensors[i], tensors_.list[i]);
}

TfLiteTensor& Context::tensor(int index) {
  if (index < 0 || index >= size()) Invalid("there is no tensor {}: the model has {}", index, size());
  return tensors_.list[index];
}

void Context::Provide(int index) {
  TfLiteTensor& target = tensor(index);
  if (target.type == kTfLiteString) return;
  if (target.data.data == nullptr && target.allocation_type == kTfLiteCustom) {
    const TfLiteCustomAllocation& custom = memory_[index].custom;
    if (custom.bytes < target.bytes) RefuseRoom(target, target.bytes, custom.bytes);
    target.data.data = custom.data;
  }
  if (target.data.data == nullptr) {
    WithContext(Describe(target), [&] {
      if (OwnsData(target)) {
        Reallocate(target, target.bytes, false);
      } else {
        target.data.data = memory_[index].buffer.Reserve(CheckedCast<int64_t>(target.bytes));
      }
    });
    std::memset(target.data.data, 0, target.bytes);
  }
  CheckMemory(index, static_cast<int64_t>(target.bytes));
}

void Context::CheckMemory(int index, int64_t bytes) {
  const TfLiteTensor& target = tensor(index);
  if (bytes == 0) return;
  if (target.data.data == nullptr) Invalid("{} has no data; AllocateTensors provides it", Describe(target));
  if (std::cmp_less(target.bytes, bytes)) RefuseRoom(target, bytes, target.bytes);
  const TypeInfo& type = InfoOf(target.type);
  const auto alignment = std::clamp<uintptr_t>(type.bits / (IsComplex(type.dtype) ? 16 : 8), 1, sizeof(void*));
  if ((reinterpret_cast<uintptr_t>(target.data.data) & (alignment - 1)) != 0) {
    Invalid("the memory of {} is not aligned to {} bytes", Describe(target), alignment);
  }
}

void Context::SetCustomAllocation(int index, const TfLiteCustomAllocation& allocation) {
  TfLiteTensor& target = tensor(index);
  const bool is_port = std::ranges::count(subgraph_.inputs, index) + std::ranges::count(subgraph_.outputs, index) > 0;
  if (!is_port || (target.allocation_type != kTfLiteArenaRw && target.allocation_type != kTfLiteCustom)) {
    Invalid("{} cannot be put in the caller's memory: only inputs and outputs can, if not dynamic or variable",
            Describe(target));
  }
  target.allocation_type = kTfLiteCustom;
  target.data.data = allocation.bytes >= target.bytes ? allocation.data : nullptr;  // A resize may yet make it fit.
  memory_[index].custom = allocation;
}

int Context::AddTensors(int count) {
  const int first = size();
  TfLiteTensor blank{};
  blank.allocation = &reporter_;
  blank.buffer_handle = kTfLiteNullBufferHandle;
  memory_.resize(first + count);
  tensors_.list.resize(first + count, blank);
  context_.tensors = tensors_.list.data();
  context_.tensors_size = tensors_.list.size();
  return first;
}

void Context::Resize(TfLiteTensor& tensor, IntArray dims) const {
  if (dims.get() == tensor.dims) tensor.dims = TfLiteIntArrayCopy(dims.get());
  Require(dims != nullptr, "ResizeTensor is given null for the shape");
  if (!OwnsData(tensor) && TfLiteIntArrayEqual(tensor.dims, dims.get()) == 0) {
    if (tensor.allocation_type == kTfLiteMmapRo) Invalid("{} is a constant, and cannot be resized", Describe(tensor));
    if (node_->invoking) Invalid("{} is resized in `invoke`, so `prepare` must make it dynamic", Describe(tensor));
  }
  if (tensor.allocation_type != kTfLiteMmapRo) Reshape(tensor, std::move(dims));
}

TfLiteStatus Context::Guard(const TfLiteContext* context, FunctionRef<void(Context&)> body) {
  return Of(context).reporter_.Guard([&] { body(Of(context)); });
}

void Context::ReportError(TfLiteContext* context, const char* format, ...) {
  va_list args;
  va_start(args, format);
  Of(context).reporter_.Report(format, args);
  va_end(args);
}

template <class... Args>
TfLiteStatus Context::RefuseDelegateCall(TfLiteContext* context, Args... /*args*/) {
  ReportError(context, "a custom op has called a function of the context that only delegates may call");
  return kTfLiteError;
}

void Context::OfferTensorFunctions() {
  context_.ResizeTensor = [](TfLiteContext* context, TfLiteTensor* tensor, TfLiteIntArray* dims) {
    IntArray owned(dims);
    return Guard(context, [&](Context& self) { self.Resize(NotNull(tensor, "tensor"), std::move(owned)); });
  };
  context_.ResizeTensorExplicit = [](TfLiteContext* context, TfLiteTensor* tensor, int rank, const int* dims) {
    return Guard(context,
                 [&](Context& self) { self.Resize(NotNull(tensor, "tensor"), MakeIntArray(DimsOf(dims, rank))); });
  };
  context_.AddTensors = [](TfLiteContext* context, int count, int* first_index) {
    return Guard(context, [&](Context& self) {
      Require(count >= 0 && count <= kMaxAddedTensors, "{} tensors cannot be added", count);
      const int first = self.AddTensors(count);
      if (first_index != nullptr) *first_index = first;
    });
  };
  context_.GetTensor = [](const TfLiteContext* context, int index) {
    return Of(context).reporter_.Get<TfLiteTensor*>(nullptr, [&] { return &Of(context).tensor(index); });
  };
  context_.GetEvalTensor = [](const TfLiteContext* /*context*/, int /*index*/) -> TfLiteEvalTensor* { return nullptr; };
}

void Context::OfferMemoryFunctions() {
  context_.AllocatePersistentBuffer = [](TfLiteContext* context, size_t bytes) {
    return Of(context).reporter_.Get<void*>(nullptr, [&] { return AllocateInto(Of(context).persistent_, bytes); });
  };
  context_.AllocateBufferForEval = [](TfLiteContext* context, size_t bytes, void** buffer) {
    return Guard(context,
                 [&](Context& self) { NotNull(buffer, "buffer") = AllocateInto(self.node_->for_eval, bytes); });
  };
  context_.RequestScratchBufferInArena = [](TfLiteContext* context, size_t bytes, int* index) {
    return Guard(context, [&](Context& self) {
      Require(!self.node_->invoking, "scratch memory must be asked for in `prepare`");
      NotNull(index, "index") = static_cast<int>(self.node_->scratch.size());
      AllocateInto(self.node_->scratch, bytes);
    });
  };
  context_.GetScratchBuffer = [](TfLiteContext* context, int index) {
    const auto& scratch = Of(context).node_->scratch;
    return Of(context).reporter_.Get<void*>(nullptr, [&] {
      Require(index >= 0 && index < std::ssize(scratch), "there is no scratch buffer {}", index);
      return scratch[index].get();
    });
  };
}

void Context::OfferOtherFunctions() {
  context_.ReportError = ReportError;
  context_.GetModelMetadata = [](const TfLiteContext* context, const char* name, const char** data, size_t* bytes) {
    const auto& metadata = Of(context).file_.model->module().metadata;
    const auto found =
        std::ranges::find(metadata, api::TextOf(name), [](const auto& entry) { return std::string_view(entry.first); });
    if (found == metadata.end()) return kTfLiteError;  // An op may ask just to find out, so this is not reported.
    return Guard(context, [&](Context& /*self*/) {
      NotNull(data, "data") = reinterpret_cast<const char*>(found->second.view.data());
      NotNull(bytes, "bytes") = found->second.view.size();
    });
  };
  context_.GetExternalContext = [](TfLiteContext* context, TfLiteExternalContextType type) {
    const auto index = std::bit_cast<uint32_t>(type);
    return index < kTfLiteMaxExternalContexts ? Of(context).external_[index] : nullptr;
  };
  context_.SetExternalContext = [](TfLiteContext* context, TfLiteExternalContextType type,
                                   TfLiteExternalContext* external) {
    const auto index = std::bit_cast<uint32_t>(type);
    if (index < kTfLiteMaxExternalContexts) Of(context).external_[index] = external;
  };
  context_.GetExecutionPlan = RefuseDelegateCall;
  context_.GetNodeAndRegistration = RefuseDelegateCall;
  context_.ReplaceNodeSubsetsWithDelegateKernels = RefuseDelegateCall;
  context_.PreviewDelegatePartitioning = RefuseDelegateCall;
  context_.AcquireSubgraphContext = RefuseDelegateCall;
  context_.ReleaseSubgraphContext = RefuseDelegateCall;
}

}  // namespace tl::lite
