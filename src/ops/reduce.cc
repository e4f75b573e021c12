#include "ops/reduce.h"

#include <cmath>
#include <numeric>
#include <utility>

#include "ops/combine.h"

namespace tl {
namespace {

using enum Reduce::Kind;

// Some of a tensor's axes, walked in row-major order.
class AxisWalk {
 public:
  AxisWalk(const Shape& shape, AxisSet axes) {
    const Shape strides = shape.Strides();
    for (int axis = shape.rank() - 1; axis >= 0; --axis) {
      if (!axes[axis] || shape[axis] == 1) continue;
      if (strides[axis] == run_ && sizes_.rank() == 0 && shape[axis] > 0) {
        run_ *= shape[axis];
      } else {
        sizes_.Append(shape[axis]);
        strides_.Append(strides[axis]);
      }
    }
  }

  // The walk is runs() runs of run() adjacent elements.
  int64_t run() const { return run_; }
  int64_t runs() const { return sizes_.count(); }
  int64_t count() const { return run() * runs(); }
  int64_t Offset(int64_t index) const {
    int64_t offset = 0;
    for (int axis = 0; index > 0; index /= sizes_[axis++]) offset += index % sizes_[axis] * strides_[axis];
    return offset;
  }

 private:
  int64_t run_ = 1;
  Shape sizes_;  // Innermost first.
  Shape strides_;
};

// One run of a Reduce. Either the kept or the reduced axes hold the innermost run, and the other's runs are single.
template <class Wide>
class Reduction {
 public:
  Reduction(const Reduce& op, const Tensor& x, const Tensor& y, AxisSet axes)
      : op_(op), x_(x), y_(y), kept_(x.shape, ~axes), reduced_(x.shape, axes), from_(x), to_(y) {
    if (IsQuantized(x) && op.kind != kMax && op.kind != kMin) {
      from_ = {x.dtype, 1, {x.zero_point()}};
      to_ = {y.dtype, 1, QuantizedRange::Of(y)};
      const auto count = static_cast<double>(std::max<int64_t>(reduced_.count(), 1));
      if (op.kind == kProd) product_scale_ = x.scale() / std::pow(y.scale(), 1 / count);
    }
    identity_ = IdentityOf<Wide>(op.kind, IsQuantized(x) ? DType::kF64 : x.dtype);
  }

  void Run() const {
    for (int64_t run = 0; run < kept_.runs(); ++run) {
      ForBlocks(kept_.run(), [&](int64_t first, int64_t count) {
        Wide totals[kNumberBlock];
        std::fill_n(totals, count, identity_);
        for (int64_t part = 0; part < reduced_.runs(); ++part) {
          Accumulate(kept_.Offset(run) + first + reduced_.Offset(part), part == 0, totals, count);
        }
        for (int64_t i = 0; i < count; ++i) totals[i] = Finish(totals[i]);
        to_.Store(totals, count, ElementAddress(y_, run * kept_.run() + first));
      });
    }
  }

 private:
  void Accumulate(int64_t offset, bool opening, Wide* totals, int64_t width) const {
    ForBlocks(reduced_.run(), [&](int64_t first, int64_t length) {
      Wide x[kNumberBlock];
      from_.Load(ElementAddress(x_, offset + first), length * width, x);
      if (product_scale_ != 0) {
        for (int64_t i = 0; i < length * width; ++i) {
          Wide& total = totals[i % width];
          total = opening && first == 0 && i < width ? x[i] : Rescale(Times(total, x[i]));
        }
      } else if (width > 1) {
        CombineEach(op_.kind, totals, x, width);
      } else {
        WithCombiner<Wide>(op_.kind,
                           [&](Wide, auto combine) { *totals = std::accumulate(x, x + length, *totals, combine); });
      }
    });
  }

  // A quantised product is rounded to an integer after each factor, with an equal share of the scaling.
  Wide Rescale(Wide product) const {
    return static_cast<Wide>(std::floor(static_cast<double>(product) * product_scale_ + 0.5));
  }

  Wide Finish(Wide total) const {
    const int64_t count = reduced_.count();
    if (product_scale_ != 0) return count > 0 ? Rescale(total) : static_cast<Wide>(1 / y_.scale());
    if (IsQuantized(x_) && (op_.kind == kSum || op_.kind == kMean)) {
      return static_cast<Wide>(static_cast<float>(total) * op_.SumScale(x_, y_, count));
    }
    if (op_.kind != kMean || (count == 0 && std::is_integral_v<Wide>)) return total;
    return count == 0 ? std::numeric_limits<Wide>::quiet_NaN() : total / static_cast<Wide>(count);
  }

  const Reduce& op_;
  const Tensor& x_;
  const Tensor& y_;
  AxisWalk kept_;
  AxisWalk reduced_;
  NumberFormat from_;
  NumberFormat to_;
  Wide identity_;
  double product_scale_ = 0;
};

int SingleAxis(const Shape& shape, const Tensor& axis) {
  Require(axis.count() == 1, "the axis has shape {}, expected one number", axis.shape);
  return shape.Axis(axis.IntegerAt(0));
}

// Calls body(offset, output, width) for each block of neighbouring lines along the split's middle axis.
void ForLines(const AxisSplit& split, FunctionRef<void(int64_t, int64_t, int64_t)> body) {
  for (int64_t outer = 0; outer < split.outer; ++outer) {
    ForBlocks(split.inner, [&](int64_t first, int64_t width) {
      body(outer * split.length * split.inner + first, outer * split.inner + first, width);
    });
  }
}

// Calls body(step, numbers) for the `width` elements at each step along such lines.
template <class Wide, class Body>
void AlongLines(const Tensor& x, const AxisSplit& split, int64_t offset, int64_t width, const Body& body) {
  const int64_t steps_per_block = width == split.inner ? kNumberBlock / width : 1;
  for (int64_t first = 0; first < split.length; first += steps_per_block) {
    const int64_t steps = std::min(steps_per_block, split.length - first);
    Wide numbers[kNumberBlock];
    NumberFormat(x.dtype).Load(ElementAddress(x, offset + first * split.inner), steps * width, numbers);
    for (int64_t step = 0; step < steps; ++step) body(first + step, numbers + step * width);
  }
}

template <class Wide>
Wide NextTotal(CumulativeSum::Kind kind, Wide total, Wide x) {
  if constexpr (std::is_floating_point_v<Wide>) {
    if (kind == CumulativeSum::Kind::kLogSumExp) {
      if (std::isinf(total) && total == x) return x;
      return std::max(total, x) + std::log1p(std::exp(-std::abs(total - x)));
    }
  }
  return kind == CumulativeSum::Kind::kSum ? Plus(total, x) : Times(total, x);
}

}  // namespace

AxisSet Reduce::Axes(const Shape& input, const Tensor& axes) {
  AxisSet set;
  // A scalar has no axis to check, and comes through whatever is asked.
  for (int64_t i = 0; i < axes.count() && input.rank() > 0; ++i) set.set(input.Axis(axes.IntegerAt(i)));
  return set;
}

float Reduce::SumScale(const TensorType& input, const TensorType& output, int64_t count) const {
  const float ratio = input.scale() / output.scale();
  return kind == kMean && count > 0 ? ratio * (1 / static_cast<float>(count)) : ratio;
}

void Reduce::Infer(InferContext& context) const {
  context.ExpectInputs(2);
  const TensorType& x = context.input(0);
  ExpectTypes(x, kind >= kMaxOrNan ? kFloats : kind >= kAny ? kBools : kReals);
  const AxisSet axes = Axes(x.shape, context.input_value(1));
  Shape shape;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (!axes[axis] || keep_dims) shape.Append(axes[axis] ? 1 : x.shape[axis]);
  }
  context.SetOutput(0, x.dtype, shape);
  ExpectSameFamily(x, context.output());
}

void Reduce::Run(RunContext& context) const {
  const Tensor& x = context.input(0);
  const AxisSet axes = Axes(x.shape, context.input(1));
  WithTotalType(IsFloat(x.dtype) || IsQuantized(x),
                [&]<class Wide>(Wide) { Reduction<Wide>(*this, x, context.output(), axes).Run(); });
}

void ArgReduce::Infer(InferContext& context) const {
  context.ExpectInputs(2);
  ExpectTypes(context.input(0), kReals | kBools);
  Shape shape = context.input(0).shape;
  const int axis = SingleAxis(shape, context.input_value(1));
  const int64_t length = shape[axis];
  shape.Erase(axis);
  Require(length > 0 || shape.count() == 0, "axis {} is empty, so it has no extreme", axis);
  const bool wide = context.output().dtype == DType::kI64 || !std::in_range<int32_t>(length);
  context.SetOutput(0, wide ? DType::kI64 : DType::kI32, shape);
}

void ArgReduce::Run(RunContext& context) const {
  const Tensor& x = context.input(0);
  const Tensor& y = context.output();
  const auto split = AxisSplit::At(x.shape, SingleAxis(x.shape, context.input(1)));
  WithTotalType(IsFloat(x.dtype), [&]<class Wide>(Wide) {
    ForLines(split, [&](int64_t offset, int64_t output, int64_t width) {
      Wide best[kNumberBlock];
      int64_t where[kNumberBlock];
      AlongLines<Wide>(x, split, offset, width, [&](int64_t step, const Wide* numbers) {
        for (int64_t i = 0; i < width; ++i) {
          if (step > 0 && !(kind == Kind::kMax ? numbers[i] > best[i] : numbers[i] < best[i])) continue;
          best[i] = numbers[i];
          where[i] = step;
        }
      });
      NumberFormat(y.dtype).Store(where, width, ElementAddress(y, output));
    });
  });
}

void CumulativeSum::Infer(InferContext& context) const {
  context.ExpectInputs(2);
  const TensorType& x = context.input(0);
  ExpectTypes(x, kind == Kind::kLogSumExp ? kFloats : kFloats | kIntegers);
  if (context.is_known(1)) SingleAxis(x.shape, context.input_value(1));
  context.SetOutput(0, x.dtype, x.shape);
}

void CumulativeSum::Run(RunContext& context) const {
  const Tensor& x = context.input(0);
  const auto split = AxisSplit::At(x.shape, SingleAxis(x.shape, context.input(1)));
  const NumberFormat format(x.dtype);
  WithTotalType(IsFloat(x.dtype), [&]<class Wide>(Wide) {
    const Wide start = kind == Kind::kSum ? 0 : IdentityOf<Wide>(kind == Kind::kProduct ? kProd : kMax, x.dtype);
    ForLines(split, [&](int64_t offset, int64_t, int64_t width) {
      Wide totals[kNumberBlock];
      Wide numbers[kNumberBlock];
      std::fill_n(totals, width, start);
      const int64_t steps_per_block = width == split.inner ? kNumberBlock / width : 1;
      for (int64_t done = 0; done < split.length; done += steps_per_block) {
        const int64_t steps = std::min(steps_per_block, split.length - done);
        const int64_t at = offset + (reverse ? split.length - done - steps : done) * split.inner;
        format.Load(ElementAddress(x, at), steps * width, numbers);
        for (int64_t i = 0; i < width; ++i) {
          Wide total = totals[i];
          for (int64_t step = 0; step < steps; ++step) {
            Wide& number = numbers[(reverse ? steps - 1 - step : step) * width + i];
            const Wide before = std::exchange(total, NextTotal(kind, total, number));
            number = exclusive ? before : total;
          }
          totals[i] = total;
        }
        format.Store(numbers, steps * width, ElementAddress(context.output(), at));
      }
    });
  });
}

}  // namespace tl
