// An elementwise node as a vector kernel. Single steps and fused regions both run it.
#pragma once

#include <optional>
#include <vector>

#include "cpu/context.h"
#include "cpu/span_kernels.h"

namespace tl::cpu {

struct SpanOp {
  SpanKernel kernel = nullptr;
  SpanSettings settings;
  std::vector<PlanValue*> inputs;  // Those of the node, but for a constant that went into the settings.

  // Without a kernel for the node, `kernel` is null.
  static SpanOp Of(const PlanNode& node, Isa isa);
};

// Runs a SpanOp of two inputs, of which one is a pattern that repeats along the other: a scalar, a value for each
// channel, or any other trailing dimensions.
class PatternedOp {
 public:
  // The number of the input that is such a pattern, while the other has the output's shape.
  static std::optional<int> FindPattern(const SpanOp& op, const Shape& output);

  PatternedOp(SpanOp op, int pattern);

  int64_t period() const { return period_; }

  // `x` and `y` begin where a period does.
  void Run(const void* x, void* y, int64_t count) const;

 private:
  void Tile(std::byte* tile, int64_t count) const;

  SpanOp op_;
  int pattern_;
  int64_t element_size_;
  int64_t period_;
  int64_t tile_count_;               // Whole periods, enough to fill vectors.
  std::shared_ptr<std::byte> tile_;  // Of a constant.
};

}  // namespace tl::cpu
