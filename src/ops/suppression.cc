#include "ops/suppression.h"

#include <cmath>

#include "base/checked.h"
#include "ops/boxes.h"

namespace tl {
namespace {

Box BetweenCorners(const float* corners) {
  const auto [top, bottom] = std::minmax(corners[0], corners[2]);
  const auto [left, right] = std::minmax(corners[1], corners[3]);
  return {top, left, bottom, right};
}

// Boxes and scores, then `counts` int32 scalars, and then float32 ones.
void ExpectOperands(const InferContext& context, int counts) {
  for (int i = 0; i < context.input_count(); ++i) {
    context.ExpectType(i, i >= 2 && i < 2 + counts ? DType::kI32 : DType::kF32);
    Require(i < 2 || context.input(i).count() == 1, "input {} has shape {}, expected a scalar", i,
            context.input(i).shape);
  }
}

int64_t MostBoxes(const Tensor& scalar) {
  const int64_t most = scalar.IntegerAt(0);
  Require(most >= 0, "it is to choose {} boxes", most);
  return most;
}

void CheckOverlapLimit(float limit) {
  Require(limit >= 0 && limit <= 1, "the overlap threshold is {}, expected 0 to 1", limit);
}

Ranking RankAbove(const float* scores, int64_t count, float limit) {
  std::vector<Candidate> candidates;
  for (int32_t i = 0; i < count; ++i) {
    if (scores[i] > limit) candidates.push_back({scores[i], i});
  }
  return Ranking(std::move(candidates));
}

std::vector<Candidate> ChooseBoxes(const NonMaxSuppression& op, const RunContext& context) {
  const float* geometry = context.input(0).as<float>();
  const int64_t total = context.input(1).count();
  const int64_t most = MostBoxes(context.input(2));
  const float overlap_limit = *context.input(3).as<float>();
  const float score_limit = *context.input(4).as<float>();
  const float sigma = op.soft ? *context.input(5).as<float>() : 0;
  Require(sigma >= 0, "sigma is {}, expected 0 or more", sigma);
  const bool inclusive = op.limit == NonMaxSuppression::Limit::kReached;
  if (!inclusive && !op.given_overlaps) CheckOverlapLimit(overlap_limit);

  std::vector<Candidate> chosen;
  std::vector<Box> boxes;
  Ranking ranking = RankAbove(context.input(1).as<float>(), total, score_limit);
  while (std::ssize(chosen) < most && !ranking.empty()) {
    context.environment().CheckCancelled();
    const Candidate next = ranking.Take();
    const Box box = op.given_overlaps ? Box{} : BetweenCorners(geometry + int64_t{4} * next.index);
    const auto count = static_cast<int32_t>(chosen.size());
    float score = next.score;
    for (int32_t other = count - 1; other >= next.compared && score > score_limit; --other) {
      const float overlap =
          op.given_overlaps ? geometry[next.index * total + chosen[other].index] : Overlap(box, boxes[other]);
      if (sigma > 0) score *= std::exp(-0.5F / sigma * overlap * overlap);
      if (inclusive ? overlap >= overlap_limit : overlap > overlap_limit && sigma == 0) score = score_limit;
    }
    if (score == next.score) {
      chosen.push_back(next);
      boxes.push_back(box);
    } else if (score > score_limit) {
      ranking.Add({score, next.index, count});
    }
  }
  return chosen;
}

}  // namespace

void NonMaxSuppression::Infer(InferContext& context) const {
  context.ExpectInputs(soft ? 6 : 5);
  ExpectOperands(context, 1);
  const auto count = CheckedCast<int32_t>(context.input(1, 1).count());
  const Shape expected = {count, given_overlaps ? count : 4};
  Require(context.input(0).shape == expected, "the {} have shape {}, expected {}",
          given_overlaps ? "overlaps" : "boxes", context.input(0).shape, expected);
  for (int i = 0; i < (soft ? 2 : 1); ++i) {
    const DType dtype = i == 0 ? DType::kI32 : DType::kF32;
    if (padded) {
      context.SetOutput(i, dtype, {MostBoxes(context.input_value(2))});
    } else {
      context.SetDynamicOutput(i, dtype);
    }
  }
  context.SetOutput(soft ? 2 : 1, DType::kI32, {});
}

void NonMaxSuppression::Run(RunContext& context) const {
  const std::vector<Candidate> chosen = ChooseBoxes(*this, context);
  for (int i = 0; i < (soft ? 2 : 1) && !padded; ++i) context.AllocateOutput(i, {std::ssize(chosen)});
  ClearOutputs(context);
  for (size_t i = 0; i < chosen.size(); ++i) {
    context.output(0).as<int32_t>()[i] = chosen[i].index;
    if (soft) context.output(1).as<float>()[i] = chosen[i].score;
  }
  *context.output(soft ? 2 : 1).as<int32_t>() = static_cast<int32_t>(chosen.size());
}

void SuppressInClasses::Infer(InferContext& context) const {
  context.ExpectInputs(6);
  ExpectOperands(context, 2);
  const Shape& boxes = context.input(0, 4).shape;
  const Shape& scores = context.input(1, 3).shape;
  Require(boxes == Shape{scores[0], scores[1], 1, 4} || boxes == Shape{scores[0], scores[1], scores[2], 4},
          "the boxes have shape {}, expected [{}, {}, 1 or {}, 4]", boxes, scores[0], scores[1], scores[2]);
  CheckedCast<int32_t>(scores.Count(1, 3));
  int64_t most = MostBoxes(context.input_value(3));
  if (pad_per_class) most = std::min(most, CheckedMul(MostBoxes(context.input_value(2)), scores[2]));
  context.SetOutput(0, DType::kF32, {scores[0], most, 4});
  context.SetOutput(1, DType::kF32, {scores[0], most});
  context.SetOutput(2, DType::kF32, {scores[0], most});
  context.SetOutput(3, DType::kI32, {scores[0]});
}

// All classes share one ranking, so the work ends when the list is full.
void SuppressInClasses::Run(RunContext& context) const {
  const Tensor& boxes = context.input(0);
  const Tensor& scores = context.input(1);
  const int64_t classes = scores.shape[2];
  const int64_t per_image = scores.shape.Count(1, 3);
  const int64_t per_class = MostBoxes(context.input(2));
  const int64_t most = context.output(1).shape[1];
  const float overlap_limit = *context.input(4).as<float>();
  CheckOverlapLimit(overlap_limit);
  ClearOutputs(context);
  for (int64_t image = 0; image < scores.shape[0] && per_image > 0; ++image) {
    Ranking ranking = RankAbove(scores.as<float>() + image * per_image, per_image, *context.input(5).as<float>());
    std::vector<std::vector<Box>> chosen(static_cast<size_t>(classes));
    for (int32_t& count = context.output(3).as<int32_t>()[image]; count < most && !ranking.empty();) {
      context.environment().CheckCancelled();
      const Candidate next = ranking.Take();
      const int64_t label = next.index % classes;
      const int64_t place = image * per_image + next.index;
      const float* corners = boxes.as<float>() + 4 * (boxes.shape[2] == 1 ? place / classes : place);
      const Box box = BetweenCorners(corners);
      const auto suppresses = [&](const Box& other) { return Overlap(box, other) > overlap_limit; };
      if (std::ssize(chosen[label]) == per_class || std::ranges::any_of(chosen[label], suppresses)) continue;
      chosen[label].push_back(box);
      const int64_t slot = image * most + count++;
      for (int i = 0; i < 4; ++i) {
        context.output(0).as<float>()[4 * slot + i] = clip ? std::clamp(corners[i], 0.0F, 1.0F) : corners[i];
      }
      context.output(1).as<float>()[slot] = next.score;
      context.output(2).as<float>()[slot] = static_cast<float>(label);
    }
  }
}

}  // namespace tl
