#include "ops/gather.h"

#include <cstring>

#include "ops/integer_list.h"
#include "ops/strided_copy.h"

namespace tl {
namespace {

inline int64_t CheckedIndex(const Tensor& indices, int64_t at, int64_t limit) {
  const int64_t index = indices.dtype == DType::kI32   ? indices.as<int32_t>()[at]
                        : indices.dtype == DType::kI64 ? indices.as<int64_t>()[at]
                                                       : indices.IntegerAt(at);
  if (index < 0 || index >= limit) Invalid("index {} is out of range for an axis of size {}", index, limit);
  return index;
}

}  // namespace

void CheckIndices(const Tensor& indices, int64_t limit) {
  const int64_t count = indices.count();
  for (int64_t i = 0; i < count; ++i) CheckedIndex(indices, i, limit);
}

Positions::Positions(const TensorType& indices, const Shape& tensor) : tensor_(tensor) {
  ExpectIndices(indices);
  Require(indices.rank() >= 1 && indices.shape.back() <= tensor.rank(),
          "indices of shape {} are no positions in shape {}", indices.shape, tensor);
  depth_ = static_cast<int>(indices.shape.back());
  slices_ = indices.shape.Part(0, indices.rank() - 1);
  count_ = slices_.count();
  slice_size_ = tensor.Count(depth_, tensor.rank());
  for (int axis = depth_; axis < tensor.rank(); ++axis) slices_.Append(tensor[axis]);
}

bool Positions::IsInside(const Tensor& indices, int64_t i) const {
  for (int axis = 0; axis < depth_; ++axis) {
    const int64_t index = indices.IntegerAt(i * depth_ + axis);
    if (index < 0 || index >= tensor_[axis]) return false;
  }
  return true;
}

int64_t Positions::Offset(const Tensor& indices, int64_t i) const {
  int64_t slice = 0;
  for (int axis = 0; axis < depth_; ++axis)
    slice = slice * tensor_[axis] + CheckedIndex(indices, i * depth_ + axis, tensor_[axis]);
  return slice * slice_size();
}

GatherGeometry Gather::Geometry(const Shape& input, const Shape& indices) const {
  const int along = input.Axis(axis);
  const int64_t shared = batch_dims < 0 ? batch_dims + indices.rank() : batch_dims;
  Require(shared >= 0 && shared <= std::min(along, indices.rank()),
          "batch_dims is {}, with axis {} and indices of shape {}", batch_dims, axis, indices);
  const int lead = static_cast<int>(shared);
  Require(input.Part(0, lead) == indices.Part(0, lead), "shapes {} and {} differ in their {} batch dimensions", input,
          indices, lead);
  Shape output = input.Part(0, along);
  for (const int64_t dim : indices.Part(lead, indices.rank())) output.Append(dim);
  for (const int64_t dim : input.Part(along + 1, input.rank())) output.Append(dim);
  return {input.Count(0, lead),
          input.Count(lead, along),
          input[along],
          indices.Count(lead, indices.rank()),
          input.Count(along + 1, input.rank()),
          output};
}

void Gather::Infer(InferContext& context) const {
  context.ExpectInputs(2);
  ExpectIndices(context.input(1));
  context.SetOutput(0, context.input(0).dtype, Geometry(context.input(0).shape, context.input(1).shape).output);
}

void Gather::Run(RunContext& context) const {
  const Tensor& x = context.input(0);
  const Tensor& indices = context.input(1);
  const GatherGeometry g = Geometry(x.shape, indices.shape);
  CheckIndices(indices, g.choices);
  for (int64_t row = 0; row < g.batch * g.outer; ++row) {
    for (int64_t i = 0; i < g.indices; ++i) {
      const int64_t choice = indices.IntegerAt(row / g.outer * g.indices + i);
      CopyElements(context.output(), (row * g.indices + i) * g.inner, x, (row * g.choices + choice) * g.inner, g.inner);
    }
  }
}

void GatherAlong::Infer(InferContext& context) const {
  context.ExpectInputs(3);
  ExpectIndices(context.input(1));
  const Gather gather{ScalarOf(context.input_value(2)), batch_dims};
  context.SetOutput(0, context.input(0).dtype, gather.Geometry(context.input(0).shape, context.input(1).shape).output);
}

void GatherAlong::Run(RunContext& context) const { Gather{ScalarOf(context.input(2)), batch_dims}.Run(context); }

void GatherNd::Infer(InferContext& context) const {
  context.ExpectInputs(2);
  context.SetOutput(0, context.input(0).dtype, Positions(context.input(1), context.input(0).shape).slices());
}

void GatherNd::Run(RunContext& context) const {
  const Positions positions(context.input(1), context.input(0).shape);
  const Tensor& x = context.input(0);
  const Tensor& indices = context.input(1);
  const int64_t size = SizeOf(x.dtype);
  const int64_t bytes = positions.slice_size() * size;
  auto* y = context.output().as<std::byte>();
  for (int64_t i = 0; i < positions.count(); ++i) {
    if (skips_outside && !positions.IsInside(indices, i)) {
      std::fill_n(y + i * bytes, bytes, std::byte{0});
      continue;
    }
    const std::byte* slice = x.as<std::byte>() + positions.Offset(indices, i) * size;
    // Slices are often single words, for which a call would cost more than the copy.
    bytes == 4 ? std::memcpy(y + i * 4, slice, 4) : std::memcpy(y + i * bytes, slice, static_cast<size_t>(bytes));
  }
}

void EmbeddingLookup::Infer(InferContext& context) const {
  context.ExpectInputs(2);
  const TensorType& table = context.input(0);
  ExpectIndices(context.input(1));
  Require(Is8Bit(table.dtype) && table.rank() >= 1 && table.quantization, "the table is {}, expected quantised rows",
          table.ToString());
  const Quantization& quantization = *table.quantization;
  Require(quantization.per_tensor() || (quantization.axis == 0 && std::ssize(quantization.scales) == table.shape[0]),
          "the table has {} scales along axis {}, expected one for each row", quantization.scales.size(),
          quantization.axis);
  context.SetOutput(0, DType::kF32, Gather().Geometry(table.shape, context.input(1).shape).output);
}

void EmbeddingLookup::Run(RunContext& context) const {
  const Tensor& table = context.input(0);
  const int64_t width = table.shape.Count(1, table.rank());
  float* y = context.output().as<float>();
  for (int64_t i = 0; i < context.input(1).count(); ++i) {
    const int64_t row = CheckedIndex(context.input(1), i, table.shape[0]);
    const auto real = [scale = table.quantization->scale(row), zero = table.quantization->zero_point(row)](
                          int32_t stored) { return static_cast<float>(stored - zero) * scale; };
    const auto expand = [&](const auto* stored) { y = std::transform(stored, stored + width, y, real); };
    table.dtype == DType::kI8 ? expand(table.as<int8_t>() + row * width) : expand(table.as<uint8_t>() + row * width);
  }
}

void ReverseSequence::Infer(InferContext& context) const {
  context.ExpectInputs(2);
  const TensorType& x = context.input(0);
  const int batch = x.shape.Axis(batch_axis);
  Require(batch != x.shape.Axis(sequence_axis), "axis {} is both the batch and the sequence", batch);
  ExpectIndices(context.input(1));
  Require(context.input(1, 1).count() == x.shape[batch], "it has {} lengths for a batch of {}",
          context.input(1).count(), x.shape[batch]);
  context.SetOutput(0, x.dtype, x.shape);
}

void ReverseSequence::Run(RunContext& context) const {
  const Tensor& x = context.input(0);
  const int batch = x.shape.Axis(batch_axis);
  const int sequence = x.shape.Axis(sequence_axis);
  const Shape strides = x.shape.Strides();
  const int64_t run = strides[std::max(batch, sequence)];
  for (int64_t at = 0; at < x.count(); at += run) {
    const int64_t length = context.input(1).IntegerAt(at / strides[batch] % x.shape[batch]);
    Require(length >= 0 && length <= x.shape[sequence], "a length is {}, expected 0 to {}", length, x.shape[sequence]);
    const int64_t step = at / strides[sequence] % x.shape[sequence];
    const int64_t source = step < length ? length - 1 - step : step;
    CopyElements(context.output(), at, x, at + (source - step) * strides[sequence], run);
  }
}

}  // namespace tl
