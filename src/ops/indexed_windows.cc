#include "ops/indexed_windows.h"

#include "ops/combine.h"
#include "ops/integer_list.h"
#include "ops/reshape.h"
#include "ops/strided_copy.h"

namespace tl {
namespace {

AxisSet SetOf(const std::vector<int64_t>& axes, int rank) {
  AxisSet set;
  for (const int64_t axis : axes) {
    Require(axis >= 0 && axis < rank && !set[axis], "axis {} is repeated, or out of range for rank {}", axis, rank);
    set.set(axis);
  }
  return set;
}

// A WindowStack, checked against the shapes of x and of the indices.
class Windows {
 public:
  Windows(const WindowStack& stack, const Shape& x, const TensorType& indices)
      : stack_(stack),
        dropped_(SetOf(stack.dropped_axes, x.rank())),
        x_rank_(x.rank()),
        places_(indices.shape),
        index_strides_(indices.shape.Strides()) {
    ExpectIndices(indices);
    SetOf(stack.indexed_axes, x.rank());
    const int64_t axis = stack.corner_axis;
    Require(axis >= 0 && axis <= indices.rank(), "indices of shape {} have no axis {}", indices.shape, axis);
    int64_t depth = 1;
    if (const int at = static_cast<int>(axis); at < indices.rank()) {
      depth = places_[at];
      corner_stride_ = index_strides_[at];
      places_.Erase(at);
      index_strides_.Erase(at);
    }
    Require(depth == std::ssize(stack.indexed_axes), "an index has {} numbers, for {} axes", depth,
            stack.indexed_axes.size());
    const int window_rank = x.rank() - static_cast<int>(dropped_.count());
    Require(std::ssize(stack.window_axes) == window_rank && std::ranges::is_sorted(stack.window_axes),
            "a window needs {} axes, in rising order", window_rank);
    rank_ = places_.rank() + window_rank;
    Require(rank_ <= kMaxRank, "the windows together have rank {}, expected at most {}", rank_, kMaxRank);
    in_window_ = SetOf(stack.window_axes, rank_);
  }

  Shape StackShape(const Shape& window, const Shape& x) const {
    Require(window.rank() == x.rank(), "a window of shape {} does not fit shape {}", window, x);
    Shape kept;
    for (int axis = 0; axis < x.rank(); ++axis) {
      Require(dropped_[axis] ? window[axis] == 1 : window[axis] >= 0 && window[axis] <= x[axis],
              "a window of shape {} does not fit shape {}", window, x);
      if (!dropped_[axis]) kept.Append(window[axis]);
    }
    Shape shape;
    for (int axis = 0, inner = 0; axis < rank_; ++axis)
      shape.Append(in_window_[axis] ? kept[inner++] : places_[axis - inner]);
    return shape;
  }

  // From a number for each axis of the stack, one for each axis of x.
  Shape AlongX(const Shape& numbers, int64_t for_dropped) const {
    Require(numbers.rank() == rank_, "the windows have rank {}, expected {}", numbers.rank(), rank_);
    Shape result;
    for (int axis = 0, kept = 0; axis < x_rank_; ++axis) {
      result.Append(dropped_[axis] ? for_dropped : numbers[static_cast<int>(stack_.window_axes[kept++])]);
    }
    return result;
  }

  // Calls visit(corner in x, offset in the stack) for each window.
  void ForEach(const Tensor& indices, const Shape& stack, FunctionRef<void(const Shape&, int64_t)> visit) const {
    if (stack.count() == 0) return;
    Shape strides = stack.Strides();
    for (int axis = rank_ - 1; axis >= 0; --axis) {
      if (in_window_[axis]) strides.Erase(axis);
    }
    Shape corner = Shape::Filled(x_rank_, 0);
    Shape place = Shape::Filled(places_.rank(), 0);
    do {
      int64_t at = OffsetOf(place, index_strides_);
      for (const int64_t axis : stack_.indexed_axes) {
        corner[static_cast<int>(axis)] = indices.IntegerAt(std::exchange(at, at + corner_stride_));
      }
      visit(corner, OffsetOf(place, strides));
    } while (NextIndex(place, places_));
  }

 private:
  const WindowStack& stack_;
  AxisSet dropped_;
  AxisSet in_window_;
  int x_rank_;
  int rank_ = 0;
  Shape places_;
  Shape index_strides_;
  int64_t corner_stride_ = 0;
};

// Like RunCopy, but it combines each element with the one that it would replace.
template <class Wide>
void CombineInto(const Tensor& y, const Tensor& updates, Reduce::Kind kind, const StridedCopy& copy, int axis,
                 int64_t from, int64_t to) {
  const StridedCopy::Axis step = axis < copy.rank ? copy.axes[axis] : StridedCopy::Axis{1, 1, 1};
  if (axis + 1 < copy.rank || step.from != 1 || step.to != 1) {
    for (int64_t i = 0; i < step.count; ++i)
      CombineInto<Wide>(y, updates, kind, copy, axis + 1, from + i * step.from, to + i * step.to);
    return;
  }
  const NumberFormat format(y.dtype);
  ForBlocks(step.count, [&](int64_t first, int64_t count) {
    Wide totals[kNumberBlock];
    Wide numbers[kNumberBlock];
    format.Load(ElementAddress(y, to + first), count, totals);
    format.Load(ElementAddress(updates, from + first), count, numbers);
    CombineEach(kind, totals, numbers, count);
    format.Store(totals, count, ElementAddress(y, to + first));
  });
}

}  // namespace

void GatherWindows::Infer(InferContext& context) const {
  context.ExpectInputs(2);
  const TensorType& x = context.input(0);
  const Shape shape = Windows(stack, x.shape, context.input(1)).StackShape(Shape(sizes), x.shape);
  context.SetOutput(0, x.dtype, shape);
  Require(x.count() > 0 || shape.count() == 0, "it cannot take windows from shape {}", x.shape);
}

void GatherWindows::Run(RunContext& context) const {
  const Shape& x = context.input(0).shape;
  const Shape& y = context.output().shape;
  const Windows windows(stack, x, context.input(1));
  const Shape window(sizes);
  const Shape strides = x.Strides();
  StridedCopy copy = StridedCopy().Add(window, strides, windows.AlongX(y.Strides(), 0));
  windows.ForEach(context.input(1), y, [&](const Shape& corner, int64_t offset) {
    copy.from = 0;
    copy.to = offset;
    for (int axis = 0; axis < x.rank(); ++axis)
      copy.from += std::clamp<int64_t>(corner[axis], 0, x[axis] - window[axis]) * strides[axis];
    RunCopy(copy, context);
  });
}

void ScatterWindows::Infer(InferContext& context) const {
  context.ExpectInputs(3);
  const TensorType& x = context.input(0);
  const Shape& updates = context.input(2).shape;
  ExpectTypes(x, kFloats | kIntegers | kBools);
  context.ExpectType(2, x.dtype);
  const Windows windows(stack, x.shape, context.input(1));
  const Shape expected = windows.StackShape(windows.AlongX(updates, 1), x.shape);
  Require(updates == expected, "the updates have shape {}, expected {}", updates, expected);
  context.SetOutput(0, x.dtype, x.shape);
}

void ScatterWindows::Run(RunContext& context) const {
  const Tensor& y = context.output();
  const Tensor& updates = context.input(2);
  const Windows windows(stack, y.shape, context.input(1));
  const Shape window = windows.AlongX(updates.shape, 1);
  const Shape from_strides = windows.AlongX(updates.shape.Strides(), 0);
  const Shape to_strides = y.shape.Strides();
  CopyWhole(context);
  windows.ForEach(context.input(1), updates.shape, [&](const Shape& corner, int64_t offset) {
    StridedCopy copy{.input = 2, .from = offset};
    for (int axis = 0; axis < y.rank(); ++axis) {
      const int64_t begin = std::clamp(corner[axis], -window[axis], y.shape[axis]);
      const int64_t first = std::max<int64_t>(begin, 0);
      const int64_t count = std::min(begin + window[axis], y.shape[axis]) - first;
      if (count == 0) return;
      copy.from += (first - begin) * from_strides[axis];
      copy.to += first * to_strides[axis];
      copy.Add(count, from_strides[axis], to_strides[axis]);
    }
    if (!combine) return RunCopy(copy, context);
    WithTotalType(IsFloat(y.dtype),
                  [&]<class Wide>(Wide) { CombineInto<Wide>(y, updates, *combine, copy, 0, copy.from, copy.to); });
  });
}

}  // namespace tl
