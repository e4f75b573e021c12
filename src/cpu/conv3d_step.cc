// A 3-D convolution as one Product for each slice of the output, on a padded copy of the volume. An image is a volume
// of one slice; it comes here if its weights are computed, and so must be packed as the step runs.
#include <cstring>

#include "base/checked.h"
#include "cpu/fast_steps.h"
#include "cpu/layers/layer.h"
#include "ops/convolution.h"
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
        packed_(ConstantOperands(node) ? product.PackConstant(context) : nullptr),
        finish_(Finishing(*y_, clamp).In(Encoding::kFloat)),
        pixel_bytes_(4 * x_->shape.back()),
        row_bytes_(Padded(axes[2]) * pixel_bytes_),
        slice_bytes_(CheckedMul(Padded(axes[1]), row_bytes_)) {}

  int64_t scratch_bytes() const { return CheckedAdd(VolumeBytes(), packed_ ? 0 : product_.packed_bytes()); }

  void operator()(const StepContext& context) const {
    const int64_t slices = axes_[0].output;
    const int64_t shares = CeilDiv(context.pool.threads(), slices);
    if (!packed_) {
      const int64_t threads = context.pool.threads();
      context.pool.For(threads, [&](int64_t share, int /*thread*/) {
        product_.Pack(context.scratch + VolumeBytes(), {share, threads});
      });
    }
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

  int64_t VolumeBytes() const { return RoundUp(CheckedMul(Padded(axes_[0]), slice_bytes_), kAlignment); }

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
    product_.Multiply(task, packed_ ? packed_.get() : volume + VolumeBytes(), share);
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
  const auto* flat = node.op().As<Conv>();
  const auto* deep = node.op().As<Conv3D>();
  if (deep == nullptr && (flat == nullptr || flat->layout != Conv::Layout::kHWIO)) return false;
  const Conv3D conv = deep != nullptr ? *deep : Conv3D{{Window(), flat->rows, flat->columns}, flat->clamp};
  const ProductOperands operands{node.inputs[0], node.inputs[1], node.optional_input(2), node.outputs[0]};
  Shape input = operands.input->shape;
  Shape weights = operands.weights->shape;
  if (deep == nullptr) {
    input.Insert(1, 1);
    weights.Insert(0, 1);
  }
  if (conv.windows[2].dilation != 1 || operands.weights->dtype != DType::kF32 || weights[3] != input[4]) return false;
  std::array<WindowAxis, 3> axes;
  for (int axis = 0; axis < 3; ++axis) axes[axis] = conv.windows[axis].Place(input[axis + 1], weights[axis]);
  if (!std::ranges::all_of(axes, HasModestPadding)) return false;

  // The kernel's depth and rows are the taps. Its columns and input channels lie together, in weights and volume alike.
  const Shape strides = weights.Strides();
  const Filter filter{
      {weights[4], 1}, {weights[0], strides[0]}, {weights[1], strides[1]}, {weights[2] * weights[3], strides[3]}};
  const VolumeProduct product(node, axes, Product(context.isa, operands, filter), conv.clamp, context);
  step.scratch_bytes = product.scratch_bytes();
  step.operations = 2 * weights.count() * (operands.output->count() / weights[4]);
  step.run = product;
  return true;
}

}  // namespace tl::cpu
