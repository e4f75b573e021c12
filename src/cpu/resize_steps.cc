#include "base/checked.h"
#include "cpu/copy_kernels.h"
#include "cpu/fast_steps.h"
#include "cpu/resize_kernels.h"

namespace tl::cpu {
namespace {

// What both modes work from. Rows count through all images, and the columns' taps count `column_unit`s.
struct ResizePlan {
  ResizePlan(const Resize& op, const PlanNode& node, int32_t column_unit)
      : x(node.inputs[0]),
        y(node.outputs[0]),
        size(SizeOf(x->dtype)),
        channels(x->shape[3]),
        input_row(x->shape[2] * channels),
        output_row(y->shape[2] * channels) {
    for (int64_t i = 0; i < y->shape[1]; ++i) rows.push_back(op.Tap(x->dtype, x->shape[1], y->shape[1], i));
    for (int64_t i = 0; i < y->shape[2]; ++i) {
      const ResizeTap tap = op.Tap(x->dtype, x->shape[2], y->shape[2], i);
      columns.push_back({tap.low * column_unit, tap.high * column_unit, tap.weight});
    }
  }

  int64_t row_count() const { return y->shape[0] * y->shape[1]; }
  const ResizeTap& TapOf(int64_t row) const { return rows[row % y->shape[1]]; }
  int64_t ImageOf(int64_t row) const { return row / y->shape[1] * x->shape[1]; }  // Its first input row.
  const std::byte* Input(int64_t row) const { return x->as<std::byte>() + row * input_row * size; }
  std::byte* Output(int64_t row) const { return y->as<std::byte>() + row * output_row * size; }

  const PlanValue* x;
  const PlanValue* y;
  int64_t size;
  int64_t channels;
  int64_t input_row;
  int64_t output_row;
  std::vector<ResizeTap> rows;
  std::vector<ResizeTap> columns;
};

class FastNearest {
 public:
  FastNearest(const Resize& op, const PlanNode& node, Isa isa) : plan_(op, node, 1), kernels_(SelectCopyKernels(isa)) {
    for (const ResizeTap& tap : plan_.columns) columns_.push_back(tap.low);
  }

  void operator()(const StepContext& context) const {
    const int64_t row_bytes = plan_.output_row * plan_.size;
    context.pool.ForRanges(plan_.row_count(), 2 * row_bytes, [&](int64_t begin, int64_t end, int) {
      int64_t previous = -1;
      for (int64_t row = begin; row < end; ++row) {
        const int64_t source = plan_.ImageOf(row) + plan_.TapOf(row).low;
        if (std::exchange(previous, source) == source) {
          CopyBytes(plan_.Output(row), plan_.Output(row - 1), row_bytes);
        } else {
          kernels_.gather(plan_.Input(source), plan_.Output(row), plan_.channels * plan_.size, columns_.data(), 1,
                          std::ssize(columns_));
        }
      }
    });
  }

 private:
  ResizePlan plan_;
  const CopyKernels& kernels_;
  std::vector<int32_t> columns_;
};

// Each input row is stretched to the new width once, and kept while output rows are mixed from it.
class FastBilinear {
 public:
  FastBilinear(const Resize& op, const PlanNode& node, Isa isa)
      : plan_(op, node, static_cast<int32_t>(node.inputs[0]->shape[3])),
        kernels_(SelectResizeKernels(isa)),
        flip_(plan_.x->dtype == DType::kI8 ? 128 : 0),
        staged_(plan_.size == 1 || plan_.channels < kLeastStretchedChannels),
        stretched_floats_(WithSlack(plan_.output_row)),
        thread_floats_(2 * stretched_floats_ + (staged_ ? WithSlack(plan_.input_row) : 0)) {}

  int64_t scratch_per_thread() const { return thread_floats_ * int64_t{sizeof(float)}; }

  void operator()(const StepContext& context) const {
    context.pool.ForRanges(plan_.row_count(), 4 * plan_.output_row, [&](int64_t begin, int64_t end, int thread) {
      MakeRows(begin, end, reinterpret_cast<float*>(context.scratch) + thread * thread_floats_);
    });
  }

 private:
  static int64_t WithSlack(int64_t floats) { return RoundUp(floats + kLeastStretchedChannels, kAlignment / 4); }

  void Stretch(int64_t row, float* stretched, float* stage) const {
    const std::byte* x = plan_.Input(row);
    if (plan_.size == 1) {
      kernels_.widen(reinterpret_cast<const uint8_t*>(x), stage, plan_.input_row, flip_);
    } else if (staged_) {
      CopyBytes(stage, x, plan_.input_row * plan_.size);
    }
    kernels_.stretch(staged_ ? stage : reinterpret_cast<const float*>(x), stretched, plan_.columns, plan_.channels);
  }

  void MakeRows(int64_t begin, int64_t end, float* scratch) const {
    float* stage = scratch + 2 * stretched_floats_;
    if (staged_) std::fill_n(stage + plan_.input_row, kLeastStretchedChannels, 0.0F);
    std::array<int64_t, 2> held = {-1, -1};
    const auto stretched = [&](int64_t row) {
      float* slot = scratch + (row & 1) * stretched_floats_;
      if (std::exchange(held[row & 1], row) != row) Stretch(row, slot, stage);
      return slot;
    };
    for (int64_t row = begin; row < end; ++row) {
      const ResizeTap& tap = plan_.TapOf(row);
      const float* low = stretched(plan_.ImageOf(row) + tap.low);
      const float* high = stretched(plan_.ImageOf(row) + tap.high);
      if (plan_.size == 1) {
        kernels_.mix_bytes(low, high, tap.weight, reinterpret_cast<uint8_t*>(plan_.Output(row)), plan_.output_row,
                           flip_);
      } else {
        kernels_.mix_floats(low, high, tap.weight, reinterpret_cast<float*>(plan_.Output(row)), plan_.output_row);
      }
    }
  }

  ResizePlan plan_;
  const ResizeKernels& kernels_;
  uint8_t flip_;
  bool staged_;  // Input rows are first copied, as floats and with room after them.
  int64_t stretched_floats_;
  int64_t thread_floats_;
};

}  // namespace

bool AccelerateResize(const PlanNode& node, const Context& context, Step& step) {
  const auto* op = node.op().As<Resize>();
  if (op == nullptr) return false;
  const PlanValue& x = *node.inputs[0];
  const PlanValue& y = *node.outputs[0];
  constexpr int64_t kMaxTaps = 1 << 20;
  if (y.count() == 0 || y.shape[1] + y.shape[2] > kMaxTaps || !std::in_range<int32_t>(x.shape.Count(2, 4)))
    return false;
  if (op->mode == Resize::Mode::kNearest) {
    step.run = FastNearest(*op, node, context.isa);
    return true;
  }
  if (x.dtype == DType::kI16) return false;
  FastBilinear bilinear(*op, node, context.isa);
  step.scratch_bytes = bilinear.scratch_per_thread() * context.pool.threads();
  step.run = std::move(bilinear);
  return true;
}

}  // namespace tl::cpu
