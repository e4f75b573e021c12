#include "ops/pool.h"

#include "base/checked.h"
#include "ops/integer_list.h"

namespace tl {
namespace {

WindowAxis PlaceOn(const Window& window, int64_t input, int64_t size) {
  const WindowAxis axis = window.Place(input, size);
  if (window.dilation != 1) Unsupported("a pooling window has dilation {}", window.dilation);
  Require(axis.output == 0 || (Covered(axis, 0).size() > 0 && Covered(axis, axis.output - 1).size() > 0),
          "a window of size {} covers only padding", size);
  return axis;
}

// A float32 must tell the places of a window apart.
void CheckPlaces(int64_t height, int64_t width) {
  Require(height >= 1 && width >= 1 && CheckedMul(height, width) <= 1 << 24,
          "the window is {} x {}, expected 1 to 2^24 places", height, width);
}

// One channel of the input under one window.
struct Patch {
  const PoolGeometry& g;
  int64_t image;
  int64_t row;
  int64_t column;
  int64_t channel;

  int64_t size() const { return Covered(g.rows, row).size() * Covered(g.columns, column).size(); }

  // Calls visit(offset in the input, place in the window), column by column.
  template <class Visit>
  void ForEach(const Visit& visit) const {
    const Covered rows(g.rows, row);
    const Covered columns(g.columns, column);
    for (int64_t x = columns.begin; x < columns.end; ++x) {
      for (int64_t y = rows.begin; y < rows.end; ++y) {
        visit(((image * g.rows.input + y) * g.columns.input + x) * g.channels + channel,
              (y - g.rows.Source(row, 0)) * g.columns.kernel + x - g.columns.Source(column, 0));
      }
    }
  }
};

void ForEachWindow(const PoolGeometry& g, FunctionRef<void(int64_t, const Patch&)> visit) {
  const Shape output = g.output();
  Shape index = Shape::Filled(4, 0);
  for (int64_t at = 0; at < output.count(); ++at, NextIndex(index, output))
    visit(at, {g, index[0], index[1], index[2], index[3]});
}

void PoolFloats(const Pool& op, const PoolGeometry& g, const float* x, float* y) {
  ForEachWindow(g, [&](int64_t at, const Patch& patch) {
    float most = -std::numeric_limits<float>::infinity();
    double sum = 0;
    patch.ForEach([&](int64_t source, int64_t /*place*/) {
      most = std::max(most, x[source]);
      sum += op.kind == Pool::Kind::kL2 ? double{x[source]} * x[source] : x[source];
    });
    const double mean = sum / static_cast<double>(patch.size());
    y[at] = op.clamp(
        op.kind == Pool::Kind::kMax ? most : static_cast<float>(op.kind == Pool::Kind::kL2 ? std::sqrt(mean) : mean));
  });
}

template <class T>
void PoolIntegers(Pool::Kind kind, const PoolGeometry& g, const QuantizedRange& range, const T* x, T* y) {
  ForEachWindow(g, [&](int64_t at, const Patch& patch) {
    int64_t result = 0;
    if (kind == Pool::Kind::kMax) {
      result = range.low;
      patch.ForEach([&](int64_t source, int64_t /*place*/) { result = std::max<int64_t>(result, x[source]); });
    } else {
      patch.ForEach([&](int64_t source, int64_t /*place*/) { result += x[source]; });
      result = (result + (result > 0 ? patch.size() : -patch.size()) / 2) / patch.size();
    }
    y[at] = static_cast<T>(std::clamp<int64_t>(result, range.low, range.high));
  });
}

}  // namespace

PoolGeometry PoolWindow::Geometry(const Shape& input) const {
  Require(input.rank() == 4, "the input has shape {}, expected rank 4", input);
  return {input[0], PlaceOn(rows, input[1], height), PlaceOn(columns, input[2], width), input[3]};
}

QuantizedRange Pool::StoredRange(const TensorType& output) const {
  if (clamp != Clamp()) return QuantizedRange::Of(output, clamp);
  const auto unit = std::make_shared<Quantization>(Quantization{{1.0F}, {0}});  // Without a clamp, it needs no scale.
  return QuantizedRange::Of({output.dtype, {}, unit});
}

void Pool::Infer(InferContext& context) const {
  context.ExpectInputs(1);
  const TensorType& x = context.input(0);
  context.SetOutput(0, x.dtype, Geometry(x.shape).output());
  if (x.dtype == DType::kF32) return;
  if (kind == Kind::kL2) Unsupported("the input is {}, expected float32", x.dtype);
  StoredRange(context.output());
}

void Pool::Run(RunContext& context) const {
  const Tensor& x = context.input(0);
  const Tensor& y = context.output();
  const PoolGeometry g = Geometry(x.shape);
  if (x.dtype == DType::kF32) return PoolFloats(*this, g, x.as<float>(), y.as<float>());
  const QuantizedRange range = StoredRange(y);
  const auto pool = [&]<class T>(const T* stored) { PoolIntegers(kind, g, range, stored, y.as<T>()); };
  if (x.dtype == DType::kI16) return pool(x.as<const int16_t>());
  x.dtype == DType::kI8 ? pool(x.as<const int8_t>()) : pool(x.as<const uint8_t>());
}

void MaxPoolWithArgmax::Infer(InferContext& context) const {
  context.ExpectInputs(1);
  context.ExpectType(0, DType::kF32);
  CheckPlaces(window.height, window.width);
  for (const int i : {0, 1}) context.SetOutput(i, DType::kF32, window.Geometry(context.input(0).shape).output());
}

void MaxPoolWithArgmax::Run(RunContext& context) const {
  const float* x = context.input(0).as<float>();
  ForEachWindow(window.Geometry(context.input(0).shape), [&](int64_t at, const Patch& patch) {
    float most = 0;
    int64_t where = -1;
    patch.ForEach([&](int64_t source, int64_t place) {
      if (where >= 0 && !std::isgreater(x[source], most)) return;
      most = x[source];
      where = place;
    });
    context.output(0).as<float>()[at] = most;
    context.output(1).as<float>()[at] = static_cast<float>(where);
  });
}

void MaxUnpool::Infer(InferContext& context) const {
  context.ExpectInputs(2);
  for (const int i : {0, 1}) context.ExpectType(i, DType::kF32);
  const Shape& x = context.input(0, 4).shape;
  Require(context.input(1).shape == x, "the values have shape {}, and their places have {}", x, context.input(1).shape);
  CheckPlaces(height, width);
  context.SetOutput(0, DType::kF32, {x[0], CheckedMul(x[1], height), CheckedMul(x[2], width), x[3]});
}

void MaxUnpool::Run(RunContext& context) const {
  const Tensor& y = context.output();
  ForEachWindow(window().Geometry(y.shape), [&](int64_t at, const Patch& patch) {
    const float where = std::floor(context.input(1).as<float>()[at]);
    patch.ForEach([&](int64_t target, int64_t place) {
      y.as<float>()[target] = where == static_cast<float>(place) ? context.input(0).as<float>()[at] : 0;
    });
  });
}

}  // namespace tl
