// Layers whose top has the shape of their bottom: activations, arithmetic and normalisation.
#include <cmath>

#include "import/caffe/layer.h"
#include "ops/reduce.h"
#include "ops/reshape.h"
#include "ops/softmax.h"

namespace tl::caffe {
namespace {

using U = Unary::Kind;
using B = Binary::Kind;

ValueId First(const Lowering& l) { return l.bottoms[0].id; }

template <U kKind>
void LowerUnary(Lowering& l) {
  l.AddTopLikeBottom(l.builder.Apply(kKind, First(l)));
}

void AddClamped(Lowering& l, const Clamp& clamp) {
  l.AddTopLikeBottom(l.builder.Compute(Unary{U::kClamp, clamp}, {First(l)}));
}

ValueId Leaky(Lowering& l, ValueId x, float slope) {
  return slope == 1 ? x : l.builder.Compute(Unary{.kind = U::kLeakyRelu, .alpha = slope}, {x});
}

void LowerRelu(Lowering& l) {
  const float slope = l.settings.Real("negative_slope");
  slope == 0 ? AddClamped(l, {.low = 0}) : l.AddTopLikeBottom(Leaky(l, First(l), slope));
}

void LowerRelu6(Lowering& l) { AddClamped(l, {0, 6}); }

void ShapeClip(Shaping& s) {
  Require(s.settings.Has("min") && s.settings.Has("max") && s.settings.Real("min") <= s.settings.Real("max"),
          "it needs a min, and a max that is not below it");
  SameShape(s);
}

void LowerClip(Lowering& l) { AddClamped(l, {l.settings.Real("min"), l.settings.Real("max")}); }

void LowerElu(Lowering& l) {
  l.AddTopLikeBottom(Leaky(l, l.builder.Apply(U::kElu, First(l)), l.settings.Real("alpha", 1)));
}

void LowerSwish(Lowering& l) {
  ArrangingBuilder& b = l.builder;
  l.AddTopLikeBottom(b.Mul(First(l), b.Apply(U::kSigmoid, b.Affine(First(l), l.settings.Real("beta", 1), 0))));
}

void LowerThreshold(Lowering& l) {
  ArrangingBuilder& b = l.builder;
  const ValueId above = b.Apply(Compare::Kind::kGreater, First(l), b.Real(l.settings.Real("threshold")));
  l.AddTopLikeBottom(b.CastTo(DType::kF32, above));
}

ValueId ScaledAndShifted(Lowering& l) {
  return l.builder.Affine(First(l), l.settings.Real("scale", 1), l.settings.Real("shift"));
}

float LogOfBase(const Fields& settings) {
  const float base = settings.Real("base", -1);
  Require(base == -1 || base > 0, "its base is {}, expected -1 (for e) or above 0", base);
  return base == -1 ? 1 : std::log(base);
}

void ShapeWithBase(Shaping& s) {
  LogOfBase(s.settings);
  SameShape(s);
}

void LowerPower(Lowering& l) { l.AddTopLikeBottom(l.builder.Power(ScaledAndShifted(l), l.settings.Real("power", 1))); }

void LowerExp(Lowering& l) {
  l.AddTopLikeBottom(l.builder.Apply(U::kExp, l.builder.Affine(ScaledAndShifted(l), LogOfBase(l.settings), 0)));
}

void LowerLog(Lowering& l) {
  l.AddTopLikeBottom(l.builder.Affine(l.builder.Apply(U::kLog, ScaledAndShifted(l)), 1 / LogOfBase(l.settings), 0));
}

void ShapeEltwise(Shaping& s) {
  const size_t coefficients = s.settings.Reals("coeff").size();
  Require(coefficients == 0 || coefficients == s.bottoms.size(), "it has {} bottoms and {} coeff", s.bottoms.size(),
          coefficients);
  Require(coefficients == 0 || s.settings.Text("operation") != "PROD", "a product takes no coeff");
  for (const Shape& other : s.bottoms) {
    Require(s.exact ? other == s.bottoms[0] : other.rank() == s.bottoms[0].rank(),
            "its bottoms have the shapes {} and {}", s.bottoms[0], other);
  }
  SameShape(s);
}

void LowerEltwise(Lowering& l) {
  const std::string_view operation = l.settings.Text("operation", "SUM");
  const B kind = operation == "SUM" ? B::kAdd : operation == "PROD" ? B::kMul : B::kMaximum;
  std::vector<float> factors = kind == B::kAdd ? l.settings.Reals("coeff") : std::vector<float>();
  factors.resize(l.bottoms.size(), 1);
  const Shape order = l.CommonOrder();
  ValueId total = l.builder.Affine(l.Bottom(0, order), factors[0], 0);
  for (int i = 1; i < std::ssize(l.bottoms); ++i) {
    total = factors[i] == -1 ? l.builder.Sub(total, l.Bottom(i, order))
                             : l.builder.Apply(kind, total, l.builder.Affine(l.Bottom(i, order), factors[i], 0));
  }
  l.AddTop(total, order);
}

// `operand` stands for the axes of the first bottom from `axis` on. Gives it in a shape that broadcasts to that bottom.
ValueId Along(Lowering& l, const Arranged& operand, int64_t axis) {
  if (operand.rank() == 0) return operand.id;
  const Shape order = l.bottoms[0].order;
  const int first = order.Axis(axis);
  const auto covers = [first, rank = operand.rank()](int64_t at) { return at >= first && at < first + rank; };
  Shape own_order;
  for (const int64_t at : order) {
    if (covers(at)) own_order.Append(at - first);
  }
  const auto spread = [order, first, covers](const Shape& sizes) {
    Shape shape;
    for (const int64_t at : order) {
      if (covers(at) || shape.rank() > 0) shape.Append(covers(at) ? sizes[static_cast<int>(at) - first] : 1);
    }
    return shape;
  };
  const ValueId arranged = l.builder.Arrange(operand, own_order);
  if (const Tensor* known = l.builder.constant(operand.id); known != nullptr && std::ranges::is_sorted(operand.order)) {
    return l.builder.Compute(tl::Reshape{}, {arranged, l.builder.List(spread(known->shape))});
  }
  return l.Reshaped(arranged, [spread](const Shaping& s) { return spread(s.bottoms[1]); });
}

ValueId Along(Lowering& l, const Tensor& operand, int64_t axis) {
  return Along(l, Arranged{l.builder.Constant(operand), CaffeOrder(operand.rank())}, axis);
}

// Of Scale and Bias: that of the second bottom, or else of the parameter.
Shape OperandShape(const Shaping& s) {
  const Shape& x = s.bottoms[0];
  if (s.bottoms.size() > 1 && s.bottoms[1].rank() == 0) return {};
  const int first = x.Axis(s.settings.Integer("axis", 1));
  const int64_t count = s.bottoms.size() > 1 ? s.bottoms[1].rank() : s.settings.Integer("num_axes", 1);
  Require(count >= -1 && first + count <= x.rank(),
          "its operand has {} axes from axis {}, and its bottom has {} in all", count, first, x.rank());
  const Shape shape = x.Part(first, count == -1 ? x.rank() : first + static_cast<int>(count));
  s.Check(s.bottoms.size() == 1 || s.bottoms[1] == shape,
          "its second bottom has shape {}, which does not match {} from axis {}", s.bottoms.back(), x, first);
  return shape;
}

ValueId Operand(Lowering& l) {
  const int64_t axis = l.settings.Integer("axis", 1);
  return l.bottoms.size() > 1 ? Along(l, l.bottoms[1], axis) : Along(l, l.parameters[0], axis);
}

void ShapeBias(Shaping& s) {
  const Shape shape = OperandShape(s);
  if (s.bottoms.size() == 1) s.AddParameter(shape, "filler");
  SameShape(s);
}

void LowerBias(Lowering& l) { l.AddTopLikeBottom(l.builder.Add(First(l), Operand(l))); }

void ShapeScale(Shaping& s) {
  const Shape shape = OperandShape(s);
  if (s.bottoms.size() == 1) s.AddParameter(shape, "filler", 1);
  if (s.settings.Bool("bias_term")) s.AddParameter(shape, "bias_filler");
  SameShape(s);
}

void LowerScale(Lowering& l) {
  ValueId y = l.builder.Mul(First(l), Operand(l));
  if (l.settings.Bool("bias_term")) y = l.builder.Add(y, Along(l, l.parameters.back(), l.settings.Integer("axis", 1)));
  l.AddTopLikeBottom(y);
}

int64_t Channels(const Shaping& s) {
  Require(s.bottoms[0].rank() >= 2, "its bottom has {} axes, expected at least 2", s.bottoms[0].rank());
  return s.bottoms[0][1];
}

void ShapePrelu(Shaping& s) {
  const int64_t channels = Channels(s);
  s.AddParameter(s.settings.Bool("channel_shared") ? Shape() : Shape{channels}, "filler", 0.25F);
  SameShape(s);
}

void LowerPrelu(Lowering& l) { l.AddTopLikeBottom(l.builder.Apply(B::kPrelu, First(l), Along(l, l.parameters[0], 1))); }

void ShapeAxpy(Shaping& s) {
  const Shape& factors = s.bottoms[0];
  const Shape& x = s.bottoms[1];
  Require(x.rank() == 4 && s.bottoms[2].rank() == 4 && factors.rank() >= 2, "it needs a[N, C] and two images");
  s.Check(s.bottoms[2] == x && factors.Part(0, 2) == x.Part(0, 2) && factors.count() == x.Count(0, 2),
          "its bottoms have the shapes {}, {} and {}", factors, x, s.bottoms[2]);
  s.SetTops(x);
}

void LowerAxpy(Lowering& l) {
  const ValueId factors = l.Reshaped(l.bottoms[0].order[0] == 0 ? First(l) : l.Planar(0), [](const Shaping& s) {
    return Shape{s.tops[0][0], 1, 1, s.tops[0][1]};
  });
  const ValueId scaled = l.builder.Mul(l.Bottom(1, PixelOrder()), factors);
  l.AddTop(l.builder.Add(scaled, l.Bottom(2, PixelOrder())), PixelOrder());
}

// Over the axes of the first bottom that `chosen` picks, keeping them with size 1.
ValueId Reduced(Lowering& l, Reduce::Kind kind, ValueId x, FunctionRef<bool(int)> chosen) {
  Shape places;
  for (int axis = 0; axis < l.bottoms[0].rank(); ++axis) {
    if (chosen(axis)) places.Append(l.bottoms[0].PlaceOf(axis));
  }
  return l.builder.Compute(Reduce{kind, true}, {x, l.builder.List(places)});
}

// The first bottom less its mean, and its variance.
std::pair<ValueId, ValueId> Centred(Lowering& l, FunctionRef<bool(int)> chosen) {
  const ValueId centred = l.builder.Sub(First(l), Reduced(l, Reduce::Kind::kMean, First(l), chosen));
  return {centred, Reduced(l, Reduce::Kind::kMean, l.builder.Power(centred, 2), chosen)};
}

void ShapeBatchNorm(Shaping& s) {
  for (const int64_t size : {Channels(s), Channels(s), int64_t{1}}) s.AddParameter({size});
  SameShape(s);
}

void LowerBatchNorm(Lowering& l) {
  ArrangingBuilder& b = l.builder;
  const auto inverse_deviation = [&](ValueId variance) {
    return b.Power(b.Affine(variance, 1, l.settings.Real("eps", 1e-5F)), -0.5F);
  };
  if (!l.settings.Bool("use_global_stats", l.layer->phase == Phase::kTest)) {
    const auto [centred, variance] = Centred(l, [](int axis) { return axis != 1; });
    return l.AddTopLikeBottom(b.Mul(centred, inverse_deviation(variance)));
  }
  const float count = *l.parameters[2].as<float>();
  const float factor = count == 0 ? 0 : 1 / count;
  const ValueId centred = b.Add(First(l), b.Affine(Along(l, l.parameters[0], 1), -factor, 0));
  l.AddTopLikeBottom(b.Mul(centred, inverse_deviation(b.Affine(Along(l, l.parameters[1], 1), factor, 0))));
}

void LowerMvn(Lowering& l) {
  ArrangingBuilder& b = l.builder;
  const int first = l.settings.Bool("across_channels") ? 1 : 2;
  const auto [centred, variance] = Centred(l, [&](int axis) { return axis >= first; });
  if (!l.settings.Bool("normalize_variance", true)) return l.AddTopLikeBottom(centred);
  l.AddTopLikeBottom(b.Div(centred, b.Affine(b.Power(variance, 0.5F), 1, l.settings.Real("eps", 1e-9F))));
}

void ShapeNormalize(Shaping& s) {
  const int64_t channels = Channels(s);
  s.AddParameter(s.settings.Bool("channel_shared", true) ? Shape() : Shape{channels}, "scale_filler", 1);
  SameShape(s);
}

void LowerNormalize(Lowering& l) {
  ArrangingBuilder& b = l.builder;
  const bool spatial = l.settings.Bool("across_spatial", true);
  const ValueId squares =
      Reduced(l, Reduce::Kind::kSum, b.Power(First(l), 2), [&](int axis) { return spatial ? axis > 0 : axis == 1; });
  const ValueId unit = b.Mul(First(l), b.Power(b.Affine(squares, 1, l.settings.Real("eps", 1e-10F)), -0.5F));
  l.AddTopLikeBottom(b.Mul(unit, Along(l, l.parameters[0], 1)));
}

void ShapeSoftmax(Shaping& s) {
  s.bottoms[0].Axis(s.settings.Integer("axis", 1));
  SameShape(s);
}

void LowerSoftmax(Lowering& l) {
  const Shape& now = l.bottoms[0].order;
  const Shape order = WithAxisLast(now, now.Axis(l.settings.Integer("axis", 1)));
  l.AddTop(l.builder.Compute(Softmax{}, {l.Bottom(0, order)}), order);
}

constexpr LayerType kElementwiseLayers[] = {
    {"AbsVal", "", kOne, kOne, SameShape, LowerUnary<U::kAbs>},
    {"BNLL", "", kOne, kOne, SameShape, LowerUnary<U::kSoftplus>},
    {"Sigmoid", "", kOne, kOne, SameShape, LowerUnary<U::kSigmoid>},
    {"TanH", "", kOne, kOne, SameShape, LowerUnary<U::kTanh>},
    {"ReLU", "relu_param", kOne, kOne, SameShape, LowerRelu},
    {"ReLU6", "", kOne, kOne, SameShape, LowerRelu6},
    {"PReLU", "prelu_param", kOne, kOne, ShapePrelu, LowerPrelu},
    {"Clip", "clip_param", kOne, kOne, ShapeClip, LowerClip},
    {"ELU", "elu_param", kOne, kOne, SameShape, LowerElu},
    {"Swish", "swish_param", kOne, kOne, SameShape, LowerSwish},
    {"Threshold", "threshold_param", kOne, kOne, SameShape, LowerThreshold},
    {"Power", "power_param", kOne, kOne, SameShape, LowerPower},
    {"Exp", "exp_param", kOne, kOne, ShapeWithBase, LowerExp},
    {"Log", "log_param", kOne, kOne, ShapeWithBase, LowerLog},
    {"Eltwise", "eltwise_param", {2, LayerType::kMany}, kOne, ShapeEltwise, LowerEltwise},
    {"Bias", "bias_param", {1, 2}, kOne, ShapeBias, LowerBias},
    {"Scale", "scale_param", {1, 2}, kOne, ShapeScale, LowerScale},
    {"Axpy", "", {3, 3}, kOne, ShapeAxpy, LowerAxpy},
    {"BatchNorm", "batch_norm_param", kOne, kOne, ShapeBatchNorm, LowerBatchNorm},
    {"MVN", "mvn_param", kOne, kOne, SameShape, LowerMvn},
    {"Normalize", "norm_param", kOne, kOne, ShapeNormalize, LowerNormalize},
    {"Softmax", "softmax_param", kOne, kOne, ShapeSoftmax, LowerSoftmax},
};

}  // namespace

std::span<const LayerType> ElementwiseLayers() { return kElementwiseLayers; }

}  // namespace tl::caffe
