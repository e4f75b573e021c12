#include "ops/pad.h"

#include "base/checked.h"

namespace tl {
namespace {

// Peels off both margins of each axis in turn, which leaves the box that the input fills.
void PadWithValue(const CopyContext& context, const Margins& margins) {
  const Shape& input = context.input(0).shape;
  Shape box = context.output().shape;
  const Shape strides = box.Strides();
  const Shape still = Shape::Filled(input.rank(), 0);
  const int value = context.has_input(2) ? 2 : StridedCopy::kZero;
  int64_t corner = 0;
  for (int axis = 0; axis < input.rank(); ++axis) {
    box[axis] = margins.before[axis];
    context.Emit(StridedCopy{.input = value, .to = corner}.Add(box, still, strides));
    corner += margins.before[axis] * strides[axis];
    box[axis] = margins.after[axis];
    context.Emit(StridedCopy{.input = value, .to = corner + input[axis] * strides[axis]}.Add(box, still, strides));
    box[axis] = input[axis];
  }
  context.Emit(StridedCopy{.to = corner}.Add(box, input.Strides(), strides));
}

// Each axis is a mirror image, the input, and a mirror image; the images leave out `edge` elements.
void PadWithMirror(const CopyContext& context, const Margins& margins, int64_t edge, const StridedCopy& outer = {},
                   int axis = 0) {
  const Shape& input = context.input(0).shape;
  if (outer.count() == 0) return;
  if (axis == input.rank()) return context.Emit(outer);
  const int64_t from_stride = input.Strides()[axis];
  const int64_t to_stride = context.output().shape.Strides()[axis];
  const auto part = [&](int64_t count, int64_t from, int64_t direction, int64_t to) {
    StridedCopy copy = outer;
    copy.from += from * from_stride;
    copy.to += to * to_stride;
    PadWithMirror(context, margins, edge, copy.Add(count, direction * from_stride, to_stride), axis + 1);
  };
  const int64_t before = margins.before[axis];
  part(before, before - 1 + edge, -1, 0);
  part(input[axis], 0, 1, before);
  part(margins.after[axis], input[axis] - 1 - edge, -1, before + input[axis]);
}

}  // namespace

Pad::Amounts Pad::Geometry(const Shape& input, const Tensor& paddings) const {
  const Margins margins = MarginsOf(paddings, input.rank());
  for (int axis = 0; axis < input.rank() && mode != Mode::kConstant; ++axis) {
    const int64_t most = std::max<int64_t>(0, input[axis] - (mode == Mode::kReflect ? 1 : 0));
    const int64_t wanted = std::max(margins.before[axis], margins.after[axis]);
    Require(wanted <= most, "cannot mirror {} elements of axis {} of shape {}", wanted, axis, input);
  }
  return margins;
}

void Pad::Infer(InferContext& context) const {
  context.ExpectInputs(2, mode == Mode::kConstant ? 3 : 2);
  const TensorType& x = context.input(0);
  if (context.has_input(2)) ExpectElement(context, 2);
  const Margins margins = Geometry(x.shape, context.input_value(1));
  Shape shape = x.shape;
  for (int axis = 0; axis < x.rank(); ++axis) {
    shape[axis] = CheckedAdd(shape[axis], CheckedAdd(margins.before[axis], margins.after[axis]));
  }
  context.SetOutput(0, x.dtype, shape);
}

void Pad::Copies(const CopyContext& context) const {
  const Margins margins = Geometry(context.input(0).shape, context.input_value(1));
  if (mode == Mode::kConstant) {
    PadWithValue(context, margins);
  } else {
    PadWithMirror(context, margins, mode == Mode::kReflect ? 1 : 0);
  }
}

void Dilate::Infer(InferContext& context) const {
  context.ExpectInputs(3);
  const TensorType& x = context.input(0);
  ExpectElement(context, 2);
  const Shape distances = PerAxis(context.input_value(1), x.shape, "the list of dilations");
  Shape shape = x.shape;
  for (int axis = 0; axis < x.rank(); ++axis) {
    Require(distances[axis] >= 1, "a dilation is {}, expected 1 or more", distances[axis]);
    if (shape[axis] > 0) shape[axis] = CheckedAdd(CheckedMul(shape[axis] - 1, distances[axis]), 1);
  }
  context.SetOutput(0, x.dtype, shape);
}

void Dilate::Copies(const CopyContext& context) const {
  const Shape& input = context.input(0).shape;
  const Shape distances = ListOf(context.input_value(1));
  Shape strides = context.output().shape.Strides();
  for (int axis = 0; axis < input.rank(); ++axis) strides[axis] *= input[axis] > 1 ? distances[axis] : 0;
  context.EmitFill(2, true);
  context.Emit(StridedCopy().Add(input, input.Strides(), strides));
}

}  // namespace tl
