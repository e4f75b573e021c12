// What the ops that choose among boxes share.
#pragma once

#include <algorithm>
#include <vector>

#include "graph/op.h"

namespace tl {

struct Box {
  float top;
  float left;
  float bottom;
  float right;

  float area() const { return (bottom - top) * (right - left); }
};

// Intersection over union.
inline float Overlap(const Box& a, const Box& b) {
  if (a.area() <= 0 || b.area() <= 0) return 0;
  const float height = std::min(a.bottom, b.bottom) - std::max(a.top, b.top);
  const float width = std::min(a.right, b.right) - std::max(a.left, b.left);
  const float shared = std::max(height, 0.0F) * std::max(width, 0.0F);
  return shared / (a.area() + b.area() - shared);
}

struct Candidate {
  float score;  // Never NaN.
  int32_t index;
  int32_t compared = 0;  // With how many of the chosen boxes.
};

// Gives the best candidate first. Only those that are taken cost a logarithm.
class Ranking {
 public:
  explicit Ranking(std::vector<Candidate> candidates) : heap_(std::move(candidates)) {
    std::ranges::make_heap(heap_, kIsWorse);
  }

  bool empty() const { return heap_.empty(); }

  Candidate Take() {
    std::ranges::pop_heap(heap_, kIsWorse);
    const Candidate best = heap_.back();
    heap_.pop_back();
    return best;
  }

  void Add(const Candidate& candidate) {
    heap_.push_back(candidate);
    std::ranges::push_heap(heap_, kIsWorse);
  }

 private:
  static constexpr auto kIsWorse = [](const Candidate& a, const Candidate& b) {
    return a.score != b.score ? a.score < b.score : a.index > b.index;
  };

  std::vector<Candidate> heap_;
};

inline void ClearOutputs(const RunContext& context) {
  for (int i = 0; i < context.output_count(); ++i) {
    std::fill_n(context.output(i).as<char>(), context.output(i).bytes(), 0);
  }
}

}  // namespace tl
