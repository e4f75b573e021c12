#include "ops/patches.h"

#include <cfloat>

#include "base/checked.h"
#include "ops/integer_list.h"
#include "ops/numbers.h"

namespace tl {
namespace {

std::vector<WindowAxis> AxesOf(const Patches& op, const Shape& input) {
  std::vector<WindowAxis> axes;
  for (int i = 0; i < std::ssize(op.windows); ++i) axes.push_back(op.windows[i].Place(input[i + 1], op.sizes.at(i)));
  return axes;
}

// The outputs for which this tap lies before the input position `limit`.
int64_t OutputsBefore(const WindowAxis& axis, int64_t tap, int64_t limit) {
  return std::min(axis.output, CeilDiv(std::max<int64_t>(0, limit - axis.Source(0, tap)), axis.stride));
}

PoolGeometry GeometryOf(const MaxPlusFilter& op, const Shape& x, const Shape& weights) {
  return {x[0], op.rows.Place(x[1], weights[0]), op.columns.Place(x[2], weights[1]), x[3]};
}

// Calls body(output pixel, first channel, channels) on all threads.
void ForChannelBlocks(const RunContext& context, const PoolGeometry& g,
                      FunctionRef<void(int64_t, int64_t, int64_t)> body) {
  const auto range = [&](int64_t begin, int64_t end, int /*thread*/) {
    for (int64_t pixel = begin; pixel < end; ++pixel)
      ForBlocks(g.channels, [&](int64_t channel, int64_t count) { body(pixel, channel, count); });
  };
  context.environment().pool().ForRanges(g.output().Count(0, 3), 64 * g.channels, range);
}

Pool PoolOf(const VariableMaxPool& op, const Tensor& size_list, const Tensor& stride_list) {
  const Shape sizes = ListOf(size_list);
  const Shape strides = ListOf(stride_list);
  for (const Shape& list : {sizes, strides}) {
    Require(list.rank() == 4 && list[0] == 1 && list[3] == 1, "the window has {}, expected [1, rows, columns, 1]",
            list);
  }
  return {
      .window = {{.stride = strides[1], .same = op.same}, {.stride = strides[2], .same = op.same}, sizes[1], sizes[2]}};
}

}  // namespace

void Patches::Infer(InferContext& context) const {
  context.ExpectInputs(2);
  ExpectElement(context, 1);
  const TensorType& x = context.input(0, static_cast<int>(windows.size()) + 2);
  Shape shape{x.shape[0]};
  int64_t taps = 1;
  for (const WindowAxis& axis : AxesOf(*this, x.shape)) {
    shape.Append(axis.output);
    taps = CheckedMul(taps, axis.kernel);
  }
  if (!flat) shape.Append(taps);
  shape.Append(CheckedMul(flat ? taps : 1, x.shape.back()));
  context.SetOutput(0, x.dtype, shape);
}

void Patches::Copies(const CopyContext& context) const {
  if (context.output().count() == 0) return;
  const Shape& input = context.input(0).shape;
  const std::vector<WindowAxis> axes = AxesOf(*this, input);
  const auto leaves_input = [](const WindowAxis& axis) {
    return axis.pad_before > 0 || axis.Source(axis.output - 1, axis.kernel - 1) >= axis.input;
  };
  if (std::ranges::any_of(axes, leaves_input)) context.EmitFill(1, /*background=*/true);
  const Shape from = input.Strides();
  const Shape to = context.output().shape.Strides();
  const Shape kernel(sizes);
  Shape tap = Shape::Filled(kernel.rank(), 0);
  for (int64_t index = 0; index < kernel.count(); ++index, NextIndex(tap, kernel)) {
    StridedCopy copy{.to = index * input.back()};
    copy.Add(input[0], from[0], to[0]);
    for (int i = 0; i < kernel.rank(); ++i) {
      const int64_t first = OutputsBefore(axes[i], tap[i], 0);
      const int64_t count = OutputsBefore(axes[i], tap[i], axes[i].input) - first;
      if (count > 0) copy.from += axes[i].Source(first, tap[i]) * from[i + 1];
      copy.to += first * to[i + 1];
      copy.Add(count, count > 1 ? axes[i].stride * from[i + 1] : 0, to[i + 1]);
    }
    context.Emit(copy.Add(input.back(), 1, 1));
  }
}

void MaxPlusFilter::Infer(InferContext& context) const {
  context.ExpectInputs(2);
  const TensorType& x = context.input(0, 4);
  const Shape& weights = context.input(1, 3).shape;
  ExpectTypes(x, kFloats | kIntegers);
  context.ExpectType(1, x.dtype);
  Require(x.shape[3] == weights[2], "the channels of input {} do not fit weights {}", x.shape, weights);
  context.SetOutput(0, x.dtype, GeometryOf(*this, x.shape, weights).output());
}

void MaxPlusFilter::Run(RunContext& context) const {
  const Tensor& x = context.input(0);
  const Tensor& weights = context.input(1);
  const PoolGeometry g = GeometryOf(*this, x.shape, weights.shape);
  const NumberFormat format(x.dtype);
  ForChannelBlocks(context, g, [&](int64_t pixel, int64_t channel, int64_t count) {
    const int64_t image = pixel / g.columns.output / g.rows.output;
    double most[kNumberBlock];
    double values[kNumberBlock];
    double added[kNumberBlock];
    std::fill_n(most, count, x.dtype == DType::kF32 ? -FLT_MAX : -DBL_MAX);
    for (int64_t tap = 0; tap < g.rows.kernel * g.columns.kernel; ++tap) {
      const int64_t row = g.rows.Source(pixel / g.columns.output % g.rows.output, tap / g.columns.kernel);
      const int64_t column = g.columns.Source(pixel % g.columns.output, tap % g.columns.kernel);
      if (row < 0 || row >= g.rows.input || column < 0 || column >= g.columns.input) continue;
      const int64_t source = (image * g.rows.input + row) * g.columns.input + column;
      format.Load(ElementAddress(x, source * g.channels + channel), count, values);
      format.Load(ElementAddress(weights, tap * g.channels + channel), count, added);
      for (int64_t i = 0; i < count; ++i) most[i] = std::max(most[i], values[i] + added[i]);
    }
    format.Store(most, count, ElementAddress(context.output(), pixel * g.channels + channel));
  });
}

void MaxPoolWithOffsets::Infer(InferContext& context) const {
  context.ExpectInputs(1);
  const TensorType& x = context.input(0);
  ExpectTypes(x, kFloats | kIntegers);
  const Shape shape = window.Geometry(x.shape).output();
  context.SetOutput(0, x.dtype, shape);
  context.SetOutput(1, IndexType(context.output(1)), shape);
}

void MaxPoolWithOffsets::Run(RunContext& context) const {
  const Tensor& x = context.input(0);
  const PoolGeometry g = window.Geometry(x.shape);
  const NumberFormat format(x.dtype);
  const NumberFormat offset_format(context.output(1).dtype);
  const auto pool_pixel = [&]<class Wide>(Wide /*type*/, int64_t pixel, int64_t channel, int64_t count) {
    const int64_t image = pixel / g.columns.output / g.rows.output * x.shape.Count(1, 4);
    const Covered rows(g.rows, pixel / g.columns.output % g.rows.output);
    const Covered columns(g.columns, pixel % g.columns.output);
    Wide most[kNumberBlock];
    Wide values[kNumberBlock];
    int64_t offsets[kNumberBlock];
    for (int64_t row = rows.begin; row < rows.end; ++row) {
      for (int64_t column = columns.begin; column < columns.end; ++column) {
        const int64_t at = (row * g.columns.input + column) * g.channels + channel;
        const bool is_first = row == rows.begin && column == columns.begin;
        format.Load(ElementAddress(x, image + at), count, values);
        for (int64_t i = 0; i < count; ++i) {
          if (!is_first && !(values[i] > most[i])) continue;
          most[i] = values[i];
          offsets[i] = (whole_batch ? image : 0) + at + i;
        }
      }
    }
    format.Store(most, count, ElementAddress(context.output(0), pixel * g.channels + channel));
    offset_format.Store(offsets, count, ElementAddress(context.output(1), pixel * g.channels + channel));
  };
  ForChannelBlocks(context, g, [&](int64_t pixel, int64_t channel, int64_t count) {
    IsFloat(x.dtype) ? pool_pixel(double{}, pixel, channel, count) : pool_pixel(int64_t{}, pixel, channel, count);
  });
}

void UnpoolToPixels::Infer(InferContext& context) const {
  context.ExpectInputs(3);
  for (const int i : {0, 1}) context.ExpectType(i, DType::kF32);
  const Shape& x = context.input(0, 4).shape;
  const Shape size = ListOf(context.input_value(2));
  Require(context.input(1).shape == x && size.rank() == 2,
          "the values have shape {}, their pixels {}, and the size is {}", x, context.input(1).shape, size);
  context.SetOutput(0, DType::kF32, {x[0], size[0], size[1], x[3]});
}

void UnpoolToPixels::Run(RunContext& context) const {
  const Tensor& y = context.output();
  const int64_t pixels = y.shape.Count(1, 3);
  const int64_t channels = y.shape[3];
  const float* values = context.input(0).as<float>();
  const float* places = context.input(1).as<float>();
  std::fill_n(y.as<float>(), y.count(), 0.0F);
  for (int64_t image = 0; image < y.shape[0]; ++image) {
    for (int64_t source = context.input(0).shape.Count(1, 3); source > 0; --source) {
      for (int64_t channel = 0; channel < channels; ++channel) {
        const double place = *places++;
        if (!(place >= 0 && place < static_cast<double>(pixels))) Invalid("pixel {} is not among {}", place, pixels);
        y.as<float>()[(image * pixels + static_cast<int64_t>(place)) * channels + channel] = *values++;
      }
    }
  }
}

void VariableMaxPool::Infer(InferContext& context) const {
  context.ExpectInputs(3);
  context.ExpectType(0, DType::kF32);
  const Pool pool = PoolOf(*this, context.input_value(1), context.input_value(2));
  context.SetOutput(0, DType::kF32, pool.Geometry(context.input(0).shape).output());
}

void VariableMaxPool::Run(RunContext& context) const { PoolOf(*this, context.input(1), context.input(2)).Run(context); }

}  // namespace tl
