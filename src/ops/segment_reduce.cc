// The reductions over groups that are not whole axes: SegmentReduce and WindowReduce.
#include "base/checked.h"
#include "ops/combine.h"
#include "ops/integer_list.h"
#include "ops/window.h"

namespace tl {
namespace {

int64_t CountSortedSegments(const Tensor& ids) {
  int64_t last = 0;
  for (int64_t i = 0; i < ids.count(); ++i) {
    const int64_t id = ids.IntegerAt(i);
    Require(id >= last, "segment id {} follows {}, expected ids that are sorted and not negative", id, last);
    last = id;
  }
  return ids.count() == 0 ? 0 : CheckedAdd(last, 1);
}

double GreatestFinite(DType dtype) {
  if (dtype == DType::kF16) return 65504;
  if (dtype == DType::kBF16) return 0x1.FEp127;
  return dtype == DType::kF32 ? std::numeric_limits<float>::max() : std::numeric_limits<double>::max();
}

}  // namespace

void SegmentReduce::Infer(InferContext& context) const {
  context.ExpectInputs(2, 3);
  const TensorType& x = context.input(0);
  const TensorType& ids = context.has_input(2) ? context.input(1) : context.input(1, 1);
  ExpectTypes(x, kFloats | kIntegers);
  ExpectTypes(ids, kIntegers);
  Require(ids.rank() <= x.rank() && ids.shape == x.shape.Part(0, ids.rank()),
          "the segment ids have shape {}, expected the leading dimensions of {}", ids.shape, x.shape);
  Shape shape = x.shape.Part(ids.rank(), x.rank());
  if (context.has_input(2)) {
    Require(context.input(2).count() == 1, "the number of segments has shape {}", context.input(2).shape);
    shape.Insert(0, context.input_value(2).IntegerAt(0));
    Require(shape[0] >= 0, "the number of segments is {}", shape[0]);
  } else {
    shape.Insert(0, CountSortedSegments(context.input_value(1)));
  }
  context.SetOutput(0, x.dtype, shape);
}

void SegmentReduce::Run(RunContext& context) const {
  const Tensor& x = context.input(0);
  const Tensor& ids = context.input(1);
  const Tensor& y = context.output();
  const int64_t slice = y.shape.Count(1, y.rank());
  const NumberFormat format(x.dtype);
  WithTotalType(IsFloat(x.dtype), [&]<class Wide>(Wide) {
    Wide totals[kNumberBlock];
    Wide numbers[kNumberBlock];
    Wide identity = IdentityOf<Wide>(kind, x.dtype);
    if constexpr (std::is_floating_point_v<Wide>) {
      // A segment without members holds the least or greatest finite number.
      const Wide limit = GreatestFinite(x.dtype);
      identity = std::clamp(identity, -limit, limit);
    }
    std::fill_n(totals, kNumberBlock, identity);
    ForBlocks(y.count(), [&](int64_t first, int64_t count) { format.Store(totals, count, ElementAddress(y, first)); });
    for (int64_t i = 0; i < ids.count(); ++i) {
      const int64_t id = ids.IntegerAt(i);
      Require(id < y.shape[0], "segment id {} is out of range for {} segments", id, y.shape[0]);
      if (id < 0) continue;
      ForBlocks(slice, [&](int64_t first, int64_t count) {
        format.Load(ElementAddress(y, id * slice + first), count, totals);
        format.Load(ElementAddress(x, i * slice + first), count, numbers);
        CombineEach(kind, totals, numbers, count);
        format.Store(totals, count, ElementAddress(y, id * slice + first));
      });
    }
  });
}

void WindowReduce::Infer(InferContext& context) const {
  context.ExpectInputs(5);
  const TensorType& x = context.input(0);
  ExpectTypes(x, kReals | kBools);
  context.ExpectType(1, x.dtype);
  Require(context.input(1).count() == 1, "the starting value has shape {}, expected one number",
          context.input(1).shape);
  for (int i = 2; i < 5; ++i) {
    Require(context.input(i).count() == x.rank(), "input {} has shape {}, expected {} numbers", i,
            context.input(i).shape, x.rank());
  }
  Shape shape;
  for (int axis = 0; axis < x.rank(); ++axis) {
    const Window window{context.input_value(3).IntegerAt(axis), context.input_value(4).IntegerAt(axis)};
    shape.Append(window.Place(x.shape[axis], context.input_value(2).IntegerAt(axis)).output);
  }
  context.SetOutput(0, x.dtype, shape);
}

void WindowReduce::Run(RunContext& context) const {
  const Tensor& x = context.input(0);
  const Tensor& y = context.output();
  const Shape window(context.input(2).Integers());
  const Shape steps(context.input(3).Integers());
  const Shape dilations(context.input(4).Integers());
  const Shape strides = x.shape.Strides();
  const NumberFormat format(x.dtype);
  WithTotalType(IsFloat(x.dtype), [&]<class Wide>(Wide) {
    Shape place = Shape::Filled(x.rank(), 0);
    Shape tap = place;
    for (int64_t i = 0; i < y.count(); ++i, NextIndex(place, y.shape)) {
      Wide total;
      format.Load(context.input(1).data, 1, &total);
      do {
        int64_t offset = 0;
        for (int axis = 0; axis < x.rank(); ++axis) {
          offset += (place[axis] * steps[axis] + tap[axis] * dilations[axis]) * strides[axis];
        }
        Wide number;
        format.Load(ElementAddress(x, offset), 1, &number);
        CombineEach(kind, &total, &number, 1);
      } while (NextIndex(tap, window));
      format.Store(&total, 1, ElementAddress(y, i));
    }
  });
}

}  // namespace tl
