#include "ops/convolution.h"
#include "ops/product.h"

namespace tl {
namespace {

PortableProduct RowsTimesWeights(int64_t rows, int64_t depth, int64_t columns) {
  return {.axes = {WindowAxis{}, WindowAxis{}, WindowAxis{rows, rows}},
          .input_channels = depth,
          .output_channels = columns};
}

Shape BatchOf(const Shape& matrices) { return matrices.Part(0, matrices.rank() - 2); }

}  // namespace

Shape ProductShape(const Shape& a, const Shape& b, bool transpose_a, bool transpose_b) {
  Require(a.rank() >= 2 && b.rank() >= 2, "the inputs have shapes {} and {}, expected rank 2 or more", a, b);
  Require(a[a.rank() - (transpose_a ? 2 : 1)] == b[b.rank() - (transpose_b ? 1 : 2)],
          "matrices {} and {} cannot be multiplied", a, b);
  Shape product = Broadcast(BatchOf(a), BatchOf(b));
  product.Append(a[a.rank() - (transpose_a ? 1 : 2)]);
  product.Append(b[b.rank() - (transpose_b ? 2 : 1)]);
  return product;
}

std::vector<int64_t> BroadcastItems(const Shape& operand, const Shape& product) {
  const Shape batch = BatchOf(operand);
  const Shape broadcast = BatchOf(product);
  std::vector<int64_t> items(static_cast<size_t>(broadcast.count()));
  const int added = broadcast.rank() - batch.rank();
  const Shape strides = batch.Strides();
  const Shape broadcast_strides = broadcast.Strides();
  for (int axis = 0; axis < batch.rank(); ++axis) {
    for (int64_t i = 0; i < std::ssize(items); ++i) {
      items[i] += i / broadcast_strides[added + axis] % batch[axis] * strides[axis];
    }
  }
  return items;
}

void Dense::Infer(InferContext& context) const {
  context.ExpectInputs(2, 3);
  const Shape& input = context.input(0).shape;
  const Shape& weights = context.input(1, 2).shape;
  const int64_t depth = weights[1 - channel_axis()];
  const bool whole_rows = input.rank() > 0 && input.back() == depth;
  Require(whole_rows || (!keep_dims && depth > 0 && input.count() % depth == 0),
          "input {} does not divide into rows of {}, as weights {} need", input, depth, weights);
  Shape output = whole_rows ? input.Part(0, input.rank() - 1) : Shape{input.count() / depth};
  if (!keep_dims) output = {output.count()};
  output.Append(weights[channel_axis()]);
  InferProduct(context, channel_axis(), output, /*may_widen=*/true);
}

void Dense::Run(RunContext& context) const {
  const Shape& weights = context.input(1).shape;
  const int64_t columns = weights[channel_axis()];
  PortableProduct product = RowsTimesWeights(context.output().count() / columns, weights[1 - channel_axis()], columns);
  if (transposed) product.layout = PortableProduct::Layout::kTIO;
  product.clamp = clamp;
  product.Run(context);
}

void MatMul::Infer(InferContext& context) const {
  context.ExpectInputs(2);
  const Shape& b = context.input(1).shape;
  const Shape output = ProductShape(context.input(0).shape, b, transpose_a, transpose_b);
  if (context.output().dtype == DType::kI32) {
    context.ExpectType(0, DType::kI8);
    context.ExpectType(1, DType::kI8);
    context.SetOutput(0, DType::kI32, output);
  } else {
    InferProduct(context, b.rank() - (transpose_b ? 2 : 1), output);
  }
}

void MatMul::Run(RunContext& context) const {
  const Shape& a = context.input(0).shape;
  const Shape& output = context.output().shape;
  PortableProduct product =
      RowsTimesWeights(output[output.rank() - 2], a[a.rank() - (transpose_a ? 2 : 1)], output.back());
  product.batch = BatchOf(output).count();
  product.layout = transpose_b ? PortableProduct::Layout::kOTI : PortableProduct::Layout::kTIO;
  product.channels_first = transpose_a;
  product.input_items = BroadcastItems(a, output);
  product.weight_items = BroadcastItems(context.input(1).shape, output);
  product.Run(context);
}

}  // namespace tl
