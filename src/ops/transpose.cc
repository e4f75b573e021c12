#include "ops/transpose.h"

#include "base/checked.h"
#include "ops/integer_list.h"

namespace tl {
namespace {

Shape Permuted(const Shape& list, const Shape& axes) {
  Shape result;
  for (const int64_t axis : axes) result.Append(list[static_cast<int>(axis)]);
  return result;
}

void EmitTransposed(const CopyContext& context, const Shape& input, const Shape& axes) {
  const Shape output = Permuted(input, axes);
  context.Emit(StridedCopy().Add(output, Permuted(input.Strides(), axes), output.Strides()));
}

// Each axis is its last `shifts` elements, and then the others.
void EmitRolled(const CopyContext& context, const Shape& shifts, const StridedCopy& outer = {}, int axis = 0) {
  const Shape& shape = context.input(0).shape;
  if (outer.count() == 0) return;
  if (axis == shape.rank()) return context.Emit(outer);
  const int64_t stride = shape.Strides()[axis];
  const int64_t rest = shape[axis] - shifts[axis];
  StridedCopy wrapped = outer;
  wrapped.from += rest * stride;
  EmitRolled(context, shifts, wrapped.Add(shifts[axis], stride, stride), axis + 1);
  StridedCopy moved = outer;
  moved.to += shifts[axis] * stride;
  EmitRolled(context, shifts, moved.Add(rest, stride, stride), axis + 1);
}

const Shape& BlockedImage(const InferContext& context, int64_t block) {
  context.ExpectInputs(1);
  Require(block >= 1, "the block size is {}, expected 1 or more", block);
  return context.input(0, 4).shape;
}

// The operands of SpaceToBatch and BatchToSpace.
struct Blocks {
  Blocks(const Shape& shape, const Tensor& block_sizes, const Tensor& pairs)
      : sizes(ListOf(block_sizes)), margins(MarginsOf(pairs, sizes.rank())) {
    Require(sizes.rank() < shape.rank(), "shape {} has no batch and {} more axes", shape, sizes.rank());
    for (const int64_t size : sizes) Require(size >= 1, "a block size is {}, expected 1 or more", size);
    sizes.CheckSize();
  }

  int64_t Margin(int i) const { return CheckedAdd(margins.before[i], margins.after[i]); }

  // One copy for each element in the first block's worth of `space`: it takes all at the same place in their blocks.
  void ToBatches(const Shape& space, const Shape& batches, CopyContext::Sink emit) const {
    if (space.count() == 0) return;
    const Shape space_strides = space.Strides();
    const Shape batch_strides = batches.Strides();
    Shape starts = sizes;
    for (int i = 0; i < sizes.rank(); ++i) starts[i] = std::min(sizes[i], space[i + 1]);
    Shape start = Shape::Filled(sizes.rank(), 0);
    do {
      StridedCopy copy;
      copy.Add(space[0], space_strides[0], batch_strides[0]);
      int64_t place = 0;
      for (int i = 0; i < sizes.rank(); ++i) {
        const int64_t padded = start[i] + margins.before[i];
        const int64_t count = CeilDiv(space[i + 1] - start[i], sizes[i]);
        place = place * sizes[i] + padded % sizes[i];
        copy.from += start[i] * space_strides[i + 1];
        copy.to += padded / sizes[i] * batch_strides[i + 1];
        if (count > 1) copy.Add(count, sizes[i] * space_strides[i + 1], batch_strides[i + 1]);
      }
      copy.to += place * space[0] * batch_strides[0];
      emit(copy.Add(space_strides[sizes.rank()], 1, 1));
    } while (NextIndex(start, starts));
  }

  Shape sizes;
  Margins margins;
};

}  // namespace

Shape Transpose::Permutation(const Shape& input, const Tensor& permutation) {
  Shape axes = PerAxis(permutation, input, "the permutation");
  for (int i = 0; i < axes.rank(); ++i) {
    axes[i] = input.Axis(axes[i]);
    Require(std::count(axes.begin(), axes.begin() + i, axes[i]) == 0, "the permutation has axis {} twice", axes[i]);
  }
  return axes;
}

void Transpose::Infer(InferContext& context) const {
  context.ExpectInputs(2);
  const TensorType& x = context.input(0);
  context.SetOutput(0, x.dtype, Permuted(x.shape, Permutation(x.shape, context.input_value(1))));
}

void Transpose::Copies(const CopyContext& context) const {
  const Shape& input = context.input(0).shape;
  EmitTransposed(context, input, Permutation(input, context.input_value(1)));
}

void Reverse::Infer(InferContext& context) const {
  context.ExpectInputs(2);
  context.SetOutput(0, context.input(0).dtype, context.input(0).shape);
}

void Reverse::Copies(const CopyContext& context) const {
  const Shape& shape = context.input(0).shape;
  Shape strides = shape.Strides();
  StridedCopy copy;
  for (const int64_t given : ListOf(context.input_value(1))) {
    const int axis = shape.Axis(given);
    Require(strides[axis] >= 0, "axis {} is listed twice", given);
    copy.from += (shape[axis] - 1) * strides[axis];
    strides[axis] = -strides[axis];
  }
  context.Emit(copy.Add(shape, strides, shape.Strides()));
}

void Roll::Infer(InferContext& context) const {
  context.ExpectInputs(3);
  Require(context.input(1).shape == context.input(2).shape, "it has shifts of shape {} for axes of shape {}",
          context.input(1).shape, context.input(2).shape);
  context.SetOutput(0, context.input(0).dtype, context.input(0).shape);
}

void Roll::Copies(const CopyContext& context) const {
  const Shape& shape = context.input(0).shape;
  if (shape.count() == 0) return;
  Shape shifts = Shape::Filled(shape.rank(), 0);
  for (int64_t i = 0; i < context.input(1).count(); ++i) {
    const int axis = shape.Axis(context.input_value(2).IntegerAt(i));
    shifts[axis] = (shifts[axis] + context.input_value(1).IntegerAt(i) % shape[axis] + shape[axis]) % shape[axis];
  }
  EmitRolled(context, shifts);
}

void DepthToSpace::Infer(InferContext& context) const {
  const Shape& x = BlockedImage(context, block);
  Require(x[3] % block == 0 && x[3] / block % block == 0, "the input has {} channels, expected a multiple of {} x {}",
          x[3], block, block);
  context.SetOutput(0, context.input(0).dtype,
                    {x[0], CheckedMul(x[1], block), CheckedMul(x[2], block), x[3] / block / block});
}

void DepthToSpace::Copies(const CopyContext& context) const {
  const Shape& x = context.input(0).shape;
  EmitTransposed(context, {x[0] * x[1], x[2], block, x[3] / block}, {0, 2, 1, 3});
}

void SpaceToDepth::Infer(InferContext& context) const {
  const Shape& x = BlockedImage(context, block);
  Require(x[1] % block == 0 && x[2] % block == 0, "the input is {} x {}, expected multiples of {}", x[1], x[2], block);
  context.SetOutput(0, context.input(0).dtype,
                    {x[0], x[1] / block, x[2] / block, CheckedMul(CheckedMul(x[3], block), block)});
}

void SpaceToDepth::Copies(const CopyContext& context) const {
  const Shape& y = context.output().shape;
  EmitTransposed(context, {y[0] * y[1], block, y[2], y[3] / block}, {0, 2, 1, 3});
}

void SpaceToBatch::Infer(InferContext& context) const {
  context.ExpectInputs(3);
  Shape shape = context.input(0).shape;
  const Blocks blocks(shape, context.input_value(1), context.input_value(2));
  for (int i = 0; i < blocks.sizes.rank(); ++i) {
    const int64_t padded = CheckedAdd(shape[i + 1], blocks.Margin(i));
    Require(padded % blocks.sizes[i] == 0, "axis {} is {} with its padding, expected a multiple of {}", i + 1, padded,
            blocks.sizes[i]);
    shape[i + 1] = padded / blocks.sizes[i];
  }
  shape[0] = CheckedMul(shape[0], blocks.sizes.count());
  context.SetOutput(0, context.input(0).dtype, shape);
}

void SpaceToBatch::Copies(const CopyContext& context) const {
  const Shape& space = context.input(0).shape;
  const Blocks blocks(space, context.input_value(1), context.input_value(2));
  if (context.output().count() > space.count()) context.EmitFill(StridedCopy::kZero, true);
  blocks.ToBatches(space, context.output().shape, [&](const StridedCopy& copy) { context.Emit(copy); });
}

void BatchToSpace::Infer(InferContext& context) const {
  context.ExpectInputs(3);
  Shape shape = context.input(0).shape;
  const Blocks blocks(shape, context.input_value(1), context.input_value(2));
  Require(shape[0] % blocks.sizes.count() == 0, "the batch is {}, expected a multiple of {}", shape[0],
          blocks.sizes.count());
  shape[0] /= blocks.sizes.count();
  for (int i = 0; i < blocks.sizes.rank(); ++i) {
    const int64_t whole = CheckedMul(shape[i + 1], blocks.sizes[i]);
    Require(blocks.Margin(i) <= whole, "cannot crop {} of the {} elements of axis {}", blocks.Margin(i), whole, i + 1);
    shape[i + 1] = whole - blocks.Margin(i);
  }
  context.SetOutput(0, context.input(0).dtype, shape);
}

void BatchToSpace::Copies(const CopyContext& context) const {
  const Shape& space = context.output().shape;
  const Blocks blocks(space, context.input_value(1), context.input_value(2));
  blocks.ToBatches(space, context.input(0).shape, [&](const StridedCopy& copy) { context.Emit(Backwards(copy)); });
}

}  // namespace tl
