#include "ops/resize.h"

#include <cmath>
#include <utility>

#include "ops/integer_list.h"
#include "ops/strided_copy.h"

namespace tl {
namespace {

// Signed integers are shifted to be positive, where truncating rounds down.
int32_t ShiftOf(DType dtype) {
  if (dtype == DType::kI16) return 32768;
  return dtype == DType::kI8 ? 128 : 0;
}

float LoadPixel(const Tensor& x, int64_t at) {
  return x.dtype == DType::kF32 ? x.as<float>()[at] : static_cast<float>(x.IntegerAt(at) + ShiftOf(x.dtype));
}

void StorePixel(const Tensor& y, int64_t at, float value) {
  if (y.dtype == DType::kF32) {
    y.as<float>()[at] = value;
    return;
  }
  const int32_t stored = static_cast<int32_t>(std::floor(value + 0.5F)) - ShiftOf(y.dtype);
  if (y.dtype == DType::kI16) {
    y.as<int16_t>()[at] = static_cast<int16_t>(stored);
  } else {
    y.as<uint8_t>()[at] = static_cast<uint8_t>(stored);
  }
}

float Mix(float a, float b, float weight) { return a + (b - a) * weight; }

}  // namespace

ResizeTap Resize::Tap(DType dtype, int64_t input, int64_t output, int64_t index) const {
  const int64_t corner = align_corners && output > 1 ? 1 : 0;
  const float scale = static_cast<float>(input - corner) / static_cast<float>(output - corner);
  const float centre = half_pixel_centers ? 0.5F : 0;
  const float scaled = (static_cast<float>(index) + centre) * scale;
  double at = scaled - centre;
  if (mode == Mode::kNearest) {
    at = align_corners ? std::round(scaled) : std::floor(scaled);
  } else if (dtype == DType::kI16) {
    const int64_t step = (1024 * (input - corner) + (output - corner) / 2) / (output - corner);
    const int64_t steps = index * step + (half_pixel_centers ? step / 2 - 512 : 0);
    at = static_cast<double>(steps) / 1024;
  }
  at = std::clamp(at, 0.0, static_cast<double>(input - 1));
  return {static_cast<int32_t>(at), static_cast<int32_t>(std::ceil(at)), static_cast<float>(at - std::floor(at))};
}

void Resize::Infer(InferContext& context) const {
  context.ExpectInputs(2);
  const TensorType& x = context.input(0, 4);
  if (mode == Mode::kBilinear) {
    if (x.dtype != DType::kF32 && x.dtype != DType::kI16 && !Is8Bit(x.dtype))
      Unsupported("cannot interpolate {}", x.dtype);
    Require(!align_corners || !half_pixel_centers, "it has both align_corners and half_pixel_centers");
  }
  const Tensor& size = context.input_value(1);
  Require(size.count() == 2, "the size has shape {}, expected a height and a width", size.shape);
  const Shape shape = {x.shape[0], size.IntegerAt(0), size.IntegerAt(1), x.shape[3]};
  for (const int64_t dim : {x.shape[1], x.shape[2], shape[1], shape[2]}) {
    Require(dim >= 1 && std::in_range<int32_t>(dim), "cannot resize {} x {} to {} x {}", x.shape[1], x.shape[2],
            shape[1], shape[2]);
  }
  context.SetOutput(0, x.dtype, shape);
}

void Resize::Run(RunContext& context) const {
  const Tensor& x = context.input(0);
  const Tensor& y = context.output();
  const int64_t channels = x.shape[3];
  const Shape pixels = y.shape.Part(0, 3);
  Shape index = Shape::Filled(3, 0);
  for (int64_t at = 0; at < y.count(); at += channels, NextIndex(index, pixels)) {
    const ResizeTap row = Tap(x.dtype, x.shape[1], y.shape[1], index[1]);
    const ResizeTap column = Tap(x.dtype, x.shape[2], y.shape[2], index[2]);
    const auto source = [&](int64_t r, int64_t c) { return ((index[0] * x.shape[1] + r) * x.shape[2] + c) * channels; };
    if (mode == Mode::kNearest) {
      CopyElements(y, at, x, source(row.low, column.low), channels);
      continue;
    }
    for (int64_t c = 0; c < channels; ++c) {
      const auto along = [&](int64_t r) {
        return Mix(LoadPixel(x, source(r, column.low) + c), LoadPixel(x, source(r, column.high) + c), column.weight);
      };
      StorePixel(y, at + c, Mix(along(row.low), along(row.high), row.weight));
    }
  }
}

}  // namespace tl
