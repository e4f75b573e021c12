#include "ops/slice.h"

#include <bit>

#include "base/checked.h"
#include "ops/integer_list.h"

namespace tl {
namespace {

void CheckBox(const Shape& whole, const Shape& begin, const Shape& size) {
  for (int axis = 0; axis < whole.rank(); ++axis) {
    Require(begin[axis] >= 0 && size[axis] >= 0 && size[axis] <= whole[axis] - begin[axis],
            "{} elements from {} do not fit axis {} of shape {}", size[axis], begin[axis], axis, whole);
  }
}

// What a StridedSlice takes from each axis of its input.
class Selection {
 public:
  using Entry = FunctionRef<int64_t(int input, int64_t i)>;

  // Unless `locate`, it finds only the counts, and reads no more of begin and end than those need. So x[i] keeps a
  // static shape in a loop.
  Selection(const StridedSlice& op, const Shape& input, const Tensor& strides, Entry entry, bool locate)
      : op_(op), input_(input), entry_(entry), locate_(locate) {
    Require(strides.count() < 32, "it has {} entries, expected fewer than 32", strides.count());
    const int entries = static_cast<int>(strides.count());
    const uint32_t listed = (uint32_t{1} << entries) - 1;
    const int indexed = std::popcount(listed & ~(op.ellipsis_mask | op.new_axis_mask));
    Require(indexed <= input.rank(), "it indexes {} axes of shape {}", indexed, input);
    Require(std::popcount(listed & op.ellipsis_mask) <= 1, "it has more than one ellipsis");
    for (int i = 0; i < entries; ++i) {
      if (Has(op.ellipsis_mask, i)) {
        TakeWhole(input.rank() - indexed);
      } else if (Has(op.new_axis_mask, i)) {
        output.Append(1);
      } else if (Has(op.shrink_mask, i)) {
        TakeOne(i);
      } else {
        TakeRange(i, strides.IntegerAt(i));
      }
    }
    TakeWhole(input.rank() - counts.rank());
  }

  Shape first;
  Shape counts;
  Shape steps;
  Shape output;

 private:
  static constexpr int kBegin = 1;
  static constexpr int kEnd = 2;

  static bool Has(uint32_t mask, int i) { return ((mask >> i) & 1) != 0; }
  int64_t dim() const { return input_[counts.rank()]; }

  // Far enough out to act like any larger number, and near enough to add without overflow.
  static int64_t Bounded(int64_t value) { return std::clamp(value, -(int64_t{1} << 60), int64_t{1} << 60); }

  void Take(int64_t from, int64_t count, int64_t step) {
    first.Append(from);
    counts.Append(count);
    steps.Append(count > 1 ? step : 0);
  }

  void TakeWhole(int axes) {
    for (int i = 0; i < axes; ++i) {
      output.Append(dim());
      Take(0, dim(), 1);
    }
  }

  void TakeOne(int i) {
    const int64_t index = locate_ && !Has(op_.begin_mask, i) ? entry_(kBegin, i) : 0;
    Require(index >= -dim() && index < dim(), "index {} is out of range for axis {} of shape {}", index, counts.rank(),
            input_);
    Take(index < 0 ? index + dim() : index, 1, 1);
  }

  void TakeRange(int i, int64_t stride) {
    Require(stride != 0, "a stride is 0");
    const int64_t step = Bounded(stride);
    const int64_t low = step > 0 ? 0 : -1;
    const int64_t high = low + dim();
    const auto position = [&](int input) {
      const int64_t index = entry_(input, i);
      return std::clamp(index < 0 ? index + dim() : index, low, high);
    };
    const bool by_length = op_.end_is_offset && !Has(op_.end_mask, i);
    int64_t begin = step > 0 ? low : high;
    int64_t end = step > 0 ? high : low;
    if (!Has(op_.begin_mask, i) && (locate_ || !by_length)) begin = position(kBegin);
    if (!Has(op_.end_mask, i)) end = by_length ? begin + Bounded(entry_(kEnd, i)) : position(kEnd);
    const int64_t count = CeilDiv(std::max<int64_t>(0, step > 0 ? end - begin : begin - end), std::abs(step));
    const int64_t last = begin + (count - 1) * step;
    Require(count == 0 || (last >= 0 && last < dim()), "{} elements from {} do not fit axis {} of shape {}", count,
            begin, counts.rank(), input_);
    output.Append(count);
    Take(begin, count, step);
  }

  const StridedSlice& op_;
  const Shape& input_;
  Entry entry_;
  bool locate_;
};

Shape SelectedShape(const StridedSlice& op, const InferContext& context) {
  const Tensor& strides = context.input_value(3);
  for (const int i : {1, 2}) {
    Require(context.input(i, 1).shape == strides.shape, "input {} has shape {}, and the strides have {}", i,
            context.input(i).shape, strides.shape);
  }
  const auto entry = [&](int input, int64_t i) { return context.input_value(input).IntegerAt(i); };
  return Selection(op, context.input(0).shape, strides, entry, context.is_known(1)).output;
}

StridedCopy SelectingCopy(const StridedSlice& op, const CopyContext& context) {
  const Shape& input = context.input(0).shape;
  const auto entry = [&](int from, int64_t i) { return context.input_value(from).IntegerAt(i); };
  Selection selection(op, input, context.input_value(3), entry, true);
  const Shape strides = input.Strides();
  for (int axis = 0; axis < input.rank(); ++axis) selection.steps[axis] *= strides[axis];
  return StridedCopy{.from = OffsetOf(selection.first, strides)}.Add(selection.counts, selection.steps,
                                                                     selection.counts.Strides());
}

}  // namespace

void Slice::Infer(InferContext& context) const {
  context.ExpectInputs(3);
  const TensorType& x = context.input(0);
  Shape size = PerAxis(context.input_value(2), x.shape, "the size");
  Shape begin = Shape::Filled(x.rank(), 0);
  if (context.is_known(1) || std::ranges::count(size, -1) > 0)
    begin = PerAxis(context.input_value(1), x.shape, "begin");
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (size[axis] == -1 && begin[axis] >= 0) size[axis] = x.shape[axis] - begin[axis];
  }
  CheckBox(x.shape, begin, size);
  context.SetOutput(0, x.dtype, size);
}

void Slice::Copies(const CopyContext& context) const {
  const Shape& input = context.input(0).shape;
  const Shape& size = context.output().shape;
  const Shape begin = PerAxis(context.input_value(1), input, "begin");
  CheckBox(input, begin, size);
  context.Emit(StridedCopy{.from = OffsetOf(begin, input.Strides())}.Add(size, input.Strides(), size.Strides()));
}

void StridedSlice::Infer(InferContext& context) const {
  context.ExpectInputs(4);
  context.SetOutput(0, context.input(0).dtype, SelectedShape(*this, context));
}

void StridedSlice::Copies(const CopyContext& context) const { context.Emit(SelectingCopy(*this, context)); }

void StridedUpdate::Infer(InferContext& context) const {
  context.ExpectInputs(5);
  const TensorType& x = context.input(0);
  context.ExpectType(4, x.dtype);
  const Shape shape = SelectedShape(slice, context);
  Require(context.input(4).shape == shape, "the value has shape {}, expected {}", context.input(4).shape, shape);
  context.SetOutput(0, x.dtype, x.shape);
}

void StridedUpdate::Copies(const CopyContext& context) const {
  StridedCopy copy = Backwards(SelectingCopy(slice, context));
  copy.input = 4;
  context.EmitInput();
  context.Emit(copy);
}

void UpdateSlice::Infer(InferContext& context) const {
  context.ExpectInputs(3);
  const TensorType& x = context.input(0);
  context.ExpectType(1, x.dtype);
  CheckBox(x.shape, Shape::Filled(x.rank(), 0), context.input(1, x.rank()).shape);
  context.SetOutput(0, x.dtype, x.shape);
}

void UpdateSlice::Copies(const CopyContext& context) const {
  const Shape& whole = context.input(0).shape;
  const Shape& box = context.input(1).shape;
  Shape begin = PerAxis(context.input_value(2), whole, "the position");
  for (int axis = 0; axis < whole.rank(); ++axis)
    begin[axis] = std::clamp<int64_t>(begin[axis], 0, whole[axis] - box[axis]);
  context.EmitInput();
  context.Emit(
      StridedCopy{.input = 1, .to = OffsetOf(begin, whole.Strides())}.Add(box, box.Strides(), whole.Strides()));
}

}  // namespace tl
