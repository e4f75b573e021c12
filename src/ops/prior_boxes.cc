#include "ops/prior_boxes.h"

#include <cmath>

#include "base/checked.h"
#include "ops/boxes.h"

namespace tl {
namespace {

// A row of the output.
struct Found {
  float image;
  float label;
  float score;
  std::array<float, 4> corners;
};

// The boxes chosen so far, in arrays whose loop compilers vectorise.
class Chosen {
 public:
  void Clear() { blocks_.clear(), count_ = 0; }

  void Add(const Box& box) {
    if (count_ % kLanes == 0) blocks_.emplace_back();
    Block& block = blocks_.back();
    const size_t lane = count_++ % kLanes;
    block.top[lane] = box.top;
    block.left[lane] = box.left;
    block.bottom[lane] = box.bottom;
    block.right[lane] = box.right;
  }

  bool Suppresses(const Box& box, float max_overlap) const {
    return std::ranges::any_of(blocks_, [&](const Block& block) {
      int overlapping = 0;
      for (size_t i = 0; i < kLanes; ++i) {
        const Box other{block.top[i], block.left[i], block.bottom[i], block.right[i]};
        const float height =
            (box.bottom < other.bottom ? box.bottom : other.bottom) - (box.top > other.top ? box.top : other.top);
        const float width =
            (box.right < other.right ? box.right : other.right) - (box.left > other.left ? box.left : other.left);
        const float shared = height * width;
        overlapping |= (height > 0) & (width > 0) & (shared > max_overlap * (box.area() + other.area() - shared));
      }
      return overlapping != 0;
    });
  }

 private:
  static constexpr size_t kLanes = 16;
  struct Block {
    std::array<float, kLanes> top, left, bottom, right;
  };

  std::vector<Block> blocks_;
  size_t count_ = 0;
};

// One run. It decodes only the boxes that it has to look at.
class PriorDetector {
 public:
  PriorDetector(const DetectInPriors& op, const RunContext& context)
      : op_(op), context_(context), priors_(context.input(2).shape[2] / 4) {}

  std::vector<Found> Detect(int64_t image) {
    std::vector<std::vector<Candidate>> candidates(static_cast<size_t>(op_.classes));
    const float* scores = context_.input(1).as<float>() + image * priors_ * op_.classes;
    for (int32_t prior = 0; prior < priors_; ++prior, scores += op_.classes) {
      for (int64_t label = 0; label < op_.classes; ++label) {
        if (scores[label] > op_.min_score && label != op_.background)
          candidates[label].push_back({scores[label], prior});
      }
    }
    std::vector<Found> found;
    for (int64_t label = 0; label < op_.classes; ++label) Choose(image, label, std::move(candidates[label]), found);
    if (op_.max_detections >= 0 && std::ssize(found) > op_.max_detections) {
      std::ranges::stable_sort(found, std::greater(), &Found::score);
      found.resize(static_cast<size_t>(op_.max_detections));
      std::ranges::stable_sort(found, std::less(), &Found::label);
    }
    return found;
  }

 private:
  void Choose(int64_t image, int64_t label, std::vector<Candidate> candidates, std::vector<Found>& found) {
    chosen_.Clear();
    float max_overlap = op_.max_overlap;
    int64_t room = op_.max_detections;  // More of one class could never be listed.
    Ranking ranking(std::move(candidates));
    for (int64_t taken = 0; taken != op_.candidates_per_class && room != 0 && !ranking.empty(); ++taken) {
      context_.environment().CheckCancelled();
      const Candidate next = ranking.Take();
      std::array<float, 4> corners = Decode(image, label, next.index);
      for (float& corner : corners) corner = op_.clips ? std::clamp(corner, 0.0F, 1.0F) : corner;
      const Box box{corners[1], corners[0], corners[3], corners[2]};
      if (chosen_.Suppresses(box, max_overlap)) continue;
      chosen_.Add(box);
      found.push_back({static_cast<float>(image), static_cast<float>(label), next.score, corners});
      --room;
      if (op_.overlap_decay < 1 && max_overlap > 0.5F) max_overlap *= op_.overlap_decay;
    }
  }

  std::array<float, 4> Decode(int64_t image, int64_t label, int64_t index) const {
    const int64_t row = image * priors_ + index;
    const float* offsets = context_.input(0).as<float>() + 4 * (op_.shared_boxes ? row : row * op_.classes + label);
    const float* prior = context_.input(2).as<float>() + 4 * index;
    const auto offset = [&](int i) { return op_.uses_variances ? prior[4 * priors_ + i] * offsets[i] : offsets[i]; };
    std::array<float, 4> corners{};
    for (const int i : {0, 1}) {
      const float size = prior[i + 2] - prior[i];
      if (op_.coding == DetectInPriors::Coding::kCentreAndSize) {
        const float centre = offset(i) * size + (prior[i] + prior[i + 2]) / 2;
        const float half = std::exp(offset(i + 2)) * size / 2;
        corners[i] = centre - half;
        corners[i + 2] = centre + half;
      } else {
        const float unit = op_.coding == DetectInPriors::Coding::kCorners ? 1 : size;
        for (const int side : {i, i + 2}) corners[side] = prior[side] + offset(side) * unit;
      }
    }
    return corners;
  }

  const DetectInPriors& op_;
  const RunContext& context_;
  int64_t priors_;
  Chosen chosen_;
};

}  // namespace

int64_t DetectInPriors::CountPriors(const Shape& offsets, const Shape& scores, const Shape& priors) const {
  Require(priors.rank() >= 3 && priors[0] >= 1 && priors[1] == 2 && priors[2] > 0 && priors[2] % 4 == 0 &&
              priors.Count(3, priors.rank()) == 1,
          "the priors have shape {}, expected [1, 2, 4 * boxes]", priors);
  const int64_t count = CheckedCast<int32_t>(priors[2] / 4);
  Require(classes > 0 && scores.rank() > 0 && scores.Count(1, scores.rank()) == CheckedMul(count, classes),
          "the scores have shape {}, expected {} classes for each of {} priors", scores, classes, count);
  Require(offsets.count() == CheckedMul(4 * count, scores[0] * (shared_boxes ? 1 : classes)),
          "the offsets have shape {}, which does not fit {} priors and the scores {}", offsets, count, scores);
  return count;
}

void DetectInPriors::Infer(InferContext& context) const {
  context.ExpectInputs(3);
  for (const int i : {0, 1, 2}) context.ExpectType(i, DType::kF32);
  CountPriors(context.input(0).shape, context.input(1).shape, context.input(2).shape);
  context.SetDynamicOutput(0, DType::kF32);
}

void DetectInPriors::Run(RunContext& context) const {
  const int64_t batch = context.input(1).shape[0];
  PriorDetector detector(*this, context);
  std::vector<Found> rows;
  for (int64_t image = 0; image < batch; ++image) {
    const std::vector<Found> found = detector.Detect(image);
    rows.insert(rows.end(), found.begin(), found.end());
  }
  for (int64_t image = rows.empty() ? 0 : batch; image < batch; ++image) {
    rows.push_back({static_cast<float>(image), -1, -1, {-1, -1, -1, -1}});
  }
  const Tensor& output = context.AllocateOutput(0, {1, 1, std::ssize(rows), 7});
  CopyBytes(output.data, rows.data(), output.bytes());
}

}  // namespace tl
