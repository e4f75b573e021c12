// Layers that make results of scores: reductions, rankings, losses and detections.
#include <cmath>

#include "base/checked.h"
#include "import/caffe/layer.h"
#include "ops/concat.h"
#include "ops/gather.h"
#include "ops/prior_boxes.h"
#include "ops/reduce.h"
#include "ops/softmax.h"
#include "ops/transpose.h"

namespace tl::caffe {
namespace {

ValueId Summed(ArrangingBuilder& b, ValueId x, const Shape& axes) { return b.Compute(Reduce{}, {x, b.List(axes)}); }

void ShapeReduction(Shaping& s) { s.SetTops(s.bottoms[0].Part(0, s.bottoms[0].Axis(s.settings.Integer("axis")))); }

void LowerReduction(Lowering& l) {
  ArrangingBuilder& b = l.builder;
  const Shape axes = CaffeOrder(l.bottoms[0].rank());
  const int first = axes.Axis(l.settings.Integer("axis"));
  const std::string_view operation = l.settings.Text("operation");
  ValueId x = l.Planar(0);
  if (operation == "ASUM") x = b.Apply(Unary::Kind::kAbs, x);
  if (operation == "SUMSQ") x = b.Power(x, 2);
  const Reduce reduce{operation == "MEAN" ? Reduce::Kind::kMean : Reduce::Kind::kSum};
  const ValueId total = b.Compute(reduce, {x, b.List(axes.Part(first, axes.rank()))});
  l.AddTop(b.Affine(total, l.settings.Real("coeff", 1), 0), CaffeOrder(first));
}

void ShapeArgMax(Shaping& s) {
  const Shape& x = s.bottoms[0];
  const int64_t count = s.Positive("top_k", 1);
  const int axis = x.Axis(s.settings.Integer("axis"));
  Shape top = x;
  top[axis] = count;
  if (!s.settings.Has("axis")) {
    top = {x[0], s.settings.Bool("out_max_val") ? 2 : 1, count};
    while (top.rank() < x.rank()) top.Append(1);
  }
  s.Check(count <= (s.settings.Has("axis") ? x[axis] : x.Count(1, x.rank())), "its top_k is {}, too many for {}", count,
          x);
  s.SetTops(top);
}

// Of equal scores Caffe picks the last and our ops the first, so they are given the scores in reverse.
void LowerArgMax(Lowering& l) {
  ArrangingBuilder& b = l.builder;
  const bool has_axis = l.settings.Has("axis");
  const Shape order = WithAxisLast(l.bottoms[0].order, l.bottoms[0].order.Axis(l.settings.Integer("axis")));
  const auto rows = [](const Shaping& s) { return Shape{s.bottoms[0][0], s.bottoms[0].Count(1, s.bottoms[0].rank())}; };
  const ValueId x = has_axis ? l.Bottom(0, order) : l.Reshaped(l.Planar(0), rows);
  const ValueId reversed = b.Compute(Reverse{}, {x, b.Integers({-1})});
  const auto unreversed = [&](ValueId indices) {
    return b.Sub(b.CastTo(DType::kF32, b.Sub(b.SizeAt(x, -1), b.Integer(1))), b.CastTo(DType::kF32, indices));
  };
  const bool with_values = l.settings.Bool("out_max_val");
  const int64_t count = l.settings.Integer("top_k", 1);
  ValueId y = kNoValue;
  if (count == 1 && !with_values) {
    y = unreversed(b.Compute(ArgReduce{}, {reversed, b.Integer(-1)}, DType::kI32));
    if (has_axis) y = l.Reshaped(y, [order](const Shaping& s) { return Reordered(s.tops[0], order); });
  } else {
    const std::vector<ValueId> best = b.Emit(TopK{}, {reversed, b.Integer(count)}, {DType::kF32, DType::kI32});
    y = with_values ? best[0] : unreversed(best[1]);
    if (with_values && !has_axis) y = b.Compute(Concat{1}, {unreversed(best[1]), y});
  }
  has_axis ? l.AddTop(y, order) : l.AddReshapedTop(y);
}

// The axis of the classes, for which the second bottom must have a label at each place.
int ClassAxis(const Shaping& s) {
  const Shape& x = s.bottoms[0];
  const int axis = x.Axis(s.settings.Integer("axis", 1));
  const int64_t places = x.Count(0, axis) * x.Count(axis + 1, x.rank());
  s.Check(s.bottoms[1].count() == places, "it has labels of shape {} for scores of shape {}, expected {} labels",
          s.bottoms[1], x, places);
  return axis;
}

// Scores as rows, and their labels.
struct Labelled {
  Labelled(Lowering& l, const Fields& ignoring) {
    ArrangingBuilder& b = l.builder;
    const Shape planar = CaffeOrder(l.bottoms[0].rank());
    order = WithAxisLast(planar, planar.Axis(l.settings.Integer("axis", 1)));
    scores = l.Reshaped(l.Bottom(0, order), [](const Shaping& s) {
      return Shape{s.bottoms[1].count(), s.bottoms[0][ClassAxis(s)]};
    });
    labels = b.CastTo(DType::kI64, b.Reshaped(l.Planar(1), {-1}));
    const ValueId ignored = b.Integer(ignoring.Integer("ignore_label", int64_t{1} << 40));
    const ValueId kept = b.Apply(Compare::Kind::kNotEqual, labels, ignored);
    labels = b.Mul(labels, b.CastTo(DType::kI64, kept));
    counted = b.CastTo(DType::kF32, kept);
  }

  ValueId AtLabels(ArrangingBuilder& b, ValueId rows) const {
    return b.Compute(Gather{.axis = 1, .batch_dims = 1}, {rows, labels});
  }

  Shape order;
  ValueId scores;
  ValueId labels;   // 0 where they are ignored.
  ValueId counted;  // 0 there, and 1 elsewhere.
};

ValueId Ratio(ArrangingBuilder& b, ValueId total, ValueId count) {
  return b.Div(total, b.Apply(Binary::Kind::kMaximum, count, b.Real(1)));
}

void ShapeSoftmaxWithLoss(Shaping& s) {
  ClassAxis(s);
  s.SetTops(s.bottoms[0]);
  s.tops[0] = {};
}

void LowerSoftmaxWithLoss(Lowering& l) {
  ArrangingBuilder& b = l.builder;
  const Fields loss = l.layer->fields.Message("loss_param");
  const Labelled data(l, loss);
  const ValueId chances = b.Compute(Softmax{}, {data.scores});
  const ValueId right =
      b.Apply(Binary::Kind::kMaximum, b.Real(std::numeric_limits<float>::min()), data.AtLabels(b, chances));
  const ValueId total = Summed(b, b.Mul(b.Affine(b.Apply(Unary::Kind::kLog, right), -1, 0), data.counted), {0});
  const std::string mode(loss.Text("normalization", loss.Bool("normalize", true) ? "VALID" : "BATCH_SIZE"));
  const auto fixed_count = [mode](const Shaping& s) {
    const int64_t count = mode == "FULL" ? s.bottoms[1].count() : s.bottoms[0].Count(0, ClassAxis(s));
    return Tensor::Of<float>(DType::kF32, {}, {mode == "NONE" ? 1 : static_cast<float>(count)});
  };
  l.AddTop(Ratio(b, total, mode == "VALID" ? Summed(b, data.counted, {0}) : l.FromSizes(DType::kF32, fixed_count)), {});
  if (l.layer->tops.size() == 1) return;
  l.AddTop(l.Reshaped(chances, [order = data.order](const Shaping& s) { return Reordered(s.tops[1], order); }),
           data.order);
}

void ShapeEuclideanLoss(Shaping& s) {
  Require(s.bottoms[0].rank() > 0, "its bottom has no axes");
  s.Check(s.bottoms[0].count() == s.bottoms[1].count(), "its bottoms have the shapes {} and {}", s.bottoms[0],
          s.bottoms[1]);
  s.SetTops({});
}

void LowerEuclideanLoss(Lowering& l) {
  ArrangingBuilder& b = l.builder;
  const ValueId squares = b.Power(b.Sub(b.Reshaped(l.Planar(0), {-1}), b.Reshaped(l.Planar(1), {-1})), 2);
  l.AddTop(b.Div(b.Affine(Summed(b, squares, {0}), 0.5F, 0), b.CastTo(DType::kF32, b.SizeAt(l.Planar(0), 0))), {});
}

void ShapeAccuracy(Shaping& s) {
  const int64_t classes = s.bottoms[0][ClassAxis(s)];
  s.Check(s.Positive("top_k", 1) <= classes, "its top_k is above its {} classes", classes);
  s.SetTops({classes});
  s.tops[0] = {};
}

void LowerAccuracy(Lowering& l) {
  ArrangingBuilder& b = l.builder;
  const Labelled data(l, l.settings);
  const ValueId right = b.Reshaped(data.AtLabels(b, data.scores), {-1, 1});
  const ValueId rank = Summed(b, b.CastTo(DType::kF32, b.Apply(Compare::Kind::kGreaterEqual, data.scores, right)), {1});
  const ValueId limit = b.Real(static_cast<float>(l.settings.Integer("top_k", 1)));
  const ValueId hits = b.Mul(b.CastTo(DType::kF32, b.Apply(Compare::Kind::kLessEqual, rank, limit)), data.counted);
  l.AddTop(Ratio(b, Summed(b, hits, {0}), Summed(b, data.counted, {0})), {});
  if (l.layer->tops.size() == 1) return;
  const auto by_class = [&](ValueId x) {
    return b.Compute(SegmentReduce{}, {x, data.labels, b.SizeAt(data.scores, 1)});
  };
  l.AddTop(Ratio(b, by_class(hits), by_class(data.counted)), {0});
}

// The width and height of each box of a cell, in pixels.
std::vector<std::array<float, 2>> PriorSizes(const Fields& settings) {
  constexpr size_t kMost = 256;
  constexpr float kLargest = 1 << 24;
  const std::vector<float> least = settings.Reals("min_size");
  const std::vector<float> most = settings.Reals("max_size");
  Require(!least.empty() && least.size() <= kMost && (most.empty() || most.size() == least.size()),
          "it needs 1 to {} min_size, and as many max_size or none", kMost);
  std::vector<float> ratios{1};
  for (const float ratio : settings.Reals("aspect_ratio")) {
    Require(ratio > 0 && ratios.size() <= kMost, "its aspect ratios must be above 0, and at most {}", kMost);
    if (std::ranges::any_of(ratios, [&](float other) { return std::abs(ratio - other) < 1e-6F; })) continue;
    ratios.push_back(ratio);
    if (settings.Bool("flip", true)) ratios.push_back(1 / ratio);
  }
  std::vector<std::array<float, 2>> sizes;
  for (size_t i = 0; i < least.size(); ++i) {
    Require(least[i] > 0 && least[i] < kLargest && (most.empty() || most[i] > least[i]),
            "each min_size must be above 0, and below its max_size");
    const float side = std::trunc(least[i]);
    sizes.push_back({side, side});
    if (!most.empty()) sizes.emplace_back().fill(std::sqrt(side * std::trunc(most[i])));
    for (const float ratio : std::span(ratios).subspan(1)) {
      sizes.push_back({side * std::sqrt(ratio), side / std::sqrt(ratio)});
    }
  }
  return sizes;
}

void ShapePriorBox(Shaping& s) {
  const Shape& map = s.bottom(4);
  Require(s.bottoms[1].rank() == 4, "its second bottom has {} axes, expected 4", s.bottoms[1].rank());
  const size_t variances = s.settings.Reals("variance").size();
  Require(variances <= 1 || variances == 4, "it has {} variances, expected 1 or 4", variances);
  Require(s.settings.Has("step_h") == s.settings.Has("step_w") && s.settings.Has("img_h") == s.settings.Has("img_w"),
          "it gives a step or an image size for one axis only");
  s.SetTops({1, 2, CheckedMul(map[2] * map[3], 4 * std::ssize(PriorSizes(s.settings)))});
}

Tensor Priors(const Shaping& s) {
  const Fields& settings = s.settings;
  const Shape& map = s.bottoms[0];
  const auto image_size = [&](std::string_view name, int axis) {
    return static_cast<float>(settings.Integer(name, settings.Integer("img_size", s.bottoms[1][axis])));
  };
  const std::array image{image_size("img_w", 3), image_size("img_h", 2)};
  const std::array step{settings.Real("step_w", settings.Real("step", image[0] / static_cast<float>(map[3]))),
                        settings.Real("step_h", settings.Real("step", image[1] / static_cast<float>(map[2])))};
  const float offset = settings.Real("offset", 0.5F);
  const Clamp clamp = settings.Bool("clip") ? Clamp{0, 1} : Clamp();
  std::vector<float> variances = settings.Reals("variance");
  variances.resize(4, variances.empty() ? 0.1F : float{variances[0]});

  Tensor priors = Tensor::Allocate({DType::kF32, s.tops[0]});
  float* corners = priors.as<float>();
  const std::vector<std::array<float, 2>> sizes = PriorSizes(settings);
  for (int64_t cell = 0; cell < map[2] * map[3]; ++cell) {
    const std::array at{cell % map[3], cell / map[3]};
    for (const std::array<float, 2>& size : sizes) {
      for (int i = 0; i < 4; ++i) {
        const float centre = (static_cast<float>(at[i % 2]) + offset) * step[i % 2];
        corners[i] = clamp((centre + (i < 2 ? -0.5F : 0.5F) * size[i % 2]) / image[i % 2]);
        corners[priors.shape[2] + i] = variances[i];
      }
      corners += 4;
    }
  }
  return priors;
}

void LowerPriorBox(Lowering& l) { l.AddTop(l.FromSizes(DType::kF32, Priors), CaffeOrder(3)); }

DetectInPriors DetectorOf(const Fields& settings) {
  using Coding = DetectInPriors::Coding;
  const Fields nms = settings.Message("nms_param");
  const std::string_view coding = settings.Text("code_type", "CORNER");
  return {.classes = settings.Integer("num_classes"),
          .background = settings.Integer("background_label_id"),
          .shared_boxes = settings.Bool("share_location", true),
          .coding = coding == "CORNER"        ? Coding::kCorners
                    : coding == "CENTER_SIZE" ? Coding::kCentreAndSize
                                              : Coding::kScaledCorners,
          .uses_variances = !settings.Bool("variance_encoded_in_target"),
          .clips = settings.Bool("clip"),
          .min_score = settings.Real("confidence_threshold", std::numeric_limits<float>::lowest()),
          .candidates_per_class = nms.Integer("top_k", -1),
          .max_overlap = nms.Real("nms_threshold", 0.3F),
          .overlap_decay = nms.Real("eta", 1),
          .max_detections = settings.Integer("keep_top_k", -1)};
}

void ShapeDetectionOutput(Shaping& s) {
  s.Positive("num_classes");
  if (s.bottoms.size() > 3 && !s.settings.Bool("visualize")) Unsupported("more than 3 bottoms are not implemented");
  if (s.exact) DetectorOf(s.settings).CountPriors(s.bottoms[0], s.bottoms[1], s.bottoms[2]);
  s.SetTops({1, 1, 1, 7});
  s.tops_follow_data = true;
}

void LowerDetectionOutput(Lowering& l) {
  l.AddTop(l.builder.Compute(DetectorOf(l.settings), {l.Planar(0), l.Planar(1), l.Planar(2)}), CaffeOrder(4));
}

constexpr LayerType::Count kTwo{2, 2};

constexpr LayerType kScoreLayers[] = {
    {"Reduction", "reduction_param", kOne, kOne, ShapeReduction, LowerReduction},
    {"ArgMax", "argmax_param", kOne, kOne, ShapeArgMax, LowerArgMax},
    {"SoftmaxWithLoss", "softmax_param", kTwo, {1, 2}, ShapeSoftmaxWithLoss, LowerSoftmaxWithLoss},
    {"EuclideanLoss", "", kTwo, kOne, ShapeEuclideanLoss, LowerEuclideanLoss},
    {"Accuracy", "accuracy_param", kTwo, {1, 2}, ShapeAccuracy, LowerAccuracy},
    {"PriorBox", "prior_box_param", kTwo, kOne, ShapePriorBox, LowerPriorBox},
    {"DetectionOutput", "detection_output_param", {3, 4}, kOne, ShapeDetectionOutput, LowerDetectionOutput},
};

}  // namespace

std::span<const LayerType> ScoreLayers() { return kScoreLayers; }

}  // namespace tl::caffe
