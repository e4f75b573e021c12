#include "device/plan.h"

#include <algorithm>
#include <unordered_map>

#include "base/arena_layout.h"
#include "base/checked.h"

namespace tl::device {
namespace {

constexpr int64_t kBufferAlignment = 256;

}  // namespace

Plan::Plan(Device device, std::span<const Region> regions, bool allow_tf32, ConstantCache& cache,
           std::shared_ptr<Arena> arena)
    : device_(std::move(device)), allow_tf32_(allow_tf32), arena_(std::move(arena)) {
  const std::vector<LoweredBuffer> buffers = Lower(regions);
  DropUnneededOps(buffers.size());
  Place(buffers, cache);
  FollowArena();
}

std::vector<LoweredBuffer> Plan::Lower(std::span<const Region> regions) {
  std::unordered_map<const PlanValue*, int> device_uses;
  for (const Region& region : regions) {
    if (!region.on_device) continue;
    for (const PlanNode& node : region.nodes) {
      for (const PlanValue* input : node.inputs) ++device_uses[input];
    }
  }
  Lowering lowering;
  std::vector<size_t> ends;
  for (const Region& region : regions) {
    if (!region.on_device) continue;
    Part& part = parts_.emplace_back(Part{region.nodes[0].source});
    for (const PlanNode& node : region.nodes) {
      lowering.Add(node);
      for (PlanValue* output : node.outputs) {
        if (output->uses > device_uses[output]) part.outputs.push_back({output, lowering.Read(output)});
      }
    }
    for (PlanValue* input : std::exchange(lowering.arrivals, {})) part.inputs.push_back({input, lowering.Read(input)});
    ends.push_back(lowering.ops.size());
  }
  for (size_t i = 0; i < parts_.size(); ++i) {
    parts_[i].ops.assign(lowering.ops.data() + (i > 0 ? ends[i - 1] : 0), lowering.ops.data() + ends[i]);
  }
  return std::move(lowering.buffers);
}

// Such as an op that was fused into a later one, or a Pad that its readers look through.
void Plan::DropUnneededOps(size_t buffer_count) {
  std::vector<bool> needed(buffer_count);
  for (size_t i = parts_.size(); i-- > 0;) {
    Part& part = parts_[i];
    for (const Crossing& output : part.outputs) needed[Lowering::BufferOf(output.address)] = true;
    for (auto op = part.ops.rbegin(); op != part.ops.rend(); ++op) {
      Lowering::ForEachAddress(op->op, [&](TldAddress address, bool written) {
        if (written) op->needed = needed[Lowering::BufferOf(address)];
      });
      if (!op->needed) continue;
      Lowering::ForEachAddress(op->op, [&](TldAddress address, bool) { needed[Lowering::BufferOf(address)] = true; });
    }
    std::erase_if(part.ops, [](const LoweredOp& op) { return !op.needed; });
  }
}

void Plan::Place(const std::vector<LoweredBuffer>& buffers, ConstantCache& cache) {
  constants_.resize(buffers.size());
  offsets_.resize(buffers.size());
  std::vector<ArenaBlock> blocks;
  std::unordered_map<size_t, size_t> block_of;
  int step = 0;
  const auto touch = [&](TldAddress address, bool /*written*/) {
    const size_t buffer = Lowering::BufferOf(address);
    if (buffers[buffer].constant) {
      constants_[buffer] = cache.Get(device_, *buffers[buffer].constant);
      return;
    }
    const auto [entry, is_new] = block_of.try_emplace(buffer, blocks.size());
    // The layout adds at least one byte to each block.
    if (is_new) blocks.push_back({RoundUp(buffers[buffer].bytes, kBufferAlignment) - 1, step});
    blocks[entry->second].last_step = step;
  };
  for (Part& part : parts_) {
    for (const Crossing& input : part.inputs) touch(input.address, true);
    for (LoweredOp& op : part.ops) {
      Lowering::ForEachAddress(op.op, touch);
      ++step;
    }
    for (const Crossing& output : part.outputs) touch(output.address, false);
    ++step;
  }
  arena_bytes_ = LayOutArena(blocks);
  for (const auto& [buffer, block] : block_of) offsets_[buffer] = blocks[block].offset;
}

TldAddress Plan::Locate(TldAddress address, TldAddress arena) const {
  const size_t buffer = Lowering::BufferOf(address);
  return (constants_[buffer] ? *constants_[buffer] : arena + offsets_[buffer]) + Lowering::OffsetOf(address);
}

// Programs hold addresses, so they are compiled again after a larger plan has moved the arena.
void Plan::FollowArena() {
  const TldAddress arena = arena_->Reserve(device_, arena_bytes_);
  if (compiled_for_ == arena) return;
  compiled_for_.reset();
  for (Part& part : parts_) {
    std::vector<TldOp> ops;
    for (const LoweredOp& op : part.ops) {
      Lowering::ForEachAddress(ops.emplace_back(op.op),
                               [&](TldAddress& address, bool) { address = Locate(address, arena); });
    }
    part.program = device_.Compile(ops, allow_tf32_);
    part.transfers.resize(part.inputs.size() + part.outputs.size());
  }
  compiled_for_ = arena;
}

void Plan::Run(Part& part, float* op_milliseconds) {
  FollowArena();
  const auto transfer = [&](const Crossing& crossing) {
    const PlanValue& value = *crossing.value;
    return TldTransfer{Locate(crossing.address, compiled_for_.value_or(0)), static_cast<uint64_t>(value.bytes()),
                       value.data, value.on_device ? 1 : 0};
  };
  const std::span inputs = std::span(part.transfers).first(part.inputs.size());
  const std::span outputs = std::span(part.transfers).last(part.outputs.size());
  std::ranges::transform(part.inputs, inputs.begin(), transfer);
  std::ranges::transform(part.outputs, outputs.begin(), transfer);
  device_.Run(*part.program, inputs, outputs, op_milliseconds);
}

Step Plan::StepFor(size_t index) {
  Part& part = parts_[index];
  Step step{.name = fmt::format("Copy {} in and {} out, launch", part.inputs.size(), part.outputs.size()),
            .device = device_.name(),
            .source = part.source};
  for (const Crossing& input : part.inputs) step.inputs.push_back(input.value);
  for (const Crossing& output : part.outputs) step.outputs.push_back(output.value);
  for (const LoweredOp& op : part.ops) {
    const std::string kernel = device_.KernelName(*part.program, step.kernels.size());
    step.kernels.push_back({fmt::format("{} ({})", op.name, kernel), op.source, op.result, op.operations});
  }
  step.run = [plan = shared_from_this(), &part](const StepContext& context) {
    plan->Run(part, context.kernel_milliseconds);
  };
  return step;
}

}  // namespace tl::device
