// Describes a convolution to cuDNN as a graph, and takes the first engine that its heuristics offer and we can trust.
#include <algorithm>
#include <array>
#include <span>

#include "base/error.h"
#include "cuda/cudnn.h"
#include "cuda/cudnn_api.h"

namespace tl::cuda {
namespace {

using enum CudnnField;

enum TensorId : int64_t { kX = 1, kWeights, kY, kBias, kResidual, kFirstVirtual };
constexpr int64_t kMaxConfigs = 64;
constexpr int64_t kMaxWorkspaceBytes = 256 << 20;

void Succeed(int status) {
  if (status != 0) Fail(ErrorCode::kDevice, "cuDNN failed with status {}", status);
}

// Fills in one descriptor, which `owner` keeps alive.
class Descriptor {
 public:
  Descriptor(const CudnnApi& api, std::vector<std::shared_ptr<void>>& owner, CudnnKind kind) : api_(api) {
    Succeed(api.create(kind, &raw_));
    owner.emplace_back(raw_, api.destroy);
  }

  template <class T>
  Descriptor& Set(CudnnField field, CudnnType type, const std::vector<T>& values) {
    Succeed(api_.set(raw_, field, type, std::ssize(values), values.data()));
    return *this;
  }
  template <class T>
  Descriptor& Set(CudnnField field, CudnnType type, T value) {
    Succeed(api_.set(raw_, field, type, 1, &value));
    return *this;
  }
  Descriptor& Numbers(CudnnField field, const std::vector<int64_t>& values) {
    return Set(field, CudnnType::kInt64, values);
  }
  Descriptor& Link(CudnnField field, void* other) { return Set(field, CudnnType::kDescriptor, other); }

  void* raw() const { return raw_; }
  bool TryFinish() const { return api_.finalize(raw_) == 0; }
  void* Finish() const {
    Succeed(api_.finalize(raw_));
    return raw_;
  }

 private:
  const CudnnApi& api_;
  void* raw_ = nullptr;
};

class Planner {
 public:
  Planner(const CudnnApi& api, std::vector<std::shared_ptr<void>>& owner) : api_(api), owner_(owner) {}

  // Convolution, residual, bias, ReLU: the order that cuDNN's precompiled engines match.
  void* Graph(const TldConv& op) {
    const TldWindowAxis& rows = op.window.rows;
    const TldWindowAxis& columns = op.window.columns;
    const TldEpilogue& epilogue = op.epilogue;
    const bool relu = epilogue.activation.low == 0;
    const auto picture = [&](int64_t id) {
      return Tensor(id, op.window.batch, rows.output, columns.output, op.outputs);
    };
    int remaining = int{epilogue.residual != 0} + int{epilogue.bias != 0} + int{relu};
    const auto next_result = [&] { return picture(remaining == 0 ? int64_t{kY} : kFirstVirtual + remaining--); };

    void* result = next_result();
    std::vector<void*> operations{
        New(CudnnKind::kConvolutionOperation)
            .Link(kForwardX, Tensor(kX, op.window.batch, rows.input, columns.input, op.inputs))
            .Link(kForwardWeights, Tensor(kWeights, op.outputs, rows.kernel, columns.kernel, op.inputs))
            .Link(kForwardY, result)
            .Link(kForwardConvolution, Convolution(rows, columns))
            .Set(kForwardAlpha, CudnnType::kFloat, 1.0F)
            .Set(kForwardBeta, CudnnType::kFloat, 0.0F)
            .Finish()};
    const auto append = [&](int mode, void* operand) {
      void* pointwise = New(CudnnKind::kPointwise)
                            .Set(kPointwiseMode, CudnnType::kPointwiseMode, mode)
                            .Set(kPointwisePrecision, CudnnType::kDataType, kCudnnFloat)
                            .Finish();
      Descriptor operation = New(CudnnKind::kPointwiseOperation);
      operation.Link(kOperationPointwise, pointwise).Link(kOperationX, result);
      if (operand != nullptr) operation.Link(kOperationB, operand);
      result = next_result();
      operations.push_back(operation.Link(kOperationY, result).Finish());
    };
    if (epilogue.residual != 0) append(kCudnnAdd, picture(kResidual));
    if (epilogue.bias != 0) append(kCudnnAdd, Tensor(kBias, 1, 1, 1, op.outputs));
    if (relu) append(kCudnnRelu, nullptr);
    return New(CudnnKind::kOperationGraph)
        .Set(kGraphOperations, CudnnType::kDescriptor, operations)
        .Set(kGraphHandle, CudnnType::kHandle, api_.handle)
        .Finish();
  }

  // Best first.
  std::vector<void*> Configs(void* graph) {
    void* heuristics = New(CudnnKind::kHeuristics)
                           .Link(kHeuristicsGraph, graph)
                           .Set(kHeuristicsMode, CudnnType::kHeuristicMode, kCudnnHeuristicA)
                           .Finish();
    std::vector<void*> configs(kMaxConfigs);
    for (void*& config : configs) config = New(CudnnKind::kEngineConfig).raw();
    configs.resize(Get(heuristics, kHeuristicsResults, CudnnType::kDescriptor, std::span(configs)).size());
    return configs;
  }

  // Any note but these few means results that vary or lose precision, a slow start, or another library.
  bool IsTrusted(void* config, bool allow_tf32) {
    void* engine = New(CudnnKind::kEngine).raw();
    Get(config, kConfigEngine, CudnnType::kDescriptor, std::span(&engine, 1));
    std::array<int, 32> room{};
    const auto is_harmless = [&](int note) {
      return note == kCudnnPropagatesNan ||
             (allow_tf32 && (note == kCudnnUsesTensorCores || note == kCudnnNarrowsInputs));
    };
    return std::ranges::all_of(Get(engine, kEngineNumericalNotes, CudnnType::kNumericalNote, std::span<int>(room)),
                               is_harmless) &&
           std::ranges::all_of(Get(engine, kEngineBehaviorNotes, CudnnType::kBehaviorNote, std::span<int>(room)),
                               [](int note) { return note == kCudnnCapturesNatively; });
  }

  template <class T>
  std::span<T> Get(void* descriptor, CudnnField field, CudnnType type, std::span<T> room) const {
    int64_t count = 0;
    Succeed(api_.get(descriptor, field, type, std::ssize(room), &count, room.data()));
    return room.first(std::min<size_t>(count, room.size()));
  }

  Descriptor New(CudnnKind kind) { return {api_, owner_, kind}; }

 private:
  void* Tensor(int64_t id, int64_t batch, int64_t rows, int64_t columns, int64_t channels) {
    return New(CudnnKind::kTensor)
        .Set(kTensorType, CudnnType::kDataType, kCudnnFloat)
        .Numbers(kTensorDims, {batch, channels, rows, columns})
        .Numbers(kTensorStrides, {rows * columns * channels, 1, columns * channels, channels})
        .Numbers(kTensorId, {id})
        .Numbers(kTensorAlignment, {16})
        .Set(kTensorIsVirtual, CudnnType::kBoolean, id >= kFirstVirtual)
        .Finish();
  }

  void* Convolution(const TldWindowAxis& rows, const TldWindowAxis& columns) {
    // Of the paddings that give this output size, the most nearly symmetric: more engines take it.
    const auto pad_after = [](const TldWindowAxis& axis) {
      const int64_t least = int64_t{axis.output - 1} * axis.stride + int64_t{axis.kernel - 1} * axis.dilation + 1 -
                            axis.input - axis.pad_before;
      return std::clamp<int64_t>(axis.pad_before, least, least + axis.stride - 1);
    };
    return New(CudnnKind::kConvolution)
        .Set(kConvolutionPrecision, CudnnType::kDataType, kCudnnFloat)
        .Set(kConvolutionMode, CudnnType::kConvolutionMode, kCudnnCrossCorrelation)
        .Numbers(kConvolutionSpatialRank, {2})
        .Numbers(kConvolutionPadBefore, {rows.pad_before, columns.pad_before})
        .Numbers(kConvolutionPadAfter, {pad_after(rows), pad_after(columns)})
        .Numbers(kConvolutionDilations, {rows.dilation, columns.dilation})
        .Numbers(kConvolutionStrides, {rows.stride, columns.stride})
        .Finish();
  }

  const CudnnApi& api_;
  std::vector<std::shared_ptr<void>>& owner_;
};

}  // namespace

std::shared_ptr<const CudnnPlan> CudnnPlan::Create(const CudnnApi& api, const TldConv& op, bool allow_tf32) try {
  std::shared_ptr<CudnnPlan> result(new CudnnPlan(api));
  Planner planner(api, result->descriptors_);
  for (void* config : planner.Configs(planner.Graph(op))) {
    if (!planner.IsTrusted(config, allow_tf32)) continue;
    Descriptor plan = planner.New(CudnnKind::kPlan);
    if (!plan.Set(kPlanHandle, CudnnType::kHandle, api.handle).Link(kPlanConfig, config).TryFinish()) continue;
    planner.Get(plan.raw(), kPlanWorkspaceBytes, CudnnType::kInt64, std::span(&result->workspace_bytes_, 1));
    if (result->workspace_bytes_ <= kMaxWorkspaceBytes) return result;
  }
  return nullptr;
} catch (const Error&) {
  return nullptr;  // cuDNN refuses a shape that it lacks at whichever step notices.
}

void CudnnPlan::Enqueue(const TldConv& op, TldAddress workspace) const {
  std::vector<int64_t> ids;
  std::vector<TldAddress> addresses;
  for (int64_t id = kX; const TldAddress address : {op.x, op.weights, op.y, op.epilogue.bias, op.epilogue.residual}) {
    if (address != 0) {
      ids.push_back(id);
      addresses.push_back(address);
    }
    ++id;
  }
  std::vector<std::shared_ptr<void>> owner;
  void* pack = Descriptor(api_, owner, CudnnKind::kVariantPack)
                   .Numbers(kPackIds, ids)
                   .Set(kPackPointers, CudnnType::kPointer, addresses)
                   .Set(kPackWorkspace, CudnnType::kPointer, workspace)
                   .Finish();
  Succeed(api_.execute(api_.handle, descriptors_.back().get(), pack));
}

}  // namespace tl::cuda
