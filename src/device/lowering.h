// Turns nodes into the ops of seam.h, fusing as it goes. Nothing here touches a device: addresses name buffers, and
// plan.h gives those their places.
#pragma once

#include <functional>
#include <optional>
#include <unordered_map>
#include <vector>

#include "base/function_ref.h"
#include "device/seam.h"
#include "graph/backend.h"
#include "ops/clamp.h"
#include "ops/reduce.h"

namespace tl::device {

// Data that the device keeps. It is made only if no earlier plan has the same `source` and `form`.
struct Constant {
  Tensor source;
  std::vector<int64_t> form;
  std::function<Tensor()> make;
};

struct LoweredBuffer {
  int64_t bytes = 0;
  std::optional<Constant> constant;
};

struct LoweredOp {
  TldOp op{};
  std::string name;
  const Node* source = nullptr;
  const PlanValue* result = nullptr;
  int64_t operations = 0;
  bool needed = true;
};

// One axis of a map, with the steps of its three views.
struct MapAxis {
  int64_t count, a, b, y;
};

// Thrown while lowering a node that the device cannot run.
struct Declined {};
inline void Need(bool condition) {
  if (!condition) throw Declined{};
}
inline int32_t Narrow(int64_t number) {
  Need(number >= -TLD_MAX_ELEMENTS && number <= TLD_MAX_ELEMENTS);
  return static_cast<int32_t>(number);
}

constexpr TldActivation ActivationOf(const Clamp& clamp = {}, TldFunction function = TLD_IDENTITY) {
  return {function, 0, clamp.low, clamp.high};
}
constexpr TldAddress Advance(TldAddress address, int64_t floats) { return address + floats * sizeof(float); }

// The float32 values of a constant that may be quantised.
Tensor RealValues(const Tensor& constant);

class Lowering {
 public:
  // Whether the device can run `node`.
  static bool Accepts(const PlanNode& node);
  void Add(const PlanNode& node);

  static size_t BufferOf(TldAddress address) { return static_cast<size_t>(address >> kOffsetBits) - 1; }
  static uint64_t OffsetOf(TldAddress address) { return address & ((uint64_t{1} << kOffsetBits) - 1); }
  static void ForEachAddress(TldOp& op, FunctionRef<void(TldAddress& address, bool written)> visit);

  std::vector<LoweredBuffer> buffers;
  std::vector<LoweredOp> ops;
  std::vector<PlanValue*> arrivals;  // What was read and not written here, in the order of first use.

  // The rest serves the functions that lower each op.

  TldAddress Read(PlanValue* value);
  TldAddress Write(const PlanValue* value);
  TldAddress Temporary(int64_t count);
  TldAddress Keep(Constant constant, int64_t bytes);
  TldAddress Keep(const Tensor& table);  // Made for this plan alone.
  void Alias(const PlanValue* view, TldAddress address) { addresses_[view] = address; }

  LoweredOp& Emit(const TldOp& op);
  void EmitMap(TldCombiner combiner, TldAddress a, TldAddress b, TldAddress y, const std::vector<MapAxis>& axes,
               const TldActivation& activation = ActivationOf());
  void EmitUnary(TldAddress x, TldAddress y, int64_t count, const TldActivation& activation);

  // Says that the last op writes all of the node's output, densely, so that a later node may join it.
  void OfferFusion() { writers_[node_->outputs[0]] = ops.size() - 1; }
  // The op that made such an offer for `value`, if the current node alone reads that.
  const LoweredOp* FusibleWriter(const PlanValue* value) const;
  // Emits `fused`, a changed copy of that op, to write the current node's output. The original is then not needed.
  void Fuse(const PlanValue* value, TldOp fused, std::string_view part);

  const PlanNode* ProducerOf(const PlanValue* value) const;  // Among the nodes added.
  float LowerBound(const PlanValue* value) const;

 private:
  static constexpr int kOffsetBits = 34;

  TldAddress NewBuffer(LoweredBuffer buffer);

  const PlanNode* node_ = nullptr;
  std::unordered_map<const PlanValue*, TldAddress> addresses_;
  std::unordered_map<const PlanValue*, const PlanNode*> producers_;
  std::unordered_map<const PlanValue*, size_t> writers_;
};

// Null if the op has none.
TldActivation* ActivationIn(TldOp& op);
TldEpilogue* EpilogueIn(TldOp& op);

// The axes of a map that broadcasts dense `a` and `b` to dense `y`.
std::vector<MapAxis> BroadcastAxes(const Shape& a, const Shape& b, const Shape& y);
void EmitReduction(Lowering& lowering, TldAddress x, TldAddress y, AxisSplit split, TldCombiner combiner, bool mean);

// Calls family.Lower with the node's op, if that is one of `Ops`.
template <class... Ops, class Family>
bool LowerAs(const PlanNode& node, Family family) {
  const auto lower = [&](const auto* op) {
    if (op != nullptr) family.Lower(*op);
    return op != nullptr;
  };
  return (lower(node.op().As<Ops>()) || ...);
}

// Each returns false for a node of another family.
bool LowerLayer(const PlanNode& node, Lowering& lowering);
bool LowerElementwise(const PlanNode& node, Lowering& lowering);
bool LowerTensorOp(const PlanNode& node, Lowering& lowering);

}  // namespace tl::device
