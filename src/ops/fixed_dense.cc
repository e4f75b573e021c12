#include "ops/fixed_dense.h"

namespace tl {
namespace {

int32_t ByteAt(const Tensor& tensor, int64_t index) {
  return tensor.dtype == DType::kU8 ? tensor.as<uint8_t>()[index] : tensor.as<int8_t>()[index];
}

}  // namespace

void FixedDense::Infer(InferContext& context) const {
  context.ExpectInputs(2, 3);
  const TensorType& input = context.input(0);
  const TensorType& weights = context.input(1, 2);
  const int64_t width = weights.shape[0];
  Require(Is8Bit(input.dtype) && Is8Bit(weights.dtype), "it multiplies {} by {}, expected 8-bit integers", input.dtype,
          weights.dtype);
  Require(input.rank() > 0 && input.shape.back() == weights.shape[1], "an input of shape {} does not fit weights {}",
          input.shape, weights.shape);
  for (const int32_t zero_point : {input_zero_point, weights_zero_point}) {
    Require(zero_point >= -255 && zero_point <= 255, "a zero point is {}", zero_point);
  }
  Require(!multipliers.empty() && width % std::ssize(multipliers) == 0, "it has {} multipliers for {} outputs",
          multipliers.size(), width);
  if (context.has_input(2)) {
    context.ExpectType(2, DType::kI32);
    Require(context.input(2).count() == width, "the bias has shape {}, expected [{}]", context.input(2).shape, width);
  }
  Shape shape = input.shape;
  shape[shape.rank() - 1] = width;
  context.SetOutput(0, DType::kI32, shape);
}

void FixedDense::Run(RunContext& context) const {
  const Tensor& input = context.input(0);
  const Tensor& weights = context.input(1);
  const int64_t width = weights.shape[0];
  const int64_t depth = weights.shape[1];
  const int64_t run = width / std::ssize(multipliers);
  for (int64_t i = 0; i < context.output().count(); ++i) {
    const int64_t row = i / width;
    const int64_t column = i % width;
    uint32_t sum = context.has_input(2) ? context.input(2).as<uint32_t>()[column] : 0;
    for (int64_t k = 0; k < depth; ++k) {
      sum += static_cast<uint32_t>((ByteAt(input, row * depth + k) - input_zero_point) *
                                   (ByteAt(weights, column * depth + k) - weights_zero_point));
    }
    context.output().as<int32_t>()[i] = multipliers[column / run].Apply(static_cast<int32_t>(sum));
  }
}

}  // namespace tl
