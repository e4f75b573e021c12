// A 3-D convolution as one Product for each slice of the output, on a padded copy of the volume.
#include <cstring>

#include "base/checked.h"
#include "cpu/fast_steps.h"
#include "cpu/layers/layer.h"
#include "ops/convolution_3d.h"

namespace tl::cpu {
namespace {

class VolumeProduct {
 public:
  VolumeProduct(const PlanNode& node, const std::array<WindowAxis, 3>& axes, const Product& product, const Clamp& clamp,
                const Context& context)
      : x_(node.inputs[0]),
        y_(node.outputs[0]),
        axes_(axes),
        product_(product),
        packed_(product.PackConstant(context)),
        finish_(Finishing(*y_, clamp).In(Encoding::kFloat)),
        pixel_bytes_(4 * x_->shape.back()),
        row_bytes_(Padded(axes[2]) * pixel_bytes_),
        slice_bytes_(CheckedMul(Padded(axes[1]), row_bytes_)) {}

  int64_t scratch_bytes() const { return CheckedMul(Padded(axes_[0]), slice_bytes_); }

  void operator()(const StepContext& context) const {
    const int64_t slices = axes_[0].output;
    const int64_t shares = CeilDiv(context.pool.threads(), slices);
    for (int64_t item = 0; item < x_->shape[0]; ++item) {
      context.pool.ForRanges(Padded(axes_[0]), 2 * slice_bytes_, [&](int64_t begin, int64_t end, int /*thread*/) {
        for (int64_t slice = begin; slice < end; ++slice) PadSlice(item, slice, context.scratch + slice * slice_bytes_);
      });
      context.pool.For(slices * shares, [&](int64_t task, int /*thread*/) {
        MultiplySlice(item, task / shares, context.scratch, {task % shares, shares});
      });
    }
  }

 private:
  static int64_t Padded(const WindowAxis& axis) {
    return std::max(axis.pad_before + axis.input, (axis.output - 1) * axis.stride + axis.extent());
  }

  void PadSlice(int64_t item, int64_t slice, std::byte* to) const {
    const auto& [depth, rows, columns] = axes_;
    std::memset(to, 0, static_cast<size_t>(slice_bytes_));
    const int64_t source = slice - depth.pad_before;
    if (source < 0 || source >= depth.input) return;
    const int64_t bytes = columns.input * pixel_bytes_;
    for (int64_t row = 0; row < rows.input; ++row) {
      CopyBytes(to + (row + rows.pad_before) * row_bytes_ + columns.pad_before * pixel_bytes_,
                x_->as<std::byte>() + ((item * depth.input + source) * rows.input + row) * bytes, bytes);
    }
  }

  void MultiplySlice(int64_t item, int64_t slice, std::byte* volume, Share share) const {
    const auto& [depth, rows, columns] = axes_;
    const int64_t output_pixel = 4 * y_->shape.back();
    PanelTask task;
    task.width = columns.output;
    task.count = rows.output * columns.output;
    task.input = {volume + slice * depth.stride * slice_bytes_, columns.stride * pixel_bytes_,
                  rows.stride * row_bytes_};
    task.output = {y_->as<std::byte>() + (item * depth.output + slice) * task.count * output_pixel, output_pixel,
                   columns.output * output_pixel};
    task.taps.row_stride = depth.dilation * slice_bytes_;
    task.taps.column_stride = rows.dilation * row_bytes_;
    task.finish = finish_;
    product_.Multiply(task, packed_.get(), share);
  }

  const PlanValue* x_;
  const PlanValue* y_;
  std::array<WindowAxis, 3> axes_;
  Product product_;
  std::shared_ptr<const std::byte> packed_;
  Finish finish_;
  int64_t pixel_bytes_;
  int64_t row_bytes_;
  int64_t slice_bytes_;
};

}  // namespace

bool AccelerateConv3D(const PlanNode& node, const Context& context, Step& step) {
  const auto* conv = node.op().As<Conv3D>();
  if (conv == nullptr || conv->windows[2].dilation != 1 || node.inputs[1]->dtype != DType::kF32) return false;
  const std::optional<ProductOperands> operands = ConstantOperands(node);
  if (!operands) return false;
  const Shape& weights = operands->weights->shape;
  std::array<WindowAxis, 3> axes;
  for (int axis = 0; axis < 3; ++axis)
    axes[axis] = conv->windows[axis].Place(operands->input->shape[axis + 1], weights[axis]);
  if (!std::ranges::all_of(axes, HasModestPadding)) return false;

  // The kernel's depth and rows are the taps. Its columns and input channels lie together, in weights and volume alike.
  const Shape strides = weights.Strides();
  const Filter filter{
      {weights[4], 1}, {weights[0], strides[0]}, {weights[1], strides[1]}, {weights[2] * weights[3], strides[3]}};
  const VolumeProduct product(node, axes, Product(context.isa, *operands, filter), conv->clamp, context);
  step.scratch_bytes = product.scratch_bytes();
  step.operations = 2 * weights.count() * operands->output->shape.Count(0, 4);
  step.run = product;
  return true;
}

}  // namespace tl::cpu
