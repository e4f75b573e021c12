// The eager API. Each distinct call becomes a node, fed by placeholders, in a graph that the context keeps.
#include <algorithm>

#include "api/tensorflow/runner.h"
#include "import/proto/wire.h"

struct TFE_ContextOptions {
  tl::tf_api::Config config;
};

struct TFE_TensorHandle {
  TF_Tensor tensor;
};

// Callers hold `mutex`.
struct TFE_Context {
  explicit TFE_Context(tl::tf_api::Config chosen) : config(chosen) {
    config.gpu = false;  // One op does not repay two transfers.
    Restart();
  }

  // Drops the nodes and plans, and keeps the state.
  void Restart() {
    const auto graph = std::make_shared<tl::tf_api::LiveGraph>();
    graph->Add({}, library);
    auto next = std::make_unique<tl::tf_api::Runner>(graph, config);
    if (runner) next->InheritState(*runner);
    runner = std::move(next);
    calls.clear();
    cached_bytes = 0;
  }

  std::mutex mutex;
  tl::tf_api::Config config;
  tl::tf::GraphDef library;
  std::unique_ptr<tl::tf_api::Runner> runner;
  std::map<std::string, TF_Operation*> calls;  // By op, attributes and the types of the inputs.
  size_t cached_bytes = 0;                     // An estimate.
  uint64_t nodes_made = 0;
};

namespace tl::tf_api {
namespace {

constexpr size_t kMaxCachedCalls = 512;
constexpr size_t kMaxCachedBytes = 256 << 20;

// The shared_name that asks for a new resource each time.
constexpr std::string_view kAnonymous = "cd2c89b7-88b7-44c8-ad83-06c2a9158347";

const TF_Tensor& TensorOf(const TFE_TensorHandle* handle) { return NotNull(handle, "handle").tensor; }

void AddInputs(TFE_Op* op, std::span<TFE_TensorHandle*> handles) {
  std::vector<tf::DataType> types;
  for (const TFE_TensorHandle* handle : handles) types.push_back(TensorOf(handle).type);
  NotNull(op, "op").AddArgument(types);
  for (const TFE_TensorHandle* handle : handles) op->inputs.push_back(std::make_shared<TFE_TensorHandle>(*handle));
}

Draft Completed(const TFE_Op* op) {
  Draft draft = NotNull(op, "op");
  WithContext(op->node.op, [&] { draft.Complete(); });
  return draft;
}

TF_Operation& AddCall(TFE_Context& context, const TFE_Op& op) {
  tf::NodeDef node = Completed(&op).node;
  node.name = fmt::format("{}_{}", node.op, ++context.nodes_made);
  const tf::Attr* shared_name = node.attr("shared_name");
  if (shared_name != nullptr && shared_name->String() == kAnonymous) node.attrs["shared_name"] = StringAttr(node.name);
  std::vector<tf::NodeDef> nodes;
  for (const auto& input : op.inputs) {
    node.inputs.push_back(fmt::format("{}/input_{}", node.name, node.inputs.size()));
    nodes.push_back(
        {.name = node.inputs.back(), .op = "Placeholder", .attrs = {{"dtype", TypeAttr(input->tensor.type)}}});
  }
  nodes.push_back(std::move(node));
  const Locked graph(context.runner->graph());
  if (!graph->def().functions.contains(op.node.op)) OpNamed(op.node.op);
  graph->Add(std::move(nodes));
  return graph->operations().back();
}

TF_Operation& FindCall(TFE_Context& context, const TFE_Op& op) {
  op.CheckFault();
  std::string key = SerializeNode(op.node) + op.Arguments();
  if (const auto found = context.calls.find(key); found != context.calls.end()) return *found->second;
  if (context.calls.size() >= kMaxCachedCalls || context.cached_bytes > kMaxCachedBytes) context.Restart();
  TF_Operation& call = AddCall(context, op);
  const tf::Attr* shared_name = op.node.attr("shared_name");
  if (shared_name != nullptr && shared_name->String() == kAnonymous) key = call.node.name;  // Never found again.
  context.cached_bytes += 3 * key.size();
  for (const auto& input : op.inputs) context.cached_bytes += input->tensor.bytes;
  return *(context.calls[key] = &call);
}

void Execute(const TFE_Op& op, TFE_TensorHandle** results, int& count) {
  const std::span<TFE_TensorHandle*> room = ArrayOf(results, std::exchange(count, 0), "results");
  const std::lock_guard lock(op.context->mutex);
  TF_Operation& call = FindCall(*op.context, op);
  Require(call.output_count <= std::ssize(room), "{} has {} results, and there is room for {}", op.node.op,
          call.output_count, room.size());
  std::vector<TF_Tensor*> values;
  for (const auto& input : op.inputs) values.push_back(&input->tensor);
  std::vector<TF_Output> fetches;
  for (int i = 0; i < call.output_count; ++i) fetches.push_back({&call, i});
  const TF_Operation* const target = &call;
  std::vector<TF_Tensor*> fetched(fetches.size());
  std::vector<std::unique_ptr<TFE_TensorHandle>> handles(fetches.size());
  for (auto& handle : handles) handle = std::make_unique<TFE_TensorHandle>();
  op.context->runner->Run({call.inputs, values, fetches, {&target, fetches.empty() ? 1U : 0U}}, fetched);
  for (size_t i = 0; i < fetched.size(); ++i) {
    handles[i]->tensor = std::move(*std::unique_ptr<TF_Tensor>(fetched[i]));
    room[i] = handles[i].release();
  }
  count = call.output_count;
}

void AddFunction(TFE_Context* context, const TF_Function& function) {
  const std::lock_guard lock(NotNull(context, "context").mutex);
  Locked(context->runner->graph())->AddFunction(function.name, function.serialized);
  context->library.functions.emplace(function.name, function.serialized);
}

void CheckDevice(const char* device) {
  const std::string_view name = TextOf(device);
  Require(name.find("GPU") == name.npos && name.find("gpu") == name.npos,
          "there is no device \"{}\": eager ops run on the CPU", name);
}

}  // namespace
}  // namespace tl::tf_api

using namespace tl;
using namespace tl::tf_api;

// ---- Contexts ----

TFE_ContextOptions* TFE_NewContextOptions() { return new (std::nothrow) TFE_ContextOptions; }
void TFE_DeleteContextOptions(TFE_ContextOptions* options) { delete options; }

void TFE_ContextOptionsSetConfig(TFE_ContextOptions* options, const void* proto, size_t length, TF_Status* status) {
  Guard(status, [&] { NotNull(options, "options").config = Config::Parse(BytesAt(proto, length)); });
}

TFE_Context* TFE_NewContext(const TFE_ContextOptions* options, TF_Status* status) {
  return Answer(status, [&] { return new TFE_Context(NotNull(options, "options").config); });
}

void TFE_DeleteContext(TFE_Context* context) { delete context; }

TF_DeviceList* TFE_ContextListDevices(TFE_Context* context, TF_Status* status) {
  return Answer(status, [&] { return NewDeviceList(NotNull(context, "context").config.gpu); });
}

void TFE_ContextClearCaches(TFE_Context* context) {
  Guard(nullptr, [&] {
    const std::lock_guard lock(NotNull(context, "context").mutex);
    context->Restart();
  });
}

void TFE_ContextAddFunctionDef(TFE_Context* context, const char* function_def, size_t length, TF_Status* status) {
  Guard(status, [&] { AddFunction(context, ParseFunction(BytesAt(function_def, length))); });
}

void TFE_ContextAddFunction(TFE_Context* context, TF_Function* function, TF_Status* status) {
  Guard(status, [&] { AddFunction(context, NotNull(function, "function")); });
}

void TFE_ContextRemoveFunction(TFE_Context* context, const char* name, TF_Status* status) {
  Guard(status, [&] {
    const std::lock_guard lock(NotNull(context, "context").mutex);
    Require(context->library.functions.erase(&NotNull(name, "name")) > 0, "there is no function \"{}\"", TextOf(name));
    context->Restart();
  });
}

unsigned char TFE_ContextHasFunction(TFE_Context* context, const char* name) {
  return Answer(nullptr, [&] {
    const std::lock_guard lock(NotNull(context, "context").mutex);
    return context->library.functions.contains(TextOf(name));
  });
}

void TFE_ContextOptionsSetAsync(TFE_ContextOptions*, unsigned char) {}
void TFE_ContextOptionsSetDevicePlacementPolicy(TFE_ContextOptions*, TFE_ContextDevicePlacementPolicy) {}
void TFE_ContextSetThreadLocalDevicePlacementPolicy(TFE_Context*, TFE_ContextDevicePlacementPolicy) {}
TFE_ContextDevicePlacementPolicy TFE_ContextGetDevicePlacementPolicy(TFE_Context*) {
  return TFE_DEVICE_PLACEMENT_SILENT;
}
void TFE_ContextStartStep(TFE_Context*) {}
void TFE_ContextEndStep(TFE_Context*) {}

// ---- Handles ----

TFE_TensorHandle* TFE_NewTensorHandle(const TF_Tensor* tensor, TF_Status* status) {
  return Answer(status, [&] { return new TFE_TensorHandle{NotNull(tensor, "tensor")}; });
}

TFE_TensorHandle* TFE_NewTensorHandleFromScalar(TF_DataType type, void* data, size_t length, TF_Status* status) {
  return Answer(status, [&] {
    const std::string_view bytes = BytesAt(data, length);
    Require(length > 0 && length == TF_DataTypeSize(type), "{} bytes are not one {}", length, NameOf(TypeOf(type)));
    const TF_Tensor scalar = Allocated(TypeOf(type), {});
    bytes.copy(scalar.elements.as<char>(), length);
    return new TFE_TensorHandle{scalar};
  });
}

void TFE_DeleteTensorHandle(TFE_TensorHandle* handle) { delete handle; }

TF_DataType TFE_TensorHandleDataType(TFE_TensorHandle* handle) {
  return TF_TensorType(handle != nullptr ? &handle->tensor : nullptr);
}

int TFE_TensorHandleNumDims(TFE_TensorHandle* handle, TF_Status* status) {
  return Answer(
      status, [&] { return TensorOf(handle).elements.rank(); }, -1);
}

int64_t TFE_TensorHandleNumElements(TFE_TensorHandle* handle, TF_Status* status) {
  return Answer(
      status, [&] { return TensorOf(handle).elements.count(); }, -1);
}

int64_t TFE_TensorHandleDim(TFE_TensorHandle* handle, int index, TF_Status* status) {
  const auto size = [&] {
    const Shape& shape = TensorOf(handle).elements.shape;
    Require(index >= 0 && index < shape.rank(), "the shape {} has no axis {}", shape, index);
    return shape[index];
  };
  return Answer(status, size, -1);
}

const char* TFE_TensorHandleDeviceName(TFE_TensorHandle* handle, TF_Status* status) {
  return Answer(status, [&] {
    TensorOf(handle);
    return kCpuName;
  });
}

const char* TFE_TensorHandleBackingDeviceName(TFE_TensorHandle* handle, TF_Status* status) {
  return TFE_TensorHandleDeviceName(handle, status);
}

TF_Tensor* TFE_TensorHandleResolve(TFE_TensorHandle* handle, TF_Status* status) {
  return Answer(status, [&] { return new TF_Tensor(TensorOf(handle)); });
}

TFE_TensorHandle* TFE_TensorHandleCopySharingTensor(TFE_TensorHandle* handle, TF_Status* status) {
  return TFE_TensorHandleCopyToDevice(handle, nullptr, "", status);
}

TFE_TensorHandle* TFE_TensorHandleCopyToDevice(TFE_TensorHandle* handle, TFE_Context* /*context*/, const char* device,
                                               TF_Status* status) {
  return Answer(status, [&] {
    CheckDevice(device);
    return new TFE_TensorHandle{TensorOf(handle)};
  });
}

// ---- Ops ----

TFE_Op* TFE_NewOp(TFE_Context* context, const char* op_or_function, TF_Status* status) {
  return Answer(status, [&] {
    auto op = std::make_unique<TFE_Op>();
    op->context = &NotNull(context, "context");
    op->inputs_decide_types = true;
    op->node = {.op = &NotNull(op_or_function, "op_or_function"), .trusted = true};
    if (!TFE_ContextHasFunction(context, op_or_function)) OpNamed(op_or_function);
    return op.release();
  });
}

void TFE_DeleteOp(TFE_Op* op) { delete op; }

const char* TFE_OpGetName(const TFE_Op* op, TF_Status* status) {
  return Answer(status, [&] { return NotNull(op, "op").node.op.c_str(); });
}

TFE_Context* TFE_OpGetContext(const TFE_Op* op, TF_Status* status) {
  return Answer(status, [&] { return NotNull(op, "op").context; });
}

void TFE_OpSetDevice(TFE_Op* op, const char* device, TF_Status* status) {
  Guard(status, [&] { NotNull(op, "op").node.device = TextOf(device); });
}

const char* TFE_OpGetDevice(const TFE_Op* op, TF_Status* status) {
  return Answer(status, [&] { return NotNull(op, "op").node.device.c_str(); });
}

void TFE_OpAddInput(TFE_Op* op, TFE_TensorHandle* input, TF_Status* status) {
  TFE_OpAddInputList(op, &input, 1, status);
}

void TFE_OpAddInputList(TFE_Op* op, TFE_TensorHandle** inputs, int count, TF_Status* status) {
  Guard(status, [&] { AddInputs(op, ArrayOf(inputs, count, "inputs")); });
}

int TFE_OpGetFlatInputCount(const TFE_Op* op, TF_Status* status) {
  return Answer(status, [&] { return static_cast<int>(NotNull(op, "op").inputs.size()); });
}

TFE_TensorHandle* TFE_OpGetFlatInput(const TFE_Op* op, int index, TF_Status* status) {
  return Answer(status, [&] {
    Require(index >= 0 && index < std::ssize(NotNull(op, "op").inputs), "there is no input {}", index);
    return op->inputs[index].get();
  });
}

int TFE_OpGetInputLength(TFE_Op* op, const char* name, TF_Status* status) {
  return Answer(
      status, [&] { return ListLength(Completed(op).node, &tf::OpDef::inputs, name); }, -1);
}

int TFE_OpGetOutputLength(TFE_Op* op, const char* name, TF_Status* status) {
  return Answer(
      status, [&] { return ListLength(Completed(op).node, &tf::OpDef::outputs, name); }, -1);
}

void TFE_Execute(TFE_Op* op, TFE_TensorHandle** results, int* count, TF_Status* status) {
  Guard(status, [&] { Execute(NotNull(op, "op"), results, NotNull(count, "count")); });
}
