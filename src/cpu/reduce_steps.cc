// Reductions, and the ops that work along rows.
#include <bit>
#include <limits>
#include <numeric>
#include <vector>

#include "base/checked.h"
#include "cpu/fast_steps.h"
#include "cpu/reduce_kernels.h"
#include "ops/numbers.h"
#include "ops/softmax.h"

namespace tl::cpu {
namespace {

constexpr int64_t kWideLanes = 16;  // Of 32 bits, in the widest vector.

// Sees an array as rows of one width.
class Rows {
 public:
  Rows(DType dtype, int64_t width, uint32_t flip = 0)
      : width_(width), element_size_(SizeOf(dtype)), flip_(dtype == DType::kI8 ? flip ^ 0x80 : flip) {}

  int64_t width() const { return width_; }
  int64_t row_bytes() const { return width_ * element_size_; }
  Matrix Take(const void* x, int64_t first, int64_t rows) const { return Take(x, first, rows, 0, width_, width_); }
  Matrix Take(const void* x, int64_t first, int64_t rows, int64_t column, int64_t width, int64_t stride) const {
    return {static_cast<const std::byte*>(x) + (first * width_ + column) * element_size_, rows, width, stride, flip_};
  }

 private:
  int64_t width_;
  int64_t element_size_;
  uint32_t flip_;
};

// A split for each group of neighbouring axes, leaving aside those of size 1. Each applies to the result of the last.
std::vector<AxisSplit> SplitsAround(Shape shape, AxisSet axes) {
  std::vector<AxisSplit> splits;
  for (int first = 0; first < shape.rank(); ++first) {
    if (!axes[first] || shape[first] == 1) continue;
    int last = first;
    while (last < shape.rank() && (axes[last] || shape[last] == 1)) ++last;
    splits.push_back(AxisSplit::Over(shape, first, last));
    for (int axis = first; axis < last; ++axis) shape[axis] = 1;
  }
  if (splits.empty()) splits.push_back({.outer = shape.count()});
  return splits;
}

// How totals become results.
struct Ending {
  static Ending Of(const Reduce& op, const TensorType& x, const TensorType& y) {
    const int64_t length = x.count() / y.count();
    const bool mean = op.kind == Reduce::Kind::kMean;
    if (!Is8Bit(x.dtype)) return {.dtype = y.dtype, .scale = mean ? 1 / static_cast<float>(length) : 1};
    const int32_t zero = x.zero_point() + (x.dtype == DType::kI8 ? 128 : 0);
    const int32_t offset = mean || op.kind == Reduce::Kind::kSum ? static_cast<int32_t>(zero * length) : zero;
    return {y.dtype, offset, op.SumScale(x, y, length), QuantizedRange::Of(y)};
  }

  DType dtype;
  int32_t offset = 0;
  float scale = 1;
  QuantizedRange range{};
};

DType TotalType(DType dtype) { return dtype == DType::kF32 ? DType::kF32 : DType::kI32; }

// The sum, maximum or minimum along the middle axis of a split.
class Reduction {
 public:
  Reduction(Reduce::Kind kind, DType input, const AxisSplit& split, const Ending& ending, const ReduceKernels& kernels)
      : kernels_(&kernels),
        rows_(input, split.inner),
        split_(split),
        ending_(ending),
        totaller_(kernels.totaller(kind, input)),
        merger_(kernels.totaller(kind, TotalType(input))) {
    if (kind != Reduce::Kind::kSum) {
      const float extreme = std::numeric_limits<float>::infinity() * (Reduce::IsMax(kind) ? -1.0F : 1.0F);
      using Limits = std::numeric_limits<int32_t>;
      identity_ = input == DType::kF32 ? std::bit_cast<int32_t>(extreme) : extreme < 0 ? Limits::min() : Limits::max();
    }

    // Narrow rows are taken several at a time, as one wide row. Few, long columns are cut into slices for the threads.
    const int64_t fold = std::lcm(split.inner, kWideLanes) / split.inner;
    if (split.inner < 4 * kWideLanes && split.length >= 8 * fold) fold_ = fold;
    if (split.outer < 4)
      slices_ = std::clamp<int64_t>(std::min(split.length * rows_.row_bytes() >> 16, split.length / 32), 1, 8);
  }

  int64_t scratch_bytes() const { return split_.inner == 1 ? 0 : split_.outer * slices_ * fold_ * split_.inner * 4; }

  void Run(const StepContext& context, const void* x, void* y) const {
    if (split_.inner == 1) return ReduceRows(context.pool, x, y);
    const int64_t width = fold_ * split_.inner;
    auto* totals = reinterpret_cast<int32_t*>(context.scratch);
    const int64_t cost = split_.length / slices_ * rows_.row_bytes();
    context.pool.ForRanges(split_.outer * slices_, cost, [&](int64_t begin, int64_t end, int) {
      for (int64_t task = begin; task < end; ++task) {
        TotalSlice(x, task / slices_, task % slices_, totals + task * width);
        if (slices_ == 1) Merge(task, totals + task * width, y);
      }
    });
    for (int64_t i = 0; slices_ > 1 && i < split_.outer; ++i) Merge(i, totals + i * slices_ * width, y);
  }

 private:
  void ReduceRows(ThreadPool& pool, const void* x, void* y) const {
    const int64_t length = split_.length;
    pool.ForRanges(split_.outer, length * rows_.row_bytes(), [&](int64_t begin, int64_t end, int) {
      ForBlocks(end - begin, [&](int64_t first, int64_t count) {
        alignas(kAlignment) std::byte totals[kNumberBlock * 4];
        totaller_.of_rows(rows_.Take(x, (begin + first) * length, count, 0, length, length), totals);
        Finish(totals, begin + first, count, y);
      });
    });
  }

  void TotalSlice(const void* x, int64_t outer, int64_t slice, int32_t* totals) const {
    const int64_t first = split_.length * slice / slices_;
    const int64_t rows = split_.length * (slice + 1) / slices_ - first;
    const int64_t start = outer * split_.length + first;
    const int64_t width = fold_ * split_.inner;
    const int64_t rest = rows % fold_;
    std::fill_n(totals, width, identity_);
    totaller_.add_columns(rows_.Take(x, start, rows / fold_, 0, width, width), totals);
    if (rest > 0) totaller_.add_columns(rows_.Take(x, start + rows - rest, 1, 0, rest * split_.inner, width), totals);
  }

  void Merge(int64_t outer, int32_t* totals, void* y) const {
    merger_.add_columns({totals + split_.inner, slices_ * fold_ - 1, split_.inner, split_.inner, 0}, totals);
    Finish(totals, outer * split_.inner, split_.inner, y);
  }

  void Finish(const void* totals, int64_t first, int64_t count, void* y) const {
    if (ending_.dtype == DType::kF32) {
      kernels_->scale_totals(static_cast<const float*>(totals), count, ending_.scale, static_cast<float*>(y) + first);
    } else if (ending_.dtype == DType::kI32) {
      CopyBytes(static_cast<int32_t*>(y) + first, totals, count * 4);
    } else {
      kernels_->round_totals(static_cast<const int32_t*>(totals), count, ending_.offset, ending_.scale, ending_.range,
                             static_cast<uint8_t*>(y) + first);
    }
  }

  const ReduceKernels* kernels_;
  Rows rows_;
  AxisSplit split_;
  Ending ending_;
  Totaller totaller_;
  Totaller merger_;
  int32_t identity_ = 0;  // The bits of one.
  int64_t fold_ = 1;
  int64_t slices_ = 1;
};

bool CanTotal(const Reduce& op, const TensorType& x, const TensorType& y) {
  using enum Reduce::Kind;
  if (op.kind == kProd || x.count() == 0) return false;
  if (x.dtype == DType::kF32 || (x.dtype == DType::kI32 && op.kind != kMean)) return true;
  if (!Is8Bit(x.dtype) || !IsQuantized(x)) return false;
  return op.kind == kSum || op.kind == kMean ? x.count() / y.count() <= 1 << 23 : x.scale() == y.scale();
}

// Calls kernel(rows, scratch, y) on the node's rows, with `scratch_words` elements of 32 bits for each thread.
template <class Kernel>
bool RunOnRows(const PlanNode& node, const Context& context, Step& step, int64_t scratch_words, Kernel kernel) {
  const PlanValue& x = *node.inputs[0];
  if (x.count() == 0) return false;
  const int64_t scratch_bytes = RoundUp(scratch_words * 4, kAlignment);
  step.scratch_bytes = scratch_bytes * context.pool.threads();
  step.run = [=, rows = Rows(x.dtype, x.shape.back()), input = &x, count = x.count() / x.shape.back(),
              y = node.outputs[0]](const StepContext& run) {
    run.pool.ForRanges(count, rows.width() * 16, [&](int64_t begin, int64_t end, int thread) {
      kernel(rows.Take(input->data, begin, end - begin), run.scratch + thread * scratch_bytes,
             y->as<std::byte>() + begin * rows.row_bytes());
    });
  };
  return true;
}

bool AccelerateByteSoftmax(const Softmax& op, const PlanNode& node, const Context& context, Step& step) {
  const PlanValue& x = *node.inputs[0];
  const PlanValue& y = *node.outputs[0];
  const int64_t width = std::max<int64_t>(x.shape.back(), 1);
  const int64_t batch = std::clamp<int64_t>(2048 / width, 1, RowKernels::kRowsAtOnce);
  const ByteSoftmax softmax{op.Weights(x), y.scale(), QuantizedRange::Of(y)};
  const auto find_peaks = SelectReduceKernels(context.isa).totaller(Reduce::Kind::kMax, x.dtype).of_rows;
  const auto kernel = SelectRowKernels(context.isa).byte_softmax;
  return RunOnRows(node, context, step, batch * width, [=](const Matrix& all, void* scratch, void* result) {
    for (int64_t row = 0; row < all.rows; row += batch) {
      Matrix rows = all;
      rows.data = static_cast<const uint8_t*>(all.data) + row * width;
      rows.rows = std::min(batch, all.rows - row);
      int32_t peaks[RowKernels::kRowsAtOnce];
      find_peaks(rows, peaks);
      kernel(rows, peaks, softmax, static_cast<int32_t*>(scratch), static_cast<uint8_t*>(result) + row * width);
    }
  });
}

}  // namespace

bool AccelerateReduce(const PlanNode& node, const Context& context, Step& step) {
  const auto* op = node.op().As<Reduce>();
  if (op == nullptr) return false;
  const PlanValue* x = node.inputs[0];
  const PlanValue* y = node.outputs[0];
  const std::vector<AxisSplit> splits = SplitsAround(x->shape, Reduce::Axes(x->shape, *node.inputs[1]));
  if (!CanTotal(*op, *x, *y)) return false;
  const Reduce::Kind kind = op->kind == Reduce::Kind::kMean ? Reduce::Kind::kSum : op->kind;
  const DType totals = TotalType(x->dtype);
  std::vector<Reduction> passes;
  int64_t working_bytes = 0;
  for (const AxisSplit& split : splits) {
    const Ending ending = &split == &splits.back() ? Ending::Of(*op, *x, *y) : Ending{totals};
    const DType input = passes.empty() ? x->dtype : totals;
    passes.emplace_back(kind, input, split, ending, SelectReduceKernels(context.isa));
    working_bytes = std::max(working_bytes, RoundUp(passes.back().scratch_bytes(), kAlignment));
  }

  // Passes hand on their totals through two buffers in turn.
  const int64_t buffer_bytes = RoundUp(splits[0].outer * splits[0].inner * 4, kAlignment);
  step.scratch_bytes = working_bytes + buffer_bytes * std::min<int64_t>(std::ssize(passes) - 1, 2);
  step.run = [=](const StepContext& run) {
    const void* from = x->data;
    for (int64_t i = 0; i < std::ssize(passes); ++i) {
      void* to = i + 1 == std::ssize(passes) ? y->data : run.scratch + working_bytes + i % 2 * buffer_bytes;
      passes[i].Run(run, from, to);
      from = to;
    }
  };
  return true;
}

bool AccelerateArgReduce(const PlanNode& node, const Context& context, Step& step) {
  const auto* op = node.op().As<ArgReduce>();
  if (op == nullptr) return false;
  const PlanValue& x = *node.inputs[0];
  const PlanValue* y = node.outputs[0];
  const auto split = AxisSplit::At(x.shape, x.shape.Axis(node.inputs[1]->IntegerAt(0)));
  const PeakFinder finder = SelectReduceKernels(context.isa).peak_finder(x.dtype);
  if (finder.in_rows == nullptr || x.count() == 0 || split.length > 1 << 30) return false;
  const uint32_t reverse = x.dtype == DType::kF32 ? 0x80000000 : x.dtype == DType::kI32 ? 0xFFFFFFFF : 0xFF;
  const Rows rows(x.dtype, split.inner == 1 ? split.length : split.inner,
                  op->kind == ArgReduce::Kind::kMin ? reverse : 0);
  if (split.inner == 1) {
    step.run = [=, input = &x](const StepContext& run) {
      run.pool.ForRanges(split.outer, rows.row_bytes() + 64, [&](int64_t begin, int64_t end, int) {
        finder.in_rows(rows.Take(input->data, begin, end - begin), y->dtype, ElementAddress(*y, begin));
      });
    };
    return true;
  }
  step.run = [=, input = &x, blocks = CeilDiv(split.inner, kNumberBlock)](const StepContext& run) {
    const int64_t cost = split.length * rows.row_bytes() / blocks;
    run.pool.ForRanges(split.outer * blocks, cost, [&](int64_t begin, int64_t end, int) {
      for (int64_t task = begin; task < end; ++task) {
        const int64_t outer = task / blocks;
        const int64_t column = task % blocks * kNumberBlock;
        const int64_t width = std::min(kNumberBlock, split.inner - column);
        finder.in_columns(rows.Take(input->data, outer * split.length, split.length, column, width, split.inner),
                          y->dtype, ElementAddress(*y, outer * split.inner + column));
      }
    });
  };
  return true;
}

// Along the last axis, where the portable kernel's conversions cost more than its sums.
bool AccelerateCumulativeSum(const PlanNode& node, const Context& context, Step& step) {
  const auto* op = node.op().As<CumulativeSum>();
  if (op == nullptr || op->kind != CumulativeSum::Kind::kSum) return false;
  if (node.inputs[0]->dtype != DType::kF32 || !node.inputs[1]->constant) return false;
  const Shape& shape = node.inputs[0]->shape;
  if (shape.Axis(node.inputs[1]->IntegerAt(0)) != shape.rank() - 1) return false;
  return RunOnRows(node, context, step, 0, [op = *op](const Matrix& rows, void* /*scratch*/, void* result) {
    const auto* x = static_cast<const float*>(rows.data);
    auto* y = static_cast<float*>(result);
    const int64_t direction = op.reverse ? -1 : 1;
    for (int64_t row = 0; row < rows.rows; ++row) {
      double total = 0;
      int64_t at = row * rows.width + (op.reverse ? rows.width - 1 : 0);
      for (int64_t i = 0; i < rows.width; ++i, at += direction) {
        const double before = total;
        total += x[at];
        y[at] = static_cast<float>(op.exclusive ? before : total);
      }
    }
  });
}

bool AccelerateNormalize(const PlanNode& node, const Context& context, Step& step) {
  const auto* softmax = node.op().As<Softmax>();
  const auto* l2 = node.op().As<L2Normalize>();
  const auto* local = node.op().As<LocalResponseNormalize>();
  if (softmax == nullptr && l2 == nullptr && local == nullptr) return false;
  const PlanValue& x = *node.inputs[0];
  if (softmax != nullptr && !softmax->log && Is8Bit(x.dtype) && Is8Bit(node.outputs[0]->dtype)) {
    return AccelerateByteSoftmax(*softmax, node, context, step);
  }
  if (x.dtype != DType::kF32) return false;
  const RowKernels& kernels = SelectRowKernels(context.isa);
  if (local != nullptr) {
    if (!(local->bias > 0 && local->alpha >= 0)) return false;
    LocalResponseNormalize op = *local;
    op.radius = std::min(op.radius, x.shape.back());
    return RunOnRows(node, context, step, x.shape.back() + 2 * op.radius,
                     [op, kernel = kernels.local_response](const Matrix& rows, void* scratch, void* y) {
                       kernel(rows, op, static_cast<float*>(scratch), static_cast<float*>(y));
                     });
  }
  if (softmax != nullptr && softmax->beta < std::numeric_limits<float>::min()) return false;
  const auto kernel = l2 != nullptr ? kernels.l2_normalize : softmax->log ? kernels.log_softmax : kernels.softmax;
  return RunOnRows(node, context, step, 0,
                   [kernel, setting = l2 != nullptr ? l2->epsilon : softmax->beta](const Matrix& rows, void*, void* y) {
                     kernel(rows, setting, static_cast<float*>(y));
                   });
}

}  // namespace tl::cpu
