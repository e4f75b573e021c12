// Resizing by a separable filter.
#include "ops/resample.h"

#include <cmath>
#include <limits>
#include <numbers>

#include "base/checked.h"

namespace tl {
namespace {

using Kernel = ScaleAndShift::Kernel;

// For each output coordinate of an axis, the weights of some input coordinates.
class Filter {
 public:
  struct Tap {
    int32_t index;
    float weight;
  };

  explicit Filter(int64_t input) : last_(static_cast<double>(input - 1)) {}

  // Beyond an edge lies the pixel of that edge.
  int64_t Clamped(double index) const { return static_cast<int64_t>(std::min(last_, std::max(0.0, index))); }
  void Add(int64_t index, float weight) {
    if (weight != 0) taps_.push_back({static_cast<int32_t>(Clamped(static_cast<double>(index))), weight});
  }
  void EndOutput() { starts_.push_back(taps_.size()); }

  // Makes the weights add up to 1.
  void EndNormalized() {
    const std::span<Tap> taps = std::span(taps_).subspan(starts_.back());
    float total = 0;
    for (const Tap& tap : taps) total += tap.weight;
    const float scale = std::abs(total) >= 1000 * std::numeric_limits<float>::min() ? 1 / total : 0;
    for (Tap& tap : taps) tap.weight *= scale;
    EndOutput();
  }

  std::span<const Tap> operator[](int64_t output) const {
    return std::span(taps_).subspan(starts_[output], starts_[output + 1] - starts_[output]);
  }

 private:
  double last_;
  std::vector<Tap> taps_;
  std::vector<size_t> starts_ = {0};
};

// The weighted sum of `kCount` neighbouring columns. Compilers vectorise a fixed count.
template <int kCount>
void SumColumns(std::span<const Filter::Tap> taps, const float* x, int64_t width, float* y) {
  float sums[kCount] = {};
  for (const auto& [index, weight] : taps) {
    for (int i = 0; i < kCount; ++i) sums[i] += x[index * width + i] * weight;
  }
  std::copy_n(sums, kCount, y);
}

void SumTaps(std::span<const Filter::Tap> taps, const float* x, int64_t width, float* y) {
  int64_t i = 0;
  for (; i + 8 <= width; i += 8) SumColumns<8>(taps, x + i, width, y + i);
  for (; i + 3 <= width; i += 3) SumColumns<3>(taps, x + i, width, y + i);
  for (; i < width; ++i) SumColumns<1>(taps, x + i, width, y + i);
}

// `filter_of` is given 0 for the height, and 1 for the width.
void ApplyFilters(const RunContext& context, FunctionRef<Filter(int, int64_t, int64_t)> filter_of) {
  const Tensor& x = context.input(0);
  const Tensor& y = context.output();
  const Filter rows = filter_of(0, x.shape[1], y.shape[1]);
  const Filter columns = filter_of(1, x.shape[2], y.shape[2]);
  const int64_t channels = x.shape[3];
  const int64_t width = x.shape[2] * channels;
  ThreadPool& pool = context.environment().pool();
  const Tensor scratch = Tensor::Allocate({DType::kF32, {pool.threads(), width}, nullptr});
  pool.ForRanges(y.shape.Count(0, 2), 16 * (width + y.shape.Count(2, 4)), [&](int64_t begin, int64_t end, int thread) {
    float* mixed = scratch.as<float>() + thread * width;
    for (int64_t row = begin; row < end; ++row) {
      SumTaps(rows[row % y.shape[1]], x.as<float>() + row / y.shape[1] * x.shape[1] * width, width, mixed);
      for (int64_t column = 0; column < y.shape[2]; ++column) {
        SumTaps(columns[column], mixed, channels, y.as<float>() + (row * y.shape[2] + column) * channels);
      }
    }
  });
}

float Cubic(float x, float a) {
  if (x >= 2) return 0;
  return x >= 1 ? ((a * x - 5 * a) * x + 8 * a) * x - 4 * a : ((a + 2) * x - (a + 3)) * x * x + 1;
}

float RadiusOf(Kernel kernel) {
  constexpr float kRadii[] = {3, 1, 5, 1.5F, 1, 1, 2, 2};
  return kRadii[static_cast<int>(kernel)];
}

// At the distance x from the centre.
float WeightOf(Kernel kernel, float x) {
  const float radius = RadiusOf(kernel);
  if (x >= radius) return 0;
  if (kernel == Kernel::kGaussian) return std::exp(-2 * x * x);
  if (kernel == Kernel::kBox) return x == 0.5F ? 0.5F : static_cast<float>(x < 0.5F);
  if (kernel == Kernel::kTriangle) return 1 - x;
  if (kernel == Kernel::kKeys) return Cubic(x, -0.5F);
  if (kernel == Kernel::kMitchell) {
    return x >= 1 ? ((-7.0F / 18 * x + 2) * x - 10.0F / 3) * x + 16.0F / 9 : (7.0F / 6 * x - 2) * x * x + 8.0F / 9;
  }
  const float angle = std::numbers::pi_v<float> * x;
  return x <= 1e-3F ? 1 : radius * std::sin(angle) * std::sin(angle / radius) / (angle * angle);
}

// Positions are rounded to 1/1024 of a pixel.
void AddCubic(Filter& filter, int64_t input, float at, bool keys) {
  const auto below = static_cast<int64_t>(std::floor(at));
  const float fraction = std::nearbyint((at - std::floor(at)) * 1024) / 1024;
  for (int i = -1; i <= 2; ++i) {
    if (keys && (below + i < 0 || below + i >= input)) continue;
    filter.Add(below + i, Cubic(std::abs(static_cast<float>(i) - fraction), keys ? -0.5F : -0.75F));
  }
  keys ? filter.EndNormalized() : filter.EndOutput();
}

void AddArea(Filter& filter, float from, float to, float scale) {
  for (auto i = static_cast<int64_t>(from); static_cast<double>(i) < to; ++i) {
    filter.Add(i, (std::min(static_cast<float>(i + 1), to) - std::max(static_cast<float>(i), from)) / scale);
  }
  filter.EndOutput();
}

}  // namespace

Shape ResizedShape(const InferContext& context, int64_t count, int size) {
  const Shape& x = context.input(0, 4).shape;
  Require(context.input(size).shape == Shape{2}, "the size has shape {}, expected a height and a width",
          context.input(size).shape);
  const Shape y = {count, context.input_value(size).IntegerAt(0), context.input_value(size).IntegerAt(1), x[3]};
  for (const int64_t dim : {x[1], x[2], y[1], y[2]}) {
    Require(dim >= 1 && std::in_range<int32_t>(dim), "cannot resize {} x {} to {} x {}", x[1], x[2], y[1], y[2]);
  }
  return y;
}

void FilteredResize::Infer(InferContext& context) const {
  context.ExpectInputs(2);
  context.ExpectType(0, DType::kF32);
  Require(!align_corners || !half_pixel_centers, "it has both align_corners and half_pixel_centers");
  context.SetOutput(0, DType::kF32, ResizedShape(context, context.input(0, 4).shape[0], 1));
}

void FilteredResize::Run(RunContext& context) const {
  ApplyFilters(context, [&](int, int64_t input, int64_t output) {
    const int64_t corner = align_corners && output > 1 ? 1 : 0;
    const float scale = static_cast<float>(input - corner) / static_cast<float>(output - corner);
    const float centre = half_pixel_centers ? 0.5F : 0;
    Filter filter(input);
    for (int64_t i = 0; i < output; ++i) {
      const float at = (static_cast<float>(i) + centre) * scale - centre;
      if (mode == Mode::kCubic || scale == 0) {
        AddCubic(filter, input, at, half_pixel_centers);
      } else {
        AddArea(filter, at, static_cast<float>(i + 1) * scale, scale);
      }
    }
    return filter;
  });
}

void ScaleAndShift::Infer(InferContext& context) const {
  context.ExpectInputs(4);
  for (const int i : {0, 2, 3}) context.ExpectType(i, DType::kF32);
  Require(context.input(2).count() == 2 && context.input(3).count() == 2,
          "the scale and the translation have shapes {} and {}, expected [2]", context.input(2).shape,
          context.input(3).shape);
  context.SetOutput(0, DType::kF32, ResizedShape(context, context.input(0, 4).shape[0], 1));
}

void ScaleAndShift::Run(RunContext& context) const {
  ApplyFilters(context, [&](int axis, int64_t input, int64_t output) {
    const float scale = context.input(2).as<float>()[axis];
    Require(scale > 0, "a scale is {}, expected more than 0", scale);
    const float step = 1 / scale;
    const float origin = -step * context.input(3).as<float>()[axis];
    const float stretch = antialias ? std::max(step, 1.0F) : 1;
    const float reach = RadiusOf(kernel) * stretch;
    Filter filter(input);
    for (int64_t i = 0; i < output; ++i) {
      const float at = (static_cast<float>(i) + 0.5F) * step + origin;
      const int64_t last = at >= 0 && at <= static_cast<float>(input) ? filter.Clamped(at + reach - 0.5F) : -1;
      for (int64_t j = filter.Clamped(std::ceil(at - reach - 0.5F)); j <= last; ++j) {
        filter.Add(j, WeightOf(kernel, std::abs((static_cast<float>(j) + 0.5F - at) * (1 / stretch))));
      }
      filter.EndNormalized();
    }
    return filter;
  });
}

}  // namespace tl
