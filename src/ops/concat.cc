#include "ops/concat.h"

#include <utility>

#include "base/checked.h"
#include "ops/integer_list.h"

namespace tl {
namespace {

Shape AtLeastList(const Shape& shape) { return shape.rank() == 0 ? Shape{1} : shape; }

// With everything before `axis` taken as rows, a row of the whole is one row of each part after another.
void JoinParts(const CopyContext& context, int parts, int64_t axis) {
  const Shape& whole = context.output().shape;
  const int64_t rows = whole.Count(0, whole.Axis(axis));
  int64_t at = 0;
  for (int i = 0; i < parts && rows > 0; ++i) {
    const int64_t width = context.input(i).count() / rows;
    context.Emit(StridedCopy{.input = i, .to = at}.Add(rows, width, whole.count() / rows).Add(width, 1, 1));
    at += width;
  }
}

void Part(const CopyContext& context, int axis) {
  const Shape& whole = context.input(0).shape;
  const int64_t rows = whole.Count(0, axis);
  int64_t at = 0;
  for (int i = 0; i < context.output_count() && rows > 0; ++i) {
    const int64_t width = context.output(i).count() / rows;
    context.Emit(StridedCopy{.output = i, .from = at}.Add(rows, whole.count() / rows, width).Add(width, 1, 1));
    at += width;
  }
}

void InferJoined(InferContext& context, int parts, int64_t axis) {
  Shape shape = AtLeastList(context.input(0).shape);
  const int along = shape.Axis(axis);
  for (int i = 1; i < parts; ++i) {
    context.ExpectType(i, context.input(0).dtype);
    Shape part = AtLeastList(context.input(i).shape);
    if (part.rank() == shape.rank()) part[along] = shape[along] = CheckedAdd(shape[along], part[along]);
    Require(part == shape, "cannot join shapes {} and {} along axis {}", context.input(0).shape, context.input(i).shape,
            axis);
  }
  context.SetOutput(0, context.input(0).dtype, shape);
}

}  // namespace

void Concat::Infer(InferContext& context) const { InferJoined(context, context.input_count(), axis); }

void Concat::Copies(const CopyContext& context) const { JoinParts(context, context.input_count(), axis); }

void ConcatAlong::Infer(InferContext& context) const {
  const int parts = context.input_count() - 1;
  Require(parts >= 1, "it has nothing to join");
  InferJoined(context, parts, ScalarOf(context.input_value(parts)));
}

void ConcatAlong::Copies(const CopyContext& context) const {
  const int parts = context.input_count() - 1;
  JoinParts(context, parts, ScalarOf(context.input_value(parts)));
}

void Pack::Infer(InferContext& context) const {
  const TensorType& first = context.input(0);
  for (int i = 1; i < context.input_count(); ++i) {
    context.ExpectType(i, first.dtype);
    Require(context.input(i).shape == first.shape, "cannot stack shapes {} and {}", first.shape,
            context.input(i).shape);
  }
  context.SetOutput(0, first.dtype, WithAxis(first.shape, axis, context.input_count()));
}

void Pack::Copies(const CopyContext& context) const { JoinParts(context, context.input_count(), axis); }

void Unpack::Infer(InferContext& context) const {
  context.ExpectInputs(1);
  const TensorType& x = context.input(0);
  Shape shape = x.shape;
  const int along = shape.Axis(axis);
  Require(shape[along] == context.output_count(), "axis {} of shape {} does not give {} outputs", axis, shape,
          context.output_count());
  shape.Erase(along);
  for (int i = 0; i < context.output_count(); ++i) context.SetOutput(i, x.dtype, shape);
}

void Unpack::Copies(const CopyContext& context) const { Part(context, context.input(0).shape.Axis(axis)); }

void Split::Infer(InferContext& context) const {
  context.ExpectInputs(2, 3);
  const TensorType& x = context.input(0);
  const int along = x.shape.Axis(ScalarOf(context.input_value(1)));
  const int parts = context.output_count();
  Require(parts > 0, "it has no outputs");
  std::vector<int64_t> sizes(parts, x.shape[along] / parts);
  if (context.has_input(2)) sizes = context.input_value(2).Integers();
  Require(std::ssize(sizes) == parts, "it has {} sizes for {} outputs", sizes.size(), parts);

  const auto open = std::ranges::find(sizes, -1);
  if (open != sizes.end()) *open = 0;
  int64_t left = x.shape[along];
  for (const int64_t size : sizes) {
    Require(size >= 0 && size <= left, "a part of size {} does not fit axis {} of shape {}", size, along, x.shape);
    left -= size;
  }
  if (open != sizes.end()) *open = std::exchange(left, 0);
  Require(left == 0, "{} parts leave over {} of axis {} of shape {}", parts, left, along, x.shape);

  Shape shape = x.shape;
  for (int i = 0; i < parts; ++i) {
    shape[along] = sizes[i];
    context.SetOutput(i, x.dtype, shape);
  }
}

void Split::Copies(const CopyContext& context) const {
  Part(context, context.input(0).shape.Axis(ScalarOf(context.input_value(1))));
}

}  // namespace tl
