#include "cpu/ranged_step.h"

#include "cpu/rescale_kernels.h"

namespace tl::cpu {
namespace {

// At each run, `find` works out the kernel's settings from the ranges.
template <class Find, class Settings, class X, class Y>
bool Use(const PlanNode& node, Find find, void (*kernel)(Settings, const X*, Y*, int64_t), Step& step) {
  step.run = [=, inputs = std::vector<const Tensor*>(node.inputs.begin(), node.inputs.end()),
              outputs = std::vector<Tensor*>(node.outputs.begin(), node.outputs.end())](const StepContext& run) {
    const Settings settings = find(RunContext(inputs, outputs, run.environment));
    run.pool.ForRanges(inputs[0]->count(), 5, [&](int64_t begin, int64_t end, int /*thread*/) {
      kernel(settings, inputs[0]->template as<X>() + begin, outputs[0]->template as<Y>() + begin, end - begin);
    });
  };
  return true;
}

template <class Op>
auto FindMapping(const Op& op) {
  return [op](const RunContext& context) { return op.MappingAt(context, 0); };
}

}  // namespace

bool AccelerateRanged(const PlanNode& node, const Context& context, Step& step) {
  const RescaleKernels& kernels = SelectRescaleKernels(context.isa);
  if (const auto* op = node.op().As<QuantizeToRange>()) {
    return op->scheme.axis == -1 && node.outputs[0]->dtype == DType::kU8 &&
           Use(node, FindMapping(*op), kernels.quantize, step);
  }
  if (const auto* op = node.op().As<DequantizeFromRange>()) {
    return op->scheme.axis == -1 && node.inputs[0]->dtype == DType::kU8 &&
           Use(node, FindMapping(*op), kernels.dequantize, step);
  }
  return node.op().As<ChangeRange>() != nullptr && node.inputs[0]->dtype == DType::kI32 &&
         node.outputs[0]->dtype == DType::kU8 && Use(node, ChangeRange::ShrinkingOf, kernels.shrink, step);
}

}  // namespace tl::cpu
