#include "ops/detection.h"

#include <cmath>
#include <cstring>
#include <limits>
#include <numeric>

#include "base/checked.h"
#include "ops/boxes.h"

namespace tl {
namespace {

// The largest number, or the lowest finite one if all are NaN. Compilers vectorise the loops of fixed length.
template <class T>
T Largest(const T* values, int64_t count) {
  constexpr int kBlock = 16;
  const auto larger = [](T largest, T x) { return x > largest ? x : largest; };
  const T lowest = std::numeric_limits<T>::lowest();
  if (count < kBlock) return std::accumulate(values, values + count, lowest, larger);
  std::array<T, kBlock> lanes;
  lanes.fill(lowest);
  for (int64_t i = 0; i < count; i += kBlock) {
    std::array<T, kBlock> block;  // A copy cannot overlap the lanes.
    std::memcpy(block.data(), values + std::min(i, count - kBlock), sizeof block);
    for (int lane = 0; lane < kBlock; ++lane) lanes[lane] = larger(lanes[lane], block[lane]);
  }
  return std::accumulate(lanes.begin(), lanes.end(), lowest, larger);
}

// The real numbers in a float32 or 8-bit tensor, as rows of its last dimension.
class BoxRows {
 public:
  explicit BoxRows(const Tensor& tensor)
      : tensor_(tensor),
        columns_(tensor.shape.back()),
        scale_(Is8Bit(tensor.dtype) ? tensor.scale() : 1),
        zero_point_(Is8Bit(tensor.dtype) ? tensor.zero_point() : 0) {}

  float At(int64_t row, int64_t column) const {
    return Read(row, column, [](const auto* stored) { return *stored; });
  }
  float LargestFrom(int64_t row, int64_t column) const {
    return Read(row, column, [&](const auto* stored) { return Largest(stored, columns_ - column); });
  }

 private:
  template <class Pick>
  float Read(int64_t row, int64_t column, const Pick& pick) const {
    const int64_t index = row * columns_ + column;
    if (tensor_.dtype == DType::kF32) return pick(tensor_.as<float>() + index);
    const int stored =
        tensor_.dtype == DType::kU8 ? pick(tensor_.as<uint8_t>() + index) : pick(tensor_.as<int8_t>() + index);
    return static_cast<float>(stored - zero_point_) * scale_;
  }

  const Tensor& tensor_;
  int64_t columns_;
  float scale_;
  int32_t zero_point_;
};

struct Detection {
  Box box;
  float score;
  int32_t anchor;
  int32_t label;
};

// One run of DetectBoxes. It decodes only the boxes that it has to look at.
class Detector {
 public:
  Detector(const DetectBoxes& op, const RunContext& context)
      : op_(op),
        context_(context),
        offsets_(context.input(0)),
        scores_(context.input(1)),
        anchors_(context.input(2)),
        anchor_count_(static_cast<int32_t>(context.input(1).shape[1])),
        first_class_(context.input(1).shape[2] - op.classes) {}

  // These return the number of detections.
  int64_t DetectByBestClass() const {
    const std::vector<Detection> detections = Choose(
        [&](int32_t anchor) { return scores_.LargestFrom(anchor, first_class_); }, op_.min_score, op_.max_detections);
    int64_t slot = 0;
    for (Detection detection : detections) {
      Ranking labels = Rank([&](int32_t label) { return scores_.At(detection.anchor, first_class_ + label); },
                            op_.classes, -std::numeric_limits<float>::infinity());
      for (int64_t i = 0; i < op_.classes_per_detection && !labels.empty(); ++i) {
        const Candidate label = labels.Take();
        detection.label = label.index;
        detection.score = label.score;
        Write(slot + i, detection);
      }
      slot += op_.classes_per_detection;
    }
    return std::ssize(detections);
  }

  int64_t DetectInEachClass() const {
    std::vector<Detection> best;
    float min_score = op_.min_score;
    for (int32_t label = 0; label < op_.classes; ++label) {
      const auto score = [&](int32_t anchor) { return scores_.At(anchor, first_class_ + label); };
      for (Detection detection : Choose(score, min_score, std::min(op_.detections_per_class, op_.max_detections))) {
        detection.label = label;
        best.insert(std::ranges::upper_bound(best, detection.score, std::greater(), &Detection::score), detection);
        if (std::ssize(best) > op_.max_detections) best.pop_back();
        if (std::ssize(best) == op_.max_detections) min_score = best.back().score;
      }
    }
    for (int64_t slot = 0; slot < std::ssize(best); ++slot) Write(slot, best[slot]);
    return std::ssize(best);
  }

 private:
  static Ranking Rank(FunctionRef<float(int32_t)> score_of, int64_t count, float min_score) {
    std::vector<Candidate> candidates;
    for (int32_t index = 0; index < count; ++index) {
      if (const float score = score_of(index); score >= min_score) candidates.push_back({score, index});
    }
    return Ranking(std::move(candidates));
  }

  std::vector<Detection> Choose(FunctionRef<float(int32_t)> score_of, float min_score, int64_t most) const {
    std::vector<Detection> chosen;
    for (Ranking ranking = Rank(score_of, anchor_count_, min_score); std::ssize(chosen) < most && !ranking.empty();) {
      context_.environment().CheckCancelled();
      const Candidate next = ranking.Take();
      const Box box = Decode(next.index);
      const auto suppresses = [&](const Detection& other) { return Overlap(other.box, box) > op_.max_overlap; };
      if (std::ranges::none_of(chosen, suppresses)) chosen.push_back({box, next.score, next.index, 0});
    }
    return chosen;
  }

  Box Decode(int32_t anchor) const {
    const auto offset = [&](int i) { return double{offsets_.At(anchor, i)} / op_.divisors[i]; };
    const auto extent = [&](int axis) {
      const double size = anchors_.At(anchor, axis + 2);
      const auto centre = static_cast<float>(offset(axis) * size + anchors_.At(anchor, axis));
      const auto half = static_cast<float>(0.5 * std::exp(offset(axis + 2)) * size);
      return std::pair(centre - half, centre + half);
    };
    const auto [top, bottom] = extent(0);
    const auto [left, right] = extent(1);
    Require(!(top > bottom || left > right), "anchor {} has a negative size", anchor);
    return {top, left, bottom, right};
  }

  void Write(int64_t slot, const Detection& detection) const {
    CopyBytes(context_.output(0).as<float>() + 4 * slot, &detection.box, sizeof(Box));
    context_.output(1).as<float>()[slot] = static_cast<float>(detection.label);
    context_.output(2).as<float>()[slot] = detection.score;
  }

  const DetectBoxes& op_;
  const RunContext& context_;
  BoxRows offsets_;
  BoxRows scores_;
  BoxRows anchors_;
  int32_t anchor_count_;
  int64_t first_class_;
};

}  // namespace

void DetectBoxes::Infer(InferContext& context) const {
  context.ExpectInputs(3);
  for (int i = 0; i < 3; ++i) {
    if (!Is8Bit(context.input(i).dtype)) {
      context.ExpectType(i, DType::kF32);
    } else {
      context.input(i).scale();  // Checks that there is one.
    }
  }
  const Shape& offsets = context.input(0, 3).shape;
  const Shape& scores = context.input(1, 3).shape;
  const Shape& anchors = context.input(2, 2).shape;
  const auto count = CheckedCast<int32_t>(offsets[1]);
  Require(offsets[0] == 1 && offsets[2] >= 4, "the boxes have shape {}, expected [1, N, 4 or more]", offsets);
  Require(CheckedCast<int32_t>(classes) >= 1, "it has {} classes", classes);
  Require(scores == Shape{1, count, classes} || scores == Shape{1, count, classes + 1},
          "the scores have shape {}, expected [1, {}, {} or {}]", scores, count, classes, classes + 1);
  Require(anchors[0] >= count && anchors[1] == 4, "the anchors have shape {}, expected [{}, 4]", anchors, count);
  Require(max_detections >= 0, "it is to find {} detections", max_detections);
  Require(classes_per_detection >= 1, "it is to list {} classes for a detection", classes_per_detection);
  Require(!per_class || detections_per_class >= 1, "it is to find {} detections in a class", detections_per_class);
  Require(max_overlap > 0 && max_overlap <= 1, "the overlap threshold is {}, expected above 0 and at most 1",
          max_overlap);
  Require(std::ranges::count(divisors, 0.0F) == 0, "a scale of the boxes is 0");
  const int64_t slots = CheckedMul(max_detections, classes_per_detection);
  context.SetOutput(0, DType::kF32, {1, slots, 4});
  context.SetOutput(1, DType::kF32, {1, slots});
  context.SetOutput(2, DType::kF32, {1, slots});
  context.SetOutput(3, DType::kF32, {1});
}

void DetectBoxes::Run(RunContext& context) const {
  ClearOutputs(context);
  const Detector detector(*this, context);
  const int64_t count = per_class ? detector.DetectInEachClass() : detector.DetectByBestClass();
  *context.output(3).as<float>() = static_cast<float>(count);
}

}  // namespace tl
