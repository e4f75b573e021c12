// Convolutions, transposed convolutions and dense layers, each as one or more Products.
#include "base/checked.h"
#include "cpu/layers/layer.h"
#include "ops/convolution.h"
#include "ops/elementwise.h"

namespace tl::cpu {
namespace {

// Along one axis, step j of a part writes output first_output + j * output_step. It reads from input
// first_input + j * input_step on.
struct Walk {
  int64_t first_output = 0;
  int64_t output_step = 1;
  int64_t first_input = 0;
  int64_t input_step = 1;
  int64_t dilation = 1;

  static Walk Of(const WindowAxis& axis) { return {0, 1, -axis.pad_before, axis.stride, axis.dilation}; }

  int64_t StepsBefore(int64_t output) const {
    return output_step == 1 ? output : CeilDiv(std::max<int64_t>(0, output - first_output), output_step);
  }
};

// A group of a convolution, or the outputs of a transposed one that the same taps reach.
struct Part {
  Filter filter;
  Walk rows;
  Walk columns;
  int64_t first_input_channel = 0;
};

class ProductLayer final : public Layer {
 public:
  ProductLayer(const PlanNode& node, const ProductOperands& operands, const Clamp& clamp,
               const std::vector<Part>& parts, const Context& context)
      : finishing_(*operands.output, clamp), can_add_(clamp == Clamp()) {
    Connect(node);
    writes_any_encoding = Is8Bit(output->dtype);
    for (const Part& part : parts) {
      const Product product(context.isa, operands, part.filter, parts[0].filter);
      parts_.push_back({part, product, product.PackConstant(context)});
      encoding = product.input_encoding();
      reads_past_end |= product.reads_past_end();
      weight_bytes += product.packed_bytes();
      can_add_ &= part.rows.output_step * part.columns.output_step == 1;
    }
  }

  // For after the shapes are settled.
  void CountWork() {
    for (const PackedPart& part : parts_) {
      const Filter& filter = part.filter;
      const int64_t pixels = part.rows.StepsBefore(output_shape.height) * part.columns.StepsBefore(output_shape.width);
      row_cycles += part.product.cost() * static_cast<double>(pixels) / static_cast<double>(output_shape.height);
      operations += 2 * output_shape.batch * pixels * filter.channels.size * filter.rows.size * filter.columns.size *
                    filter.depth.size;
    }
  }

  bool Absorb(const PlanNode& node) override {
    const auto* add = node.op().As<Binary>();
    if (!can_add_ || encoding != Encoding::kFloat || add == nullptr || add->kind != Binary::Kind::kAdd) return false;
    const PlanValue* other = node.inputs[node.inputs[0] == output ? 1 : 0];
    if (other->shape != output->shape) return false;
    residual_ = other;
    can_add_ = false;
    output = node.outputs[0];
    finishing_ = Finishing(*output, add->clamp);
    name += " + Add";
    nodes.push_back(&node);
    return true;
  }

  void Run(const LayerCall& call) const override {
    const int64_t count = std::ssize(parts_);
    if (count >= 4 * call.share.count) {
      for (int64_t i = call.share.Begin(count); i < call.share.End(count); ++i) RunPart(parts_[i], call, {});
    } else {
      for (const PackedPart& part : parts_) RunPart(part, call, call.share);
    }
  }

 private:
  struct PackedPart : Part {
    Product product;
    std::shared_ptr<const std::byte> packed;
  };

  void RunPart(const PackedPart& part, const LayerCall& call, Share share) const {
    const int64_t first_step = part.rows.StepsBefore(call.rows.begin);
    const int64_t first_row = part.rows.first_output + first_step * part.rows.output_step;
    const int64_t input_size = SizeOf(encoding);
    const int64_t output_size = SizeOf(call.output.encoding);
    const int64_t input_pixel = input_shape.channels * input_size;
    const int64_t output_pixel = output_shape.channels * output_size;

    PanelTask task;
    task.width = part.columns.StepsBefore(output_shape.width);
    task.count = task.width * (part.rows.StepsBefore(call.rows.end) - first_step);
    if (task.count == 0) return;
    task.input = {call.input.Row(part.rows.first_input + first_step * part.rows.input_step) +
                      part.columns.first_input * input_pixel + part.first_input_channel * input_size,
                  part.columns.input_step * input_pixel, part.rows.input_step * call.input.row_stride};
    task.output = {
        call.output.Row(first_row) + part.columns.first_output * output_pixel + part.filter.first_channel * output_size,
        part.columns.output_step * output_pixel, part.rows.output_step * call.output.row_stride};
    task.taps.row_stride = part.rows.dilation * call.input.row_stride;
    task.taps.column_stride = part.columns.dilation * input_pixel;
    task.finish = finishing_.In(call.output.encoding);
    task.scales = scale_per_row ? call.scales + first_row : call.scales;
    task.scale_stride = scale_per_row ? 1 : 0;
    if (residual_ != nullptr) {
      const int64_t pixel = (call.image * output_shape.height + first_row) * output_shape.width;
      task.residual = residual_->as<std::byte>() + pixel * output_pixel + part.filter.first_channel * output_size;
    }
    part.product.Multiply(task, part.packed.get(), share);
  }

  std::vector<PackedPart> parts_;
  Finishing finishing_;
  bool can_add_;
  const PlanValue* residual_ = nullptr;
};

Filter OhwiFilter(const ConvGeometry& geometry, int64_t channels, int64_t depth) {
  const int64_t height = geometry.rows.kernel;
  const int64_t width = geometry.columns.kernel;
  return {{channels, height * width * depth}, {height, width * depth}, {width, depth}, {depth, 1}};
}

std::shared_ptr<ProductLayer> MakeConv(const PlanNode& node, const Conv& conv, const ProductOperands& operands,
                                       const Context& context) {
  const ConvGeometry geometry = conv.Geometry(operands.input->shape, operands.weights->shape);
  if (!HasModestPadding(geometry.rows) || !HasModestPadding(geometry.columns)) return nullptr;
  const int64_t channels = geometry.output_channels / geometry.groups;
  const int64_t depth = geometry.input_channels / geometry.groups;
  Filter filter = OhwiFilter(geometry, channels, depth);
  if (conv.layout == Conv::Layout::k1HWO) {
    filter.channels.stride = 1;
    filter.rows.stride *= geometry.output_channels;
    filter.columns.stride *= geometry.output_channels;
  }
  filter.joined = geometry.groups == 1 && geometry.columns.dilation == 1;
  std::vector<Part> parts;
  for (int64_t group = 0; group < geometry.groups; ++group) {
    filter.first_channel = group * channels;
    filter.first = filter.first_channel * filter.channels.stride;
    parts.push_back({filter, Walk::Of(geometry.rows), Walk::Of(geometry.columns), group * depth});
  }
  auto layer = std::make_shared<ProductLayer>(node, operands, conv.clamp, parts, context);
  layer->name += " " + Describe(geometry.rows, geometry.columns);
  layer->rows = Reach::Of(geometry.rows);
  layer->columns = Reach::Of(geometry.columns);
  return layer;
}

// The outputs `phase`, phase + stride, ... of a transposed convolution are a plain one, with every stride-th tap in
// reverse. Narrows `taps` to those, and moves `first` to the first of them.
Walk PhaseOf(const WindowAxis& axis, int64_t phase, Filter::Axis& taps, int64_t& first) {
  const int64_t lowest = (phase + axis.pad_before) % axis.stride;
  const int64_t count = CeilDiv(std::max<int64_t>(0, axis.kernel - lowest), axis.stride);
  const int64_t back = std::max<int64_t>(count - 1, 0);
  if (count > 0) first += (lowest + back * axis.stride) * taps.stride;
  taps = {count, -axis.stride * taps.stride};
  return {phase, axis.stride, (phase + axis.pad_before) / axis.stride - back, 1, 1};
}

std::shared_ptr<ProductLayer> MakeTransposedConv(const PlanNode& node, const TransposedConv& conv,
                                                 const ProductOperands& operands, const Context& context) {
  constexpr int64_t kMostStride = 64;
  const ConvGeometry geometry = conv.Geometry(operands.input->shape, operands.weights->shape, operands.output->shape);
  for (const WindowAxis& axis : {geometry.rows, geometry.columns}) {
    if (axis.dilation != 1 || axis.stride > kMostStride || !HasModestPadding(axis)) return nullptr;
  }
  const Shape& weights = operands.weights->shape;
  if (weights[3] != operands.input->shape[3]) return nullptr;
  std::vector<Part> parts;
  for (int64_t row = 0; row < geometry.rows.stride; ++row) {
    for (int64_t column = 0; column < geometry.columns.stride; ++column) {
      Part& part = parts.emplace_back(Part{OhwiFilter(geometry, weights[0], weights[3])});
      part.filter.joined = true;
      part.rows = PhaseOf(geometry.rows, row, part.filter.rows, part.filter.first);
      part.columns = PhaseOf(geometry.columns, column, part.filter.columns, part.filter.first);
    }
  }
  auto layer = std::make_shared<ProductLayer>(node, operands, conv.clamp, parts, context);
  const auto reach = [](const WindowAxis& axis) {
    return Reach{1, axis.stride, axis.pad_before, CeilDiv(axis.kernel, axis.stride) - 1, 1};
  };
  layer->name += " " + Describe(geometry.rows, geometry.columns);
  layer->rows = reach(geometry.rows);
  layer->columns = reach(geometry.columns);
  return layer;
}

std::shared_ptr<ProductLayer> MakeDense(const PlanNode& node, const ProductOperands& operands, const Clamp& clamp,
                                        bool weights_by_channel, const Context& context) {
  const int64_t channels = operands.output->shape.back();
  const int64_t depth = operands.weights->count() / channels;
  const Filter filter = weights_by_channel ? Filter{.channels = {channels, depth}, .depth = {depth, 1}}
                                           : Filter{.channels = {channels, 1}, .depth = {depth, channels}};
  auto layer = std::make_shared<ProductLayer>(node, operands, clamp, std::vector{Part{filter}}, context);
  layer->output_shape = {1, operands.output->count() / channels, 1, channels};
  layer->input_shape = {1, layer->output_shape.height, 1, depth};
  layer->scale_per_row = layer->is_dynamic();
  return layer;
}

}  // namespace

LayerPtr MakeProductLayer(const PlanNode& node, const Context& context) {
  const auto* conv = node.op().As<Conv>();
  const auto* transposed = node.op().As<TransposedConv>();
  const auto* dense = node.op().As<Dense>();
  const auto* matmul = node.op().As<MatMul>();
  if (conv == nullptr && transposed == nullptr && dense == nullptr && matmul == nullptr) return nullptr;
  const std::optional<ProductOperands> operands = ConstantOperands(node);
  if (!operands) return nullptr;
  const Shape& weights = operands->weights->shape;

  std::shared_ptr<ProductLayer> layer;
  if (conv != nullptr) {
    layer = MakeConv(node, *conv, *operands, context);
  } else if (transposed != nullptr) {
    layer = MakeTransposedConv(node, *transposed, *operands, context);
  } else if (dense != nullptr) {
    layer = MakeDense(node, *operands, dense->clamp, true, context);
  } else if (!matmul->transpose_a && weights.Count(0, weights.rank() - 2) == 1) {
    layer = MakeDense(node, *operands, {}, matmul->transpose_b, context);
  }
  if (layer) layer->CountWork();
  return layer;
}

}  // namespace tl::cpu
