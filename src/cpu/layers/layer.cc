#include "cpu/layers/layer.h"

#include "ops/convolution.h"

namespace tl::cpu {

ImageShape ImageShape::Of(const Shape& shape) {
  if (shape.rank() == 4) return {shape[0], shape[1], shape[2], shape[3]};
  return {1, shape.count() / shape.back(), 1, shape.back()};
}

bool Layer::needs_padding() const {
  const auto leaves = [](const Reach& reach, int64_t outputs, int64_t inputs) {
    const Range read = reach({0, outputs});
    return read.begin < 0 || read.end > inputs;
  };
  return leaves(rows, output_shape.height, input_shape.height) ||
         leaves(columns, output_shape.width, input_shape.width);
}

void Layer::Connect(const PlanNode& node, int operand) {
  name = node.op().name();
  nodes = {&node};
  input = node.inputs[operand];
  output = node.outputs[0];
  input_shape = ImageShape::Of(input->shape);
  output_shape = ImageShape::Of(output->shape);
  encoding = NativeEncoding(input->dtype);
}

std::optional<ProductOperands> ConstantOperands(const PlanNode& node) {
  const PlanValue* bias = node.optional_input(2);
  const ProductOperands operands{node.inputs[0], node.inputs[1], bias, node.outputs[0]};
  if (!node.inputs[1]->constant || (bias != nullptr && !bias->constant)) return {};
  const auto* conv = node.op().As<Conv>();
  const auto* dense = node.op().As<Dense>();
  const bool by_channel = (conv == nullptr || conv->channel_axis() == 0) && (dense == nullptr || !dense->transposed) &&
                          node.op().As<MatMul>() == nullptr;
  if (!Product::Supports(operands) && !Product::SupportsInt16(operands, by_channel)) return {};
  return operands;
}

bool HasModestPadding(const WindowAxis& axis) {
  return axis.Source(axis.output - 1, axis.kernel) + axis.pad_before <= 4 * axis.input + 256;
}

std::string Describe(const WindowAxis& rows, const WindowAxis& columns) {
  const int64_t stride = std::max(rows.stride, columns.stride);
  return fmt::format("{}x{}{}", rows.kernel, columns.kernel, stride > 1 ? fmt::format("/{}", stride) : "");
}

}  // namespace tl::cpu
