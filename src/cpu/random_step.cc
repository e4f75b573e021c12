#include "base/checked.h"
#include "cpu/fast_steps.h"
#include "cpu/random_kernels.h"
#include "ops/random.h"

namespace tl::cpu {

// Takes uniform float32 numbers, which a dropout left in a graph draws for each activation.
bool AccelerateRandom(const PlanNode& node, const Context& context, Step& step) {
  const auto* op = node.op().As<RandomFill>();
  Tensor* y = op != nullptr ? node.outputs[0] : nullptr;
  if (y == nullptr || op->distribution != RandomFill::Distribution::kUniform || y->dtype != DType::kF32) return false;
  step.run = [op = *op, y, uniform = SelectRandomKernels(context.isa).uniform,
              inputs = std::vector<const Tensor*>(node.inputs.begin(), node.inputs.end())](const StepContext& run) {
    const Philox start = op.Start(RunContext(inputs, {&y, 1}, run.environment));
    const int64_t count = y->count();
    run.pool.ForRanges(CeilDiv(count, 4), 64, [&](int64_t begin, int64_t end, int) {
      while (begin < end) {
        const Philox philox = start.Skipped(static_cast<uint64_t>(begin));
        const auto blocks = static_cast<int64_t>(std::min<uint64_t>(end - begin - 1, ~philox.position)) + 1;
        uniform(philox, y->as<float>() + 4 * begin, std::min(4 * blocks, count - 4 * begin));
        begin += blocks;
      }
    });
  };
  return true;
}

}  // namespace tl::cpu
