#include <cmath>
#include <numbers>
#include <optional>

#include "base/checked.h"
#include "cpu/fast_steps.h"
#include "cpu/fft_kernels.h"
#include "ops/fourier.h"
#include "ops/reduce.h"
#include "ops/spectrum.h"

namespace tl::cpu {
namespace {

constexpr int64_t kMaxLength = 1 << 16;

// The transform of a tensor along one axis.
class FastPass {
 public:
  // Empty for a length that the kernel cannot do.
  static std::optional<FastPass> Of(const Fourier::Pass& pass, bool inverse, const Shape& input) {
    FastPass fast(pass, inverse, input);
    if (pass.length > kMaxLength || (pass.real && (pass.length % 2 == 1 || fast.split_.inner != 1))) return {};
    int64_t rest = fast.fft_.points;
    for (int32_t factor = 2; factor <= LineFft::kMaxFactor; ++factor) {
      for (; rest % factor == 0; rest /= factor) fast.factors_.push_back(factor);
    }
    if (rest > 1) return {};
    fast.MakeTables();
    return fast;
  }

  int64_t output_bytes() const { return RoundUp(4 * split_.outer * output_parts_ * split_.inner, kAlignment); }
  int64_t thread_bytes(int64_t lanes) const { return RoundUp(8 * (fft_.points + 1) * lanes, kAlignment); }

  void Run(const FftKernels& kernels, const float* x, float* y, const StepContext& run) const {
    LineFft fft = fft_;
    fft.factors = factors_;
    fft.roots = roots_.data();
    fft.reversed = reversed_.data();
    const int64_t lines = split_.outer * split_.inner;
    const int64_t bytes = thread_bytes(kernels.lanes);
    run.pool.ForRanges(CeilDiv(lines, kernels.lanes), 8 * bytes, [&](int64_t begin, int64_t end, int thread) {
      for (int64_t first = begin * kernels.lanes; first < end * kernels.lanes; first += kernels.lanes) {
        const float* from[FftKernels::kMaxLanes];
        float* to[FftKernels::kMaxLanes];
        const int64_t count = std::min(kernels.lanes, lines - first);
        for (int64_t i = 0; i < count; ++i) {
          const int64_t inner = (first + i) % split_.inner;
          from[i] = x + (first + i - inner) * stored_parts_ + 2 * inner;
          to[i] = y + (first + i - inner) * output_parts_ + 2 * inner;
        }
        kernels.transform(fft, from, count, reinterpret_cast<float*>(run.scratch + thread * bytes), to);
      }
    });
  }

 private:
  FastPass(const Fourier::Pass& pass, bool inverse, const Shape& input)
      : split_(AxisSplit::At(input, pass.axis)),
        stored_parts_(split_.length * (pass.real && !inverse ? 1 : 2)),
        output_parts_(pass.real && inverse ? pass.length : 2 * pass.bins()),
        fft_{pass.real ? pass.length / 2 : pass.length, pass.real, inverse, stored_parts_, 2 * split_.inner} {}

  void MakeTables() {
    for (int64_t k = 0; k < 2 * fft_.points; ++k) {
      const double angle = -std::numbers::pi * static_cast<double>(k) / static_cast<double>(fft_.points);
      roots_.insert(roots_.end(), {static_cast<float>(std::cos(angle)), static_cast<float>(std::sin(angle))});
    }
    for (int32_t k = 0; k < fft_.points; ++k) {
      int32_t& reversed = reversed_.emplace_back();
      int32_t rest = k;
      for (auto factor = factors_.rbegin(); factor != factors_.rend(); rest /= *factor++) {
        reversed = reversed * *factor + rest % *factor;
      }
    }
    reversed_.push_back(static_cast<int32_t>(fft_.points));
  }

  AxisSplit split_;
  int64_t stored_parts_;  // The floats in a line of the input.
  int64_t output_parts_;
  LineFft fft_;
  std::vector<int32_t> factors_;
  std::vector<float> roots_;
  std::vector<int32_t> reversed_;
};

}  // namespace

// Takes single precision, at lengths with small factors.
bool AccelerateFft(const PlanNode& node, const Context& context, Step& step) {
  const auto* op = node.op().As<Fourier>();
  if (op == nullptr) return false;
  const PlanValue* x = node.inputs[0];
  const PlanValue* y = node.outputs[0];
  if ((x->dtype != DType::kF32 && x->dtype != DType::kC64) || x->count() == 0 || y->count() == 0) return false;

  const FftKernels kernels = SelectFftKernels(context.isa);
  std::vector<FastPass> passes;
  int64_t working_bytes = 0;
  int64_t between_bytes = 0;  // Of each of two tensors that the passes write in turn.
  Shape shape = x->shape;
  for (const Fourier::Pass& pass : op->Passes(shape, node.optional_input(1), node.optional_input(2))) {
    if (pass.length == 1 && shape[pass.axis] == 1 && !pass.real) continue;
    std::optional<FastPass> fast = FastPass::Of(pass, op->inverse, shape);
    if (!fast) return false;
    shape[pass.axis] = y->shape[pass.axis];
    shape.CheckSize();
    if (!passes.empty()) between_bytes = std::max(between_bytes, passes.back().output_bytes());
    working_bytes = std::max(working_bytes, fast->thread_bytes(kernels.lanes) * context.pool.threads());
    passes.push_back(std::move(*fast));
  }
  if (passes.empty()) return false;
  step.scratch_bytes = working_bytes + (passes.size() > 2 ? 2 : 1) * between_bytes;
  step.run = [=](const StepContext& run) {
    const float* from = x->as<float>();
    for (size_t i = 0; i < passes.size(); ++i) {
      auto* between = reinterpret_cast<float*>(run.scratch + working_bytes + i % 2 * between_bytes);
      float* to = i + 1 < passes.size() ? between : y->as<float>();
      passes[i].Run(kernels, from, to, run);
      from = to;
    }
  };
  return true;
}

// Lays out the windowed frames, transforms them all, and measures their bins.
bool AccelerateSpectrogram(const PlanNode& node, const Context& context, Step& step) {
  const auto* op = node.op().As<Spectrogram>();
  if (op == nullptr || node.outputs[0]->count() == 0) return false;
  const PlanValue* x = node.inputs[0];
  const PlanValue* y = node.outputs[0];
  const int64_t frames = y->shape.Count(0, 2);
  const std::optional<FastPass> pass =
      FastPass::Of({.axis = 1, .length = 2 * (y->shape[2] - 1), .real = true}, /*inverse=*/false, {frames, op->window});
  if (!pass) return false;

  const FftKernels kernels = SelectFftKernels(context.isa);
  const std::vector<double> weights = op->Weights();
  const int64_t working_bytes = pass->thread_bytes(kernels.lanes) * context.pool.threads();
  step.scratch_bytes = working_bytes + pass->output_bytes() + 4 * frames * op->window;
  step.run = [=, op = *op, hann = std::vector<float>(weights.begin(), weights.end())](const StepContext& run) {
    auto* bins = reinterpret_cast<float*>(run.scratch + working_bytes);
    auto* windowed = reinterpret_cast<float*>(run.scratch + working_bytes + pass->output_bytes());
    const int64_t channels = y->shape[0];
    for (int64_t frame = 0; frame < frames; ++frame) {
      const float* samples = x->as<float>() + frame % y->shape[1] * op.stride * channels + frame / y->shape[1];
      for (int64_t i = 0; i < op.window; ++i) windowed[frame * op.window + i] = samples[i * channels] * hann[i];
    }
    pass->Run(kernels, windowed, bins, run);
    for (int64_t i = 0, count = y->count(); i < count; ++i) {
      const float power = bins[2 * i] * bins[2 * i] + bins[2 * i + 1] * bins[2 * i + 1];
      y->as<float>()[i] = op.squared ? power : std::sqrt(power);
    }
  };
  return true;
}

}  // namespace tl::cpu
