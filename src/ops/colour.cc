#include "ops/colour.h"

#include <cmath>

#include "ops/numbers.h"
#include "ops/reshape.h"

namespace tl {
namespace {

using Pixel = std::array<double, 3>;

double HueOf(const Pixel& rgb, double brightest, double range) {
  if (!(range > 0)) return 0;
  const auto [r, g, b] = rgb;
  double sixths = (r - g) / range + 4;
  if (g == brightest) sixths = (b - r) / range + 2;
  if (r == brightest) sixths = (g - b) / range;
  return sixths < 0 ? sixths / 6 + 1 : sixths / 6;
}

// The channels lie between brightest - range and brightest.
Pixel OfHue(double hue, double brightest, double range) {
  const auto channel = [&](double share) { return brightest - range * (1 - std::clamp(share, 0.0, 1.0)); };
  return {channel(std::abs(6 * hue - 3) - 1), channel(2 - std::abs(6 * hue - 2)), channel(2 - std::abs(6 * hue - 4))};
}

Pixel Recoloured(Recolour::Kind kind, const Pixel& x, double amount) {
  if (kind == Recolour::Kind::kHsvToRgb) return OfHue(x[0], x[2], x[1] * x[2]);
  const double brightest = std::max({x[0], x[1], x[2]});
  const double range = brightest - std::min({x[0], x[1], x[2]});
  const double hue = HueOf(x, brightest, range);
  if (kind == Recolour::Kind::kShiftHue) return OfHue(hue + amount - std::floor(hue + amount), brightest, range);
  const double saturation = brightest > 0 ? range / brightest : 0;
  if (kind == Recolour::Kind::kRgbToHsv) return {hue, saturation, brightest};
  return OfHue(hue, brightest, std::clamp(saturation * amount, 0.0, 1.0) * brightest);
}

constexpr float kPalette[][4] = {{1, 1, 0, 1},     {0, 0, 1, 1},   {1, 0, 0, 1},   {0, 1, 0, 1}, {0.5, 0, 0.5, 1},
                                 {0.5, 0.5, 0, 1}, {0.5, 0, 0, 1}, {0, 0, 0.5, 1}, {0, 1, 1, 1}, {1, 0, 1, 1}};

void DrawBox(const float* box, const float* colour, const Shape& shape, float* image) {
  int64_t edges[4];
  for (int i = 0; i < 4; ++i) {
    const float at = box[i] * static_cast<float>(shape[1 + i % 2] - 1);
    if (std::isnan(at)) return;
    edges[i] = static_cast<int64_t>(std::clamp(at, -0x1p60F, 0x1p60F));
  }
  const auto [top, left, bottom, right] = edges;
  if (top > bottom || left > right) return;
  const auto fill = [&](int64_t first_row, int64_t last_row, int64_t first_column, int64_t last_column) {
    for (int64_t y = std::max<int64_t>(first_row, 0); y <= std::min(last_row, shape[1] - 1); ++y) {
      for (int64_t x = std::max<int64_t>(first_column, 0); x <= std::min(last_column, shape[2] - 1); ++x) {
        std::copy_n(colour, shape[3], image + (y * shape[2] + x) * shape[3]);
      }
    }
  };
  for (const int64_t row : {top, bottom}) fill(row, row, left, right);
  for (const int64_t column : {left, right}) fill(top, bottom, column, column);
}

}  // namespace

void Recolour::Infer(InferContext& context) const {
  context.ExpectInputs(kind >= Kind::kShiftHue ? 2 : 1);
  const TensorType& x = context.input(0);
  ExpectTypes(x, kFloats);
  Require(x.shape.back() == 3, "its input has shape {}, expected 3 channels", x.shape);
  if (kind >= Kind::kShiftHue) {
    context.ExpectType(1, DType::kF32);
    context.input(1, 0);
  }
  context.SetOutput(0, x.dtype, x.shape);
}

void Recolour::Run(RunContext& context) const {
  const Tensor& x = context.input(0);
  const double amount = context.has_input(1) ? *context.input(1).as<float>() : 0;
  const NumberFormat format(x.dtype);
  ForBlocks(x.count() / 3, [&](int64_t first, int64_t count) {
    double numbers[3 * kNumberBlock];
    format.Load(ElementAddress(x, 3 * first), 3 * count, numbers);
    for (double* pixel = numbers; pixel < numbers + 3 * count; pixel += 3) {
      std::ranges::copy(Recoloured(kind, {pixel[0], pixel[1], pixel[2]}, amount), pixel);
    }
    format.Store(numbers, 3 * count, ElementAddress(context.output(), 3 * first));
  });
}

void DrawBoxes::Infer(InferContext& context) const {
  context.ExpectInputs(2, 3);
  for (int i = 0; i < context.input_count(); ++i) context.ExpectType(i, DType::kF32);
  const Shape& images = context.input(0, 4).shape;
  const Shape& boxes = context.input(1, 3).shape;
  Require(images[3] == 1 || images[3] == 3 || images[3] == 4, "the images have {} channels, expected 1, 3 or 4",
          images[3]);
  Require(boxes[0] == images[0] && boxes[2] == 4, "the boxes have shape {}, expected [{}, N, 4]", boxes, images[0]);
  if (context.has_input(2)) {
    Require(context.input(2, 2).shape[1] >= images[3], "the colours have shape {}, expected {} channels or more",
            context.input(2).shape, images[3]);
  }
  context.SetOutput(0, DType::kF32, images);
}

void DrawBoxes::Run(RunContext& context) const {
  CopyWhole(context);
  const Tensor& y = context.output();
  const Tensor& boxes = context.input(1);
  const auto colour_of = [&](int64_t box) -> const float* {
    if (context.has_input(2) && context.input(2).count() > 0) {
      return context.input(2).as<float>() + box % context.input(2).shape[0] * context.input(2).shape[1];
    }
    return kPalette[y.shape[3] == 1 ? 0 : box % std::ssize(kPalette)];  // The first begins as white does.
  };
  for (int64_t i = 0; i < boxes.shape.Count(0, 2); ++i) {
    context.environment().CheckCancelled();
    DrawBox(boxes.as<float>() + 4 * i, colour_of(i % boxes.shape[1]), y.shape,
            y.as<float>() + i / boxes.shape[1] * y.shape.Count(1, 4));
  }
}

}  // namespace tl
