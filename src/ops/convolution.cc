#include "ops/convolution.h"

#include "base/checked.h"
#include "ops/convolution_3d.h"
#include "ops/product.h"

namespace tl {
namespace {

void RequireChannels(bool fit, const Shape& input, const Shape& weights) {
  Require(fit, "the channels of input {} do not fit weights {}", input, weights);
}

// For weights that read `depth` channels of an NHWC input.
int64_t CountGroups(const Shape& input, int64_t depth, const Shape& weights) {
  if (input[3] == depth) return 1;
  RequireChannels(depth > 0 && input[3] > 0 && input[3] % depth == 0, input, weights);
  return input[3] / depth;
}

// The window of the forward convolution, which must lead from `output` back to `input`.
WindowAxis PlaceTransposed(const Window& window, int64_t input, int64_t kernel, int64_t output) {
  const WindowAxis axis = window.Place(output, kernel);
  Require(axis.output == input, "the model fixes an output size of {}, which needs an input size of {}, not {}", output,
          axis.output, input);
  return axis;
}

int64_t TransposedSize(const Window& window, int64_t input, int64_t kernel) {
  const int64_t extent = window.Place(input, kernel).extent();
  if (window.same || input == 0) return CheckedMul(input, window.stride);
  return CheckedAdd(CheckedMul(input - 1, window.stride), extent - window.pad_before - window.pad_after);
}

// Input 3 of a transposed convolution.
Shape GivenOutputShape(const InferContext& context, int64_t channels) {
  const Shape& input = context.input(0).shape;
  Require(context.input(3).count() == input.rank(), "the output's shape has {} numbers, expected {}",
          context.input(3).count(), input.rank());
  const Shape output(context.input_value(3).Integers());
  output.CheckSize();
  Require(output[0] == input[0] && output.back() == channels,
          "the model fixes the output's shape at {}, which does not fit input {} and weights {}", output, input,
          context.input(1).shape);
  return output;
}

PortableProduct ProductOf(const ConvGeometry& geometry, const Clamp& clamp) {
  return {.batch = geometry.batch,
          .axes = {WindowAxis{}, geometry.rows, geometry.columns},
          .input_channels = geometry.input_channels,
          .output_channels = geometry.output_channels,
          .groups = geometry.groups,
          .clamp = clamp};
}

PortableProduct ProductOf(const Conv3D& op, const Shape& input, const Shape& weights) {
  RequireChannels(input[4] == weights[3], input, weights);
  PortableProduct product{.batch = input[0],
                          .input_channels = input[4],
                          .output_channels = weights[4],
                          .layout = PortableProduct::Layout::kTIO,
                          .clamp = op.clamp};
  for (int i = 0; i < 3; ++i) product.axes[i] = op.windows[i].Place(input[i + 1], weights[i]);
  return product;
}

PortableProduct ProductOf(const TransposedConv3D& op, const Shape& input, const Shape& weights, const Shape& output) {
  RequireChannels(input[4] == weights[4], input, weights);
  PortableProduct product{.batch = input[0],
                          .input_channels = input[4],
                          .output_channels = weights[3],
                          .layout = PortableProduct::Layout::kTOI,
                          .transposed = true,
                          .clamp = op.clamp};
  for (int i = 0; i < 3; ++i) product.axes[i] = PlaceTransposed(op.windows[i], input[i + 1], weights[i], output[i + 1]);
  return product;
}

}  // namespace

ConvGeometry Conv::Geometry(const Shape& input, const Shape& weights) const {
  const int64_t channels = input[3];
  const Shape kernel = layout == Layout::kHWIO ? weights.Part(0, 3) : weights.Part(1, 4);
  ConvGeometry geometry{input[0], rows.Place(input[1], kernel[0]), columns.Place(input[2], kernel[1]), channels,
                        weights[channel_axis()]};
  if (layout == Layout::k1HWO) {
    Require(weights[0] == 1, "depthwise weights have shape {}, expected a first dimension of 1", weights);
    RequireChannels(channels > 0 || weights[3] == 0, input, weights);
    geometry.groups = std::max<int64_t>(channels, 1);
  } else {
    geometry.groups = CountGroups(input, kernel[2], weights);
  }
  RequireChannels(geometry.output_channels % geometry.groups == 0, input, weights);
  return geometry;
}

void Conv::Infer(InferContext& context) const {
  context.ExpectInputs(2, 3);
  const Shape& input = context.input(0, 4).shape;
  const ConvGeometry g = Geometry(input, context.input(1, 4).shape);
  InferProduct(context, channel_axis(), {g.batch, g.rows.output, g.columns.output, g.output_channels});
}

void Conv::Run(RunContext& context) const {
  PortableProduct product = ProductOf(Geometry(context.input(0).shape, context.input(1).shape), clamp);
  if (layout == Layout::k1HWO) product.layout = PortableProduct::Layout::kDepthwiseTO;
  if (layout == Layout::kHWIO) product.layout = PortableProduct::Layout::kTIO;
  product.Run(context);
}

ConvGeometry TransposedConv::Geometry(const Shape& input, const Shape& weights, const Shape& output) const {
  const int64_t groups = CountGroups(input, weights[3], weights);
  RequireChannels(groups == 1 || (grouped && weights[0] % groups == 0), input, weights);
  return {input[0],
          PlaceTransposed(rows, input[1], weights[1], output[1]),
          PlaceTransposed(columns, input[2], weights[2], output[2]),
          input[3],
          weights[0],
          groups};
}

void TransposedConv::Infer(InferContext& context) const {
  context.ExpectInputs(2, 4);
  const Shape& input = context.input(0, 4).shape;
  const Shape& weights = context.input(1, 4).shape;
  const Shape output = context.has_input(3) ? GivenOutputShape(context, weights[0])
                                            : Shape{input[0], TransposedSize(rows, input[1], weights[1]),
                                                    TransposedSize(columns, input[2], weights[2]), weights[0]};
  InferProduct(context, 0, output);
  Geometry(input, weights, output);
}

void TransposedConv::Run(RunContext& context) const {
  PortableProduct product =
      ProductOf(Geometry(context.input(0).shape, context.input(1).shape, context.output().shape), clamp);
  product.transposed = true;
  product.Run(context);
}

void Conv3D::Infer(InferContext& context) const {
  context.ExpectInputs(2, 3);
  context.ExpectType(0, DType::kF32);
  const Shape& input = context.input(0, 5).shape;
  const PortableProduct p = ProductOf(*this, input, context.input(1, 5).shape);
  InferProduct(context, 4, {p.batch, p.axes[0].output, p.axes[1].output, p.axes[2].output, p.output_channels});
}

void Conv3D::Run(RunContext& context) const {
  ProductOf(*this, context.input(0).shape, context.input(1).shape).Run(context);
}

void TransposedConv3D::Infer(InferContext& context) const {
  context.ExpectInputs(4);
  context.ExpectType(0, DType::kF32);
  const Shape& input = context.input(0, 5).shape;
  const Shape& weights = context.input(1, 5).shape;
  InferProduct(context, 3, GivenOutputShape(context, weights[3]));
  ProductOf(*this, input, weights, context.output().shape);
}

void TransposedConv3D::Run(RunContext& context) const {
  ProductOf(*this, context.input(0).shape, context.input(1).shape, context.output().shape).Run(context);
}

}  // namespace tl
