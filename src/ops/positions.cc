#include "ops/positions.h"

#include <vector>

#include "ops/combine.h"
#include "ops/gather.h"
#include "ops/integer_list.h"

namespace tl {
namespace {

template <class Wide>
Wide WideAt(const Tensor& tensor, int64_t index) {
  Wide number{};
  NumberFormat(tensor.dtype).Load(ElementAddress(tensor, index), 1, &number);
  return number;
}

}  // namespace

void SearchSorted::Infer(InferContext& context) const {
  context.ExpectInputs(2);
  const TensorType& rows = context.input(0, 2);
  const TensorType& values = context.input(1, 2);
  ExpectTypes(rows, kFloats | kIntegers);
  context.ExpectType(1, rows.dtype);
  Require(rows.shape[0] == values.shape[0], "shapes {} and {} differ in their rows", rows.shape, values.shape);
  context.SetOutput(0, IndexType(context.output()), values.shape);
}

void SearchSorted::Run(RunContext& context) const {
  const Tensor& rows = context.input(0);
  const Tensor& values = context.input(1);
  WithTotalType(IsFloat(rows.dtype), [&]<class Wide>(Wide) {
    for (int64_t i = 0; i < values.count(); ++i) {
      const int64_t row = i / values.shape[1] * rows.shape[1];
      const Wide value = WideAt<Wide>(values, i);
      int64_t low = 0;
      for (int64_t high = rows.shape[1]; low < high;) {
        const int64_t middle = low + (high - low) / 2;
        const Wide entry = WideAt<Wide>(rows, row + middle);
        const bool before = or_equal ? !(value < entry) : entry < value;
        before ? low = middle + 1 : high = middle;
      }
      StoreIndex(context.output(), i, low);
    }
  });
}

void Bincount::Infer(InferContext& context) const {
  context.ExpectInputs(3, 4);
  const TensorType& values = context.input(0);
  const TensorType& weights = context.input(1);
  ExpectIndices(values);
  ExpectTypes(weights, kFloats | kIntegers);
  Require(weights.count() == 0 || weights.shape == values.shape, "the weights have shape {}, expected {} or none",
          weights.shape, values.shape);
  const Shape shape = ListOf(context.input_value(2));
  Require(shape.rank() == 1 || shape.rank() == 2, "the bins have shape {}, expected rank 1 or 2", shape);
  context.SetOutput(0, weights.dtype, shape);
  if (context.has_input(3)) {
    Require(context.input(3).count() == values.count(), "it has {} rows for {} values", context.input(3).count(),
            values.count());
  } else if (shape.rank() == 2) {
    Require(context.input(0, 2).shape[0] == shape[0], "values {} do not have {} rows", values.shape, shape[0]);
  }
}

void Bincount::Run(RunContext& context) const {
  const Tensor& values = context.input(0);
  const Tensor& weights = context.input(1);
  const Tensor& y = context.output();
  const int64_t bins = y.shape.back();
  if (y.rank() == 2 && context.has_input(3)) CheckIndices(context.input(3), y.shape[0]);
  const auto row_of = [&](int64_t i) {
    return y.rank() == 1 ? 0 : context.has_input(3) ? context.input(3).IntegerAt(i) : i / values.shape[1];
  };
  WithTotalType(IsFloat(y.dtype), [&]<class Wide>(Wide) {
    std::vector<Wide> totals(static_cast<size_t>(y.count()));
    for (int64_t i = 0, count = values.count(); i < count; ++i) {
      const int64_t value = values.IntegerAt(i);
      Require(value >= 0, "a value is {}, expected 0 or more", value);
      if (value >= bins) continue;
      Wide& total = totals[row_of(i) * bins + value];
      total = binary ? 1 : Plus(total, weights.count() > 0 ? WideAt<Wide>(weights, i) : Wide{1});
    }
    NumberFormat(y.dtype).Store(totals.data(), y.count(), y.data);
  });
}

void InvertPermutation::Infer(InferContext& context) const {
  context.ExpectInputs(1);
  context.SetOutput(0, IndexType(context.input(0)), context.input(0, 1).shape);
}

void InvertPermutation::Run(RunContext& context) const {
  const Tensor& x = context.input(0);
  const Tensor& y = context.output();
  CheckIndices(x, x.count());
  for (int64_t i = 0; i < x.count(); ++i) StoreIndex(y, i, -1);
  for (int64_t i = 0; i < x.count(); ++i) {
    Require(y.IntegerAt(x.IntegerAt(i)) < 0, "the permutation has {} twice", x.IntegerAt(i));
    StoreIndex(y, x.IntegerAt(i), i);
  }
}

void UnravelIndex::Infer(InferContext& context) const {
  context.ExpectInputs(2);
  const TensorType& offsets = context.input(0);
  context.SetOutput(0, IndexType(offsets), WithAxis(offsets.shape, 0, context.input(1, 1).count()));
}

void UnravelIndex::Run(RunContext& context) const {
  const Tensor& offsets = context.input(0);
  const Shape shape = ListOf(context.input(1));
  shape.CheckSize();
  CheckIndices(offsets, shape.count());
  const Shape strides = shape.Strides();
  for (int axis = 0; axis < shape.rank(); ++axis) {
    for (int64_t i = 0; i < offsets.count(); ++i) {
      StoreIndex(context.output(), axis * offsets.count() + i, offsets.IntegerAt(i) / strides[axis] % shape[axis]);
    }
  }
}

}  // namespace tl
