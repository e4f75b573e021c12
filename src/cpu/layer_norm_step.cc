#include "cpu/layer_norm_step.h"

#include <algorithm>
#include <unordered_map>

#include "cpu/reduce_kernels.h"
#include "ops/elementwise.h"

namespace tl::cpu {
namespace {

using U = Unary::Kind;
using B = Binary::Kind;

constexpr size_t kMostNodesApart = 64;

// What a value is, in terms of the rows of the input x.
enum class Form {
  kOther,
  kInput,
  kMean,
  kMinusMean,
  kCentered,  // x - mean
  kZero,      // The mean of that, which some files subtract for accuracy, or its square.
  kSquares,   // (x - mean)^2
  kVariance,  // With epsilon added.
  kDeviation,
  kFactor,      // scale / deviation
  kScaled,      // x * factor
  kShift,       // mean * factor
  kMinusShift,  // offset - mean * factor
  kResult,      // (x - mean) * factor + offset
};

struct Term {
  Form form = Form::kOther;
  float epsilon = 0;
  const PlanValue* scale = nullptr;
  const PlanValue* offset = nullptr;

  Term As(Form other) const { return {other, epsilon, scale, offset}; }
};

// Follows the values that are computed from x.
class Tracer {
 public:
  explicit Tracer(const PlanValue& x) : x_(x) { terms_[&x] = {Form::kInput}; }

  Term Of(const PlanValue* value) const {
    const auto found = terms_.find(value);
    return found != terms_.end() ? found->second : Term();
  }

  Form Add(const PlanNode& node) {
    if (node.inputs.empty() || node.outputs.size() != 1 || node.outputs[0]->rank() != x_.rank()) return Form::kOther;
    Term term;
    if (const auto* reduce = node.op().As<Reduce>()) {
      if (reduce->kind == Reduce::Kind::kMean && IsColumn(*node.outputs[0])) term = Mean(Of(node.inputs[0]).form);
    } else if (const auto* unary = node.op().As<Unary>()) {
      term = Apply(*unary, Of(node.inputs[0]));
    } else if (const auto* binary = node.op().As<Binary>()) {
      term = Combine(binary->kind, node.inputs[0], node.inputs[1]);
      const bool commutes = binary->kind == B::kAdd || binary->kind == B::kMul || binary->kind == B::kSquaredDifference;
      if (term.form == Form::kOther && commutes) term = Combine(binary->kind, node.inputs[1], node.inputs[0]);
      term = Bounded(term, binary->clamp);
    }
    return (terms_[node.outputs[0]] = term).form;
  }

 private:
  bool IsColumn(const PlanValue& y) const { return y.shape.back() == 1 && y.count() * x_.shape.back() == x_.count(); }
  bool IsRow(const PlanValue* c) const {
    return c->constant && c->count() == x_.shape.back() && c->shape.back() == c->count();
  }

  static Term Mean(Form of) {
    if (of == Form::kInput) return {Form::kMean};
    return {of == Form::kCentered ? Form::kZero : of == Form::kSquares ? Form::kVariance : Form::kOther};
  }

  static Term Bounded(const Term& a, const Clamp& clamp) {
    return clamp == Clamp() || (a.form == Form::kVariance && clamp == Clamp{.low = 0}) ? a : Term();
  }

  static Term Apply(const Unary& op, const Term& a) {
    using enum Form;
    if (op.kind == U::kClamp && a.form == kVariance) return Bounded(a, op.clamp);
    if (op.kind == U::kNeg && a.form == kMean) return {kMinusMean};
    if (op.kind == U::kSquare && a.form == kCentered) return {kSquares};
    if (op.kind == U::kSquare && a.form == kZero) return a;
    if (op.kind == U::kSqrt && a.form == kVariance) return a.As(kDeviation);
    if (op.kind == U::kRsqrt && a.form == kVariance) return a.As(kFactor);
    return {};
  }

  Term Combine(B kind, const PlanValue* left, const PlanValue* right) const {
    using enum Form;
    const Term a = Of(left);
    const Term b = Of(right);
    const auto is = [&](B op, Form first, Form second) { return kind == op && a.form == first && b.form == second; };
    if (is(B::kSub, kInput, kMean)) return {kCentered};
    if (is(B::kSquaredDifference, kInput, kMean) || is(B::kMul, kCentered, kCentered)) return {kSquares};
    if (is(B::kSub, kVariance, kZero)) return a;
    if (is(B::kAdd, kVariance, kOther) && right->constant && right->count() == 1 && *right->as<float>() >= 0) {
      return {kVariance, a.epsilon + *right->as<float>()};
    }
    if (is(B::kMul, kCentered, kFactor) || is(B::kDiv, kCentered, kDeviation)) return b.As(kResult);
    if (is(B::kMul, kInput, kFactor)) return b.As(kScaled);
    if (is(B::kMul, kMean, kFactor)) return b.As(kShift);
    if (is(B::kMul, kMinusMean, kFactor)) return b.As(kMinusShift);
    if (is(B::kAdd, kScaled, kMinusShift) && a.epsilon == b.epsilon && a.scale == b.scale) return b.As(kResult);
    if (is(B::kSub, kOther, kShift) && IsRow(left)) return {kMinusShift, b.epsilon, b.scale, left};
    if (!IsRow(right) || a.offset != nullptr) return {};
    if (kind == B::kMul && (a.form == kFactor || a.form == kResult) && a.scale == nullptr)
      return {a.form, a.epsilon, right};
    if (kind == B::kAdd && (a.form == kMinusShift || a.form == kResult)) return {a.form, a.epsilon, a.scale, right};
    return {};
  }

  const PlanValue& x_;
  std::unordered_map<const PlanValue*, Term> terms_;
};

// Of `nodes`, those that the last needs; or none, if anything else reads what they pass on.
std::vector<const PlanNode*> PrivateAncestors(const std::vector<const PlanNode*>& nodes) {
  std::vector<const PlanNode*> needed;
  std::unordered_map<const PlanValue*, int> reads;
  for (auto next = nodes.rbegin(); next != nodes.rend(); ++next) {
    const PlanValue* y = (*next)->outputs[0];
    if (!needed.empty() && reads[y] == 0) continue;
    if (!needed.empty() && reads[y] != y->uses) return {};
    needed.insert(needed.begin(), *next);
    for (const PlanValue* input : (*next)->inputs) ++reads[input];
  }
  return needed;
}

std::vector<float> RowOr(const PlanValue* row, int64_t width, float fallback) {
  if (row == nullptr) return std::vector<float>(static_cast<size_t>(width), fallback);
  return {row->as<float>(), row->as<float>() + width};
}

}  // namespace

std::optional<LayerNormStep> LayerNormStep::Find(std::span<const PlanNode> nodes, const Context& context) {
  if (nodes[0].op().As<Reduce>() == nullptr) return std::nullopt;
  PlanValue* x = nodes[0].inputs[0];
  const int64_t width = x->shape.back();
  Tracer tracer(*x);
  if (x->dtype != DType::kF32 || x->count() == 0 || width == 1 || tracer.Add(nodes[0]) != Form::kMean)
    return std::nullopt;
  std::vector<const PlanNode*> traced = {nodes.data()};
  for (const PlanNode& node : nodes.subspan(1, std::min(nodes.size() - 1, kMostNodesApart))) {
    if (tracer.Add(node) != Form::kOther) traced.push_back(&node);
  }
  while (!traced.empty() && tracer.Of(traced.back()->outputs[0]).form != Form::kResult) traced.pop_back();
  traced = PrivateAncestors(traced);
  if (traced.empty() || traced[0] != nodes.data()) return std::nullopt;

  PlanValue* y = traced.back()->outputs[0];
  const Term term = tracer.Of(y);
  Step step{.name = "LayerNorm", .source = nodes[0].source, .inputs = {x}, .outputs = {y}};
  step.run = [=, scale = RowOr(term.scale, width, 1), offset = RowOr(term.offset, width, 0),
              kernel = SelectRowKernels(context.isa).layer_norm](const StepContext& run) {
    run.pool.ForRanges(x->count() / width, width * 16, [&](int64_t begin, int64_t end, int) {
      kernel({x->as<float>() + begin * width, end - begin, width, width}, term.epsilon, scale.data(), offset.data(),
             y->as<float>() + begin * width);
    });
  };
  return LayerNormStep{std::move(traced), std::move(step)};
}

}  // namespace tl::cpu
