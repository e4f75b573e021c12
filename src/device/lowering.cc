#include "device/lowering.h"

#include <algorithm>

#include "ops/elementwise.h"

namespace tl::device {

Tensor RealValues(const Tensor& constant) {
  if (constant.dtype == DType::kF32) return constant;
  const Tensor* input = &constant;
  const TensorType output;
  return Evaluate(Convert{}, {&input, 1}, {&output, 1})[0];
}

TldEpilogue* EpilogueIn(TldOp& op) {
  if (op.kind == TLD_CONV) return &op.as.conv.epilogue;
  return op.kind == TLD_FILTER ? &op.as.filter.epilogue : nullptr;
}

TldActivation* ActivationIn(TldOp& op) {
  if (TldEpilogue* epilogue = EpilogueIn(op)) return &epilogue->activation;
  return op.kind == TLD_MAP ? &op.as.map.activation : nullptr;
}

bool Lowering::Accepts(const PlanNode& node) {
  const auto is_float = [](const PlanValue* value) {
    return value->dtype == DType::kF32 && value->count() > 0 && value->count() <= TLD_MAX_ELEMENTS;
  };
  if (node.op().traits().stateful || node.outputs.empty() || !std::ranges::all_of(node.outputs, is_float)) return false;
  try {
    Lowering().Add(node);
    return true;
  } catch (const Declined&) {
    return false;
  } catch (const Error&) {
    return false;  // The CPU meets the same fault, and names the node.
  }
}

void Lowering::Add(const PlanNode& node) {
  node_ = &node;
  Need(LowerLayer(node, *this) || LowerElementwise(node, *this) || LowerTensorOp(node, *this));
  for (const PlanValue* output : node.outputs) producers_[output] = &node;
}

void Lowering::ForEachAddress(TldOp& op, FunctionRef<void(TldAddress&, bool)> visit) {
  const auto each = [&](TldAddress& y, std::initializer_list<TldAddress*> reads) {
    for (TldAddress* address : reads) {
      if (*address != 0) visit(*address, false);
    }
    visit(y, true);
  };
  const auto layer = [&](auto& it) {
    each(it.y, {&it.x, &it.weights, &it.epilogue.bias, &it.epilogue.residual, &it.epilogue.slope});
  };
  auto& as = op.as;
  switch (op.kind) {
    case TLD_CONV:
      return layer(as.conv);
    case TLD_FILTER:
      return layer(as.filter);
    case TLD_MAP:
      return each(as.map.y.address, {&as.map.a.address, &as.map.b.address});
    case TLD_REDUCTION:
      return each(as.reduce.y, {&as.reduce.x});
    case TLD_RESAMPLE:
      return each(as.resample.y, {&as.resample.x, &as.resample.row_samples, &as.resample.column_samples});
  }
}

TldAddress Lowering::NewBuffer(LoweredBuffer buffer) {
  Need(buffer.bytes > 0 && buffer.bytes / 4 <= TLD_MAX_ELEMENTS);
  buffers.push_back(std::move(buffer));
  return TldAddress{buffers.size()} << kOffsetBits;
}

TldAddress Lowering::Temporary(int64_t count) { return NewBuffer({int64_t{Narrow(count)} * 4}); }

TldAddress Lowering::Keep(Constant constant, int64_t bytes) { return NewBuffer({bytes, std::move(constant)}); }

TldAddress Lowering::Keep(const Tensor& table) {
  return Keep({table, {}, [table] { return table; }}, table.bytes());
}

TldAddress Lowering::Read(PlanValue* value) {
  if (const auto found = addresses_.find(value); found != addresses_.end()) return found->second;
  Need(value->dtype == DType::kF32);
  if (value->constant) return addresses_[value] = Keep(*value);
  arrivals.push_back(value);
  return Write(value);
}

TldAddress Lowering::Write(const PlanValue* value) {
  TldAddress& address = addresses_[value];
  if (address == 0) address = Temporary(value->count());
  return address;
}

LoweredOp& Lowering::Emit(const TldOp& op) {
  return ops.emplace_back(LoweredOp{op, std::string(node_->op().name()), node_->source, node_->outputs[0]});
}

void Lowering::EmitMap(TldCombiner combiner, TldAddress a, TldAddress b, TldAddress y, const std::vector<MapAxis>& axes,
                       const TldActivation& activation) {
  std::vector<MapAxis> merged;
  for (const MapAxis& axis : axes) {
    if (axis.count == 1) continue;
    const auto continues = [&](const MapAxis& outer) {
      return outer.a == axis.a * axis.count && outer.b == axis.b * axis.count && outer.y == axis.y * axis.count;
    };
    if (!merged.empty() && continues(merged.back())) {
      merged.back() = {merged.back().count * axis.count, axis.a, axis.b, axis.y};
    } else {
      merged.push_back(axis);
    }
  }
  if (merged.empty()) merged.push_back({1, 0, 0, 0});
  Need(merged.size() <= TLD_MAX_RANK);
  TldMap map{{a}, {b}, {y}, activation, combiner};
  for (const MapAxis& axis : merged) {
    map.dims[map.rank] = Narrow(axis.count);
    map.a.steps[map.rank] = Narrow(axis.a);
    map.b.steps[map.rank] = Narrow(axis.b);
    map.y.steps[map.rank++] = Narrow(axis.y);
  }
  Emit({.kind = TLD_MAP, .as = {.map = map}});
}

void Lowering::EmitUnary(TldAddress x, TldAddress y, int64_t count, const TldActivation& activation) {
  EmitMap(TLD_FIRST, x, 0, y, {{count, 1, 0, 1}}, activation);
}

const LoweredOp* Lowering::FusibleWriter(const PlanValue* value) const {
  const auto found = writers_.find(value);
  return found != writers_.end() && value->uses == 1 ? &ops[found->second] : nullptr;
}

void Lowering::Fuse(const PlanValue* value, TldOp fused, std::string_view part) {
  const TldAddress y = Write(node_->outputs[0]);
  ForEachAddress(fused, [&](TldAddress& address, bool written) { address = written ? y : address; });
  const LoweredOp& writer = ops[writers_.at(value)];
  LoweredOp moved{fused, fmt::format("{} + {}", writer.name, part), writer.source, node_->outputs[0],
                  writer.operations};
  ops.push_back(std::move(moved));
  OfferFusion();
}

const PlanNode* Lowering::ProducerOf(const PlanValue* value) const {
  const auto found = producers_.find(value);
  return found != producers_.end() ? found->second : nullptr;
}

float Lowering::LowerBound(const PlanValue* value) const {
  const auto found = writers_.find(value);
  if (found == writers_.end()) return Clamp().low;
  TldOp op = ops[found->second].op;
  return ActivationIn(op)->low;
}

}  // namespace tl::device
