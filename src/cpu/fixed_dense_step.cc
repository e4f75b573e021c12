#include "base/checked.h"
#include "cpu/encoding.h"
#include "cpu/fast_steps.h"
#include "cpu/product.h"
#include "cpu/rescale_kernels.h"
#include "ops/fixed_dense.h"

namespace tl::cpu {
namespace {

constexpr double kLeastShareCycles = 3000;

bool Holds(DType dtype, int32_t value) {
  return dtype == DType::kU8 ? std::in_range<uint8_t>(value) : std::in_range<int8_t>(value);
}

Tensor WithZeroPoint(Tensor tensor, int32_t zero_point) {
  tensor.quantization = std::make_shared<Quantization>(Quantization{{1}, {zero_point}});
  return tensor;
}

class FixedDenseStep {
 public:
  FixedDenseStep(const FixedDense& op, const PlanNode& node, const Context& context)
      : multipliers_(op.multipliers),
        input_(*node.inputs[0]),
        output_(*node.outputs[0]),
        input_type_(WithZeroPoint(input_, op.input_zero_point)),
        weights_(WithZeroPoint(*node.inputs[1], op.weights_zero_point)),
        width_(weights_.shape[0]),
        depth_(weights_.shape[1]),
        rows_(output_.count() / width_),
        product_(context.isa, {&input_type_, &weights_, node.optional_input(2), &input_type_},
                 {.channels = {width_, depth_}, .depth = {depth_, 1}}),
        packed_(product_.PackConstant(context)),
        recoder_(context.isa, input_type_, product_.input_encoding()),
        rescale_(SelectRescaleKernels(context.isa)) {
    const double cycles = product_.cost() * static_cast<double>(rows_);
    shares_ = static_cast<int64_t>(std::clamp<double>(cycles / kLeastShareCycles, 1, context.pool.threads()));
  }

  // The product reads whole words.
  int64_t scratch_bytes() const { return RoundUp(rows_ * row_bytes() + 4, kAlignment); }
  int64_t operations() const { return 2 * rows_ * width_ * depth_; }

  void Run(const StepContext& context) const {
    recoder_(input_.as<std::byte>(), context.scratch, rows_ * depth_);
    context.pool.For(shares_, [&](int64_t share, int /*thread*/) {
      PanelTask task;
      task.input = {context.scratch, static_cast<ptrdiff_t>(row_bytes())};
      task.output = {output_.as<std::byte>(), static_cast<ptrdiff_t>(4 * width_)};
      task.width = task.count = static_cast<ptrdiff_t>(rows_);
      task.finish = {.quantized = true, .sums = true};
      product_.Multiply(task, packed_.get(), {share, shares_});
    });
    const int64_t run = width_ / std::ssize(multipliers_);
    auto* sums = output_.as<int32_t>();
    for (int64_t row = 0; row < rows_; ++row) {
      for (const FixedMultiplier& multiplier : multipliers_)
        rescale_.apply(multiplier, std::exchange(sums, sums + run), run);
    }
  }

 private:
  int64_t row_bytes() const { return depth_ * SizeOf(product_.input_encoding()); }

  std::vector<FixedMultiplier> multipliers_;
  const PlanValue& input_;
  const PlanValue& output_;
  Tensor input_type_;
  Tensor weights_;
  int64_t width_;
  int64_t depth_;
  int64_t rows_;
  Product product_;
  std::shared_ptr<const std::byte> packed_;
  Recoder recoder_;
  const RescaleKernels& rescale_;
  int64_t shares_ = 1;
};

}  // namespace

bool AccelerateFixedDense(const PlanNode& node, const Context& context, Step& step) {
  const auto* op = node.op().As<FixedDense>();
  if (op == nullptr) return false;
  const PlanValue& weights = *node.inputs[1];
  const PlanValue* bias = node.optional_input(2);
  if (!weights.constant || (bias != nullptr && !bias->constant)) return false;
  if (!Holds(node.inputs[0]->dtype, op->input_zero_point) || !Holds(weights.dtype, op->weights_zero_point))
    return false;
  const auto fast = std::make_shared<const FixedDenseStep>(*op, node, context);
  step.scratch_bytes = fast->scratch_bytes();
  step.operations = fast->operations();
  step.run = [fast](const StepContext& run) { fast->Run(run); };
  return true;
}

}  // namespace tl::cpu
