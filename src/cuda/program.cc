#include "cuda/program.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "base/error.h"

namespace tl::cuda {
namespace {

// Inputs cross in pieces, so that one is staged while the last is on the bus.
constexpr uint64_t kStagingPiece = 256 << 10;

CUdeviceptr AddressOf(const void* pointer) { return reinterpret_cast<uintptr_t>(pointer); }

uint64_t HostBytes(const TldTransfer* transfers, size_t count) {
  uint64_t bytes = 0;
  for (const TldTransfer& transfer : std::span(transfers, count)) bytes += transfer.data_on_device ? 0 : transfer.bytes;
  return bytes;
}

}  // namespace

// The stream is a blocking one: a run starts after what the caller has queued on CUDA's default stream.
Program::Program(Gpu& gpu, std::span<const TldOp> ops, bool allow_tf32)
    : gpu_(gpu), stream_(CreateStream(CU_STREAM_DEFAULT)) {
  const std::lock_guard lock(gpu.build_mutex());
  int64_t workspace_bytes = 0;
  for (const TldOp& op : ops) {
    const Call& call = calls_.emplace_back(Choose(op, allow_tf32 && gpu.traits().has_tf32()));
    if (call.plan) workspace_bytes = std::max(workspace_bytes, call.plan->workspace_bytes());
  }
  if (workspace_bytes > 0) {
    workspace_ = {reinterpret_cast<void*>(Gpu::Allocate(workspace_bytes)),  // NOLINT(performance-no-int-to-ptr)
                  [](void* block) { return driver().cuMemFree(AddressOf(block)); }};
  }
  if (!calls_.empty()) Capture();
}

Program::Call Program::Choose(const TldOp& op, bool tf32) {
  std::vector<Launch> launches = Launches(op, gpu_.traits(), tf32);
  const auto variant = static_cast<size_t>(op.variant);
  const bool is_forced = variant >= 1 && variant <= launches.size();
  Call call;
  call.launch = is_forced ? launches[variant - 1] : *std::ranges::min_element(launches, {}, &Launch::cost);

  // cuDNN is the last variant.
  if (op.kind == TLD_CONV && gpu_.cudnn() != nullptr && Cudnn::Expresses(op.as.conv) &&
      (variant == 0 ? SuitsCudnn(op.as.conv, gpu_.traits(), tf32) : variant == launches.size() + 1)) {
    call.plan = gpu_.cudnn()->Plan(op.as.conv, tf32);
  }
  if (call.plan) {
    call.name = "cudnn";
    return call;
  }
  Require(variant == 0 || is_forced, "the op has no variant {}", variant);
  call.kernel = gpu_.Kernel(call.launch.kernel);
  call.name = call.launch.kernel + (call.launch.splits > 1 ? fmt::format("/{}", call.launch.splits) : "");
  return call;
}

void Program::Enqueue(Call& call, CUstream stream, bool overlap) {
  Launch& launch = call.launch;
  if (call.plan) {
    gpu_.cudnn()->SetStream(stream);
    call.plan->Enqueue(std::get<ConvParams>(launch.params).op, AddressOf(workspace_.get()));
    return;
  }
  std::array<CUlaunchAttribute, 2> attributes{};
  unsigned count = 0;
  if (overlap) {
    attributes[count].id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION;
    attributes[count++].value.programmaticStreamSerializationAllowed = 1;
  }
  if (launch.splits > 1) {
    attributes[count].id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION;
    attributes[count++].value.clusterDim = {1, 1, launch.splits};
  }
  const CUlaunchConfig config{launch.blocks,       launch.groups, launch.splits,     launch.threads, 1, 1,
                              launch.shared_bytes, stream,        attributes.data(), count};
  void* params = std::visit([](auto& value) -> void* { return &value; }, launch.params);
  Check(driver().cuLaunchKernelEx(&config, call.kernel, &params, nullptr), "launch a kernel");
}

void Program::Capture() {
  const Driver& cu = driver();
  CUstream stream = gpu_.capture_stream();
  CUgraph captured = nullptr;
  Check(cu.cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_RELAXED), "begin a graph");
  try {
    // A graph can overlap launches only with a driver for CUDA 12.3 or later.
    const bool can_overlap = gpu_.traits().has_clusters() && cu.version >= 12030;
    for (size_t i = 0; i < calls_.size(); ++i) Enqueue(calls_[i], stream, can_overlap && i > 0 && !calls_[i - 1].plan);
  } catch (...) {
    if (cu.cuStreamEndCapture(stream, &captured) == CUDA_SUCCESS) cu.cuGraphDestroy(captured);
    throw;
  }
  Check(cu.cuStreamEndCapture(stream, &captured), "capture a graph");
  const Owned<CUgraph> graph(captured, cu.cuGraphDestroy);
  CUgraphExec executable = nullptr;
  Check(cu.cuGraphInstantiateWithFlags(&executable, graph.get(), 0), "prepare a graph");
  graph_ = {executable, cu.cuGraphExecDestroy};
}

void Program::RunTimed(float* milliseconds) {
  const Driver& cu = driver();
  const std::lock_guard lock(gpu_.build_mutex());
  std::vector<Owned<CUevent>> events;
  for (size_t i = 0; i <= calls_.size(); ++i) {
    CUevent event = nullptr;
    Check(cu.cuEventCreate(&event, CU_EVENT_DEFAULT), "create an event");
    events.emplace_back(event, cu.cuEventDestroy);
  }
  for (size_t i = 0; i <= calls_.size(); ++i) {
    Check(cu.cuEventRecord(events[i].get(), stream_.get()), "record an event");
    if (i < calls_.size()) Enqueue(calls_[i], stream_.get(), false);
  }
  Check(cu.cuStreamSynchronize(stream_.get()), "run the network");
  for (size_t i = 0; i < calls_.size(); ++i) {
    Check(cu.elapsed_time(&milliseconds[i], events[i].get(), events[i + 1].get()), "time a kernel");
  }
}

void Program::ReserveStaging(const TldRun& run) {
  const uint64_t bytes = HostBytes(run.inputs, run.input_count) + HostBytes(run.outputs, run.output_count);
  if (bytes <= staging_bytes_) return;
  void* block = nullptr;
  Check(driver().cuMemHostAlloc(&block, bytes, 0), "allocate pinned memory");
  staging_ = {block, driver().cuMemFreeHost};
  staging_bytes_ = bytes;
}

void Program::EnqueueRun(const TldRun& run) {
  const Driver& cu = driver();
  CUstream stream = stream_.get();
  auto* const outputs = static_cast<std::byte*>(staging_.get());
  std::byte* staged = outputs + HostBytes(run.outputs, run.output_count);
  for (const TldTransfer& input : std::span(run.inputs, run.input_count)) {
    if (input.data_on_device) {
      Check(cu.cuMemcpyDtoDAsync(input.address, AddressOf(input.data), input.bytes, stream), "read a device input");
      continue;
    }
    for (uint64_t done = 0; done < input.bytes; done += kStagingPiece) {
      const uint64_t bytes = std::min(kStagingPiece, input.bytes - done);
      std::memcpy(staged, static_cast<const std::byte*>(input.data) + done, bytes);
      Check(cu.cuMemcpyHtoDAsync(input.address + done, staged, bytes, stream), "copy an input to the GPU");
      staged += bytes;
    }
  }
  if (run.op_milliseconds != nullptr) {
    RunTimed(run.op_milliseconds);
  } else if (graph_) {
    Check(cu.cuGraphLaunch(graph_.get(), stream), "launch the network");
  }
  staged = outputs;
  for (const TldTransfer& output : std::span(run.outputs, run.output_count)) {
    if (output.data_on_device) {
      Check(cu.cuMemcpyDtoDAsync(AddressOf(output.data), output.address, output.bytes, stream),
            "write a device output");
      continue;
    }
    Check(cu.cuMemcpyDtoHAsync(staged, output.address, output.bytes, stream), "copy an output from the GPU");
    staged += output.bytes;
  }
}

void Program::Run(const TldRun& run) {
  ReserveStaging(run);
  try {
    EnqueueRun(run);
  } catch (...) {
    driver().cuStreamSynchronize(stream_.get());  // Nothing may use the caller's memory after the call.
    throw;
  }
  Check(driver().cuStreamSynchronize(stream_.get()), "run the network");
  const auto* staged = static_cast<const std::byte*>(staging_.get());
  for (const TldTransfer& output : std::span(run.outputs, run.output_count)) {
    if (output.data_on_device) continue;
    std::memcpy(output.data, staged, output.bytes);
    staged += output.bytes;
  }
}

}  // namespace tl::cuda
