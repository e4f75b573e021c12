// Unary and binary ops. Where it can, each joins the op that wrote its input.
#include <algorithm>
#include <utility>

#include "device/lowering.h"
#include "ops/elementwise.h"

namespace tl::device {
namespace {

template <class Kind, class Lowered>
struct Match {
  Kind kind;
  Lowered lowered;
  std::string_view name;
};

using U = Unary::Kind;
constexpr Match<U, TldFunction> kFunctions[] = {{U::kClamp, TLD_IDENTITY, "Clamp"},
                                                {U::kLeakyRelu, TLD_LEAKY_RELU, "LeakyRelu"},
                                                {U::kElu, TLD_ELU, "Elu"},
                                                {U::kGelu, TLD_GELU, "Gelu"},
                                                {U::kGeluTanh, TLD_GELU_TANH, "Gelu"},
                                                {U::kHardSwish, TLD_HARD_SWISH, "HardSwish"},
                                                {U::kSigmoid, TLD_SIGMOID, "Sigmoid"},
                                                {U::kSwish, TLD_SWISH, "Swish"},
                                                {U::kTanh, TLD_TANH, "Tanh"},
                                                {U::kAbs, TLD_ABS, "Abs"},
                                                {U::kNeg, TLD_NEG, "Neg"},
                                                {U::kSign, TLD_SIGN, "Sign"},
                                                {U::kSquare, TLD_SQUARE, "Square"},
                                                {U::kSqrt, TLD_SQRT, "Sqrt"},
                                                {U::kRsqrt, TLD_RSQRT, "Rsqrt"},
                                                {U::kExp, TLD_EXP, "Exp"},
                                                {U::kLog, TLD_LOG, "Log"},
                                                {U::kSin, TLD_SIN, "Sin"},
                                                {U::kCos, TLD_COS, "Cos"},
                                                {U::kFloor, TLD_FLOOR, "Floor"},
                                                {U::kCeil, TLD_CEIL, "Ceil"},
                                                {U::kRound, TLD_ROUND, "Round"}};

using B = Binary::Kind;
constexpr Match<B, TldCombiner> kCombiners[] = {{B::kAdd, TLD_ADD, "Add"},
                                                {B::kSub, TLD_SUBTRACT, "Sub"},
                                                {B::kMul, TLD_MULTIPLY, "Mul"},
                                                {B::kDiv, TLD_DIVIDE, "Div"},
                                                {B::kMaximum, TLD_MAXIMUM, "Maximum"},
                                                {B::kMinimum, TLD_MINIMUM, "Minimum"},
                                                {B::kMaximumOrNan, TLD_MAXIMUM, "Maximum"},
                                                {B::kMinimumOrNan, TLD_MINIMUM, "Minimum"},
                                                {B::kPow, TLD_POWER, "Pow"},
                                                {B::kSquaredDifference, TLD_SQUARED_DIFFERENCE, "SquaredDifference"},
                                                {B::kPrelu, TLD_PRELU, "Prelu"}};

template <class Table, class Kind>
auto Find(const Table& table, Kind kind) {
  const auto found = std::ranges::find_if(table, [&](const auto& match) { return match.kind == kind; });
  Need(found != std::end(table));
  return *found;
}

bool IsUnclamped(const TldActivation& activation) { return Clamp{activation.low, activation.high} == Clamp(); }
bool IsNone(const TldActivation& activation) { return activation.function == TLD_IDENTITY && IsUnclamped(activation); }

class Elementwise {
 public:
  Elementwise(const PlanNode& node, Lowering& lowering) : node_(node), lowering_(lowering), y_(node.outputs[0]) {}

  void Lower(const Unary& op) {
    const auto match = Find(kFunctions, op.kind);
    const Clamp clamp = op.kind == U::kClamp ? op.clamp : Clamp();
    const TldActivation activation{match.lowered, op.alpha, clamp.low, clamp.high};
    PlanValue* x = node_.inputs[0];
    if (const LoweredOp* writer = lowering_.FusibleWriter(x)) {
      TldOp fused = writer->op;
      TldActivation& before = *ActivationIn(fused);
      if (IsNone(before) || (IsUnclamped(before) && match.lowered == TLD_IDENTITY)) {
        before = IsNone(before) ? activation : TldActivation{before.function, before.alpha, clamp.low, clamp.high};
        return lowering_.Fuse(x, fused, match.name);
      }
    }
    const TldAddress from = lowering_.Read(x);
    lowering_.EmitUnary(from, lowering_.Write(y_), y_->count(), activation);
    Finish(match.name);
  }

  void Lower(const Binary& op) {
    const auto match = Find(kCombiners, op.kind);
    PlanValue* a = node_.inputs[0];
    PlanValue* b = node_.inputs[1];
    const TldAddress first = lowering_.Read(a);
    const TldAddress second = lowering_.Read(b);
    if (JoinEpilogue(op, a, b, match.name) || (op.kind == B::kAdd && JoinEpilogue(op, b, a, match.name))) return;
    lowering_.EmitMap(match.lowered, first, second, lowering_.Write(y_), BroadcastAxes(a->shape, b->shape, y_->shape),
                      ActivationOf(op.clamp));
    Finish(match.name);
  }

 private:
  // Makes `operand` the residual, bias or slope of the layer that wrote `x`.
  bool JoinEpilogue(const Binary& op, const PlanValue* x, PlanValue* operand, std::string_view name) {
    const LoweredOp* writer = lowering_.FusibleWriter(x);
    if (writer == nullptr || x->count() != y_->count()) return false;
    TldOp fused = writer->op;
    TldEpilogue* epilogue = EpilogueIn(fused);
    if (epilogue == nullptr || !IsNone(epilogue->activation) || epilogue->slope != 0) return false;
    const int64_t channels =
        fused.kind == TLD_CONV ? int64_t{fused.as.conv.groups} * fused.as.conv.outputs : fused.as.filter.channels;
    const bool per_channel = operand->constant && operand->count() == channels && operand->shape.back() == channels &&
                             x->shape.back() == channels;
    TldAddress* place = nullptr;
    if (op.kind == B::kPrelu && per_channel) place = &epilogue->slope;
    if (op.kind == B::kAdd && per_channel) place = &epilogue->bias;
    if (op.kind == B::kAdd && operand->count() == y_->count()) place = &epilogue->residual;
    if (place == nullptr || *place != 0) return false;
    *place = lowering_.Read(operand);
    epilogue->activation = ActivationOf(op.clamp);
    lowering_.Fuse(x, fused, name);
    return true;
  }

  void Finish(std::string_view name) {
    lowering_.ops.back().name = name;
    lowering_.OfferFusion();
  }

  const PlanNode& node_;
  Lowering& lowering_;
  const PlanValue* y_;
};

}  // namespace

std::vector<MapAxis> BroadcastAxes(const Shape& a, const Shape& b, const Shape& y) {
  std::vector<MapAxis> axes;
  for (int axis = 0; axis < y.rank(); ++axis) {
    const auto step = [&](const Shape& shape) {
      const int own = axis - (y.rank() - shape.rank());
      return own < 0 || shape[own] == 1 ? 0 : shape.Count(own + 1, shape.rank());
    };
    axes.push_back({y[axis], step(a), step(b), step(y)});
  }
  return axes;
}

bool LowerElementwise(const PlanNode& node, Lowering& lowering) {
  return LowerAs<Unary, Binary>(node, Elementwise(node, lowering));
}

}  // namespace tl::device
