#include <bit>
#include <cmath>
#include <numbers>

#include "base/checked.h"
#include "cpu/fast_steps.h"
#include "cpu/fft_kernels.h"
#include "ops/fourier.h"

namespace tl::cpu {

// Takes the transforms of one row and a power of two, which is what a short-time spectrum is converted to.
bool AccelerateFft(const PlanNode& node, const Context& context, Step& step) {
  const auto* op = node.op().As<Fourier>();
  if (op == nullptr || !op->real || op->inverse || op->dimensions == 0) return false;
  const PlanValue* x = node.inputs[0];
  const PlanValue* y = node.outputs[0];
  if (x->dtype != DType::kF32 || x->count() == 0) return false;
  for (int axis = x->rank() - op->dimensions; axis < x->rank() - 1; ++axis) {
    if (x->shape[axis] != 1 || y->shape[axis] != 1) return false;
  }
  const int64_t length = node.inputs[1]->IntegerAt(op->dimensions - 1);
  if (length < 4 || length > 1 << 16 || !std::has_single_bit(static_cast<uint64_t>(length))) return false;

  std::vector<float> roots;
  std::vector<int32_t> reversed;
  for (int32_t k = 0; k < length / 2; ++k) {
    const double angle = -2 * std::numbers::pi * k / static_cast<double>(length);
    roots.push_back(static_cast<float>(std::cos(angle)));
    roots.push_back(static_cast<float>(std::sin(angle)));
    reversed.push_back(k == 0 ? 0 : reversed[k / 2] / 2 + k % 2 * static_cast<int32_t>(length / 4));
  }
  const FftKernels kernels = SelectFftKernels(context.isa);
  const int64_t scratch_bytes = RoundUp((length + 2) * kernels.lanes * 4, kAlignment);
  step.scratch_bytes = scratch_bytes * context.pool.threads();
  step.run = [=, rows = x->count() / x->shape.back()](const StepContext& run) {
    const RowFft fft{length, x->shape.back(), roots.data(), reversed.data()};
    run.pool.ForRanges(CeilDiv(rows, kernels.lanes), 8 * scratch_bytes, [&](int64_t begin, int64_t end, int thread) {
      auto* scratch = reinterpret_cast<float*>(run.scratch + thread * scratch_bytes);
      for (int64_t row = begin * kernels.lanes; row < end * kernels.lanes; row += kernels.lanes) {
        kernels.transform(fft, x->as<float>() + row * fft.width, std::min(kernels.lanes, rows - row), scratch,
                          y->as<float>() + row * (length + 2));
      }
    });
  };
  return true;
}

}  // namespace tl::cpu
