// The ops of resample.h that take each pixel from a place of its own.
#include <cmath>
#include <limits>

#include "ops/philox.h"
#include "ops/resample.h"
#include "ops/resize.h"
#include "ops/strided_copy.h"

namespace tl {
namespace {

// The pixels at the top left, top right, bottom left and bottom right.
using Corners = std::array<const float*, 4>;

// Compilers vectorise a fixed count.
template <int kCount>
void MixChannels(const Corners& corners, int64_t first, float down, float across, float* __restrict y) {
  for (int64_t i = first; i < first + kCount; ++i) {
    const float top = corners[0][i] + (corners[1][i] - corners[0][i]) * across;
    const float bottom = corners[2][i] + (corners[3][i] - corners[2][i]) * across;
    y[i] = top + (bottom - top) * down;
  }
}

void MixPixel(const Corners& corners, int64_t channels, float down, float across, float* y) {
  int64_t i = 0;
  for (; i + 16 <= channels; i += 16) MixChannels<16>(corners, i, down, across, y);
  for (; i < channels; ++i) MixChannels<1>(corners, i, down, across, y);
}

// Coordinate `index` of a crop whose `output` pixels go from `begin` to `end`. Outside the image, `low` is -1.
ResizeTap CropTap(float begin, float end, int64_t input, int64_t output, int64_t index, bool nearest) {
  const auto last = static_cast<float>(input - 1);
  const float at =
      output > 1 ? begin * last + static_cast<float>(index) * ((end - begin) * last / static_cast<float>(output - 1))
                 : 0.5F * (begin + end) * last;
  if (!(at >= 0 && at <= last)) return {-1, -1, 0};
  const auto within = [&](float x) { return static_cast<int32_t>(std::min(static_cast<int64_t>(x), input - 1)); };
  const int32_t low = within(nearest ? std::round(at) : at);
  const float weight = at - static_cast<float>(low);
  return {low, within(static_cast<float>(low) + (weight > 0 ? 1.0F : 0.0F)), weight};
}

float BringInside(Project::Edge edge, float at, int64_t size) {
  const auto length = static_cast<float>(size);
  if (edge == Project::Edge::kConstant || (at >= 0 && at <= length - 1)) return at;
  if (size == 1) return 0;
  if (edge == Project::Edge::kWrap) {
    at -= length * (std::trunc(at / (length - 1)) - (at < 0 ? 1.0F : 0.0F));
  } else if (edge == Project::Edge::kReflect) {
    at -= 2 * length * std::trunc(at / (2 * length));
    if (at < 0) {
      at = at < -length ? at + 2 * length : -at - 1;
    } else if (at >= length) {
      at = 2 * length - at - 1;
    }
  }
  return std::clamp(at, 0.0F, length - 1);
}

// Writes the pixel at `place`, counted in elements.
void ProjectPixel(const Project& op, const RunContext& context, int64_t image, float row, float column, int64_t place,
                  const Tensor& outside) {
  const Tensor& x = context.input(0);
  const int64_t channels = x.shape[3];
  const auto offset = [&](double r, double c) -> int64_t {
    if (!(r >= 0 && r < static_cast<double>(x.shape[1]) && c >= 0 && c < static_cast<double>(x.shape[2]))) return -1;
    return ((image * x.shape[1] + static_cast<int64_t>(r)) * x.shape[2] + static_cast<int64_t>(c)) * channels;
  };
  if (op.nearest || !std::isfinite(row + column)) {
    const int64_t from = offset(std::round(row), std::round(column));
    CopyElements(context.output(), place, from < 0 ? outside : x, std::max<int64_t>(from, 0), channels);
    return;
  }
  const float top = std::floor(row);
  const float left = std::floor(column);
  const auto pixel = [&](float r, float c) {
    const int64_t from = offset(r, c);
    return from < 0 ? outside.as<float>() : x.as<float>() + from;
  };
  const Corners corners = {pixel(top, left), pixel(top, left + 1), pixel(top + 1, left), pixel(top + 1, left + 1)};
  for (int64_t c = 0; c < channels; ++c) {
    const auto along = [&](int i) { return (left + 1 - column) * corners[i][c] + (column - left) * corners[i + 1][c]; };
    context.output().as<float>()[place + c] = (top + 1 - row) * along(0) + (row - top) * along(2);
  }
}

int64_t GlimpseStart(const Glimpse& op, float place, int64_t input, int64_t output) {
  const auto size = static_cast<float>(input);
  if (op.normalized) place *= size;
  if (op.centered) place = (op.of_middle ? place / 2 : place) + size / 2;
  if (op.of_middle) place -= static_cast<float>(output) / 2;
  return std::abs(place) < 0x1p40F ? static_cast<int64_t>(place) : input;
}

// Uniform noise has the range of the whole image, and Gaussian noise the statistics of each channel.
void FillWithNoise(Glimpse::Noise noise, std::span<const float> image, size_t channels, std::span<float> window) {
  if (noise == Glimpse::Noise::kZero) return std::fill(window.begin(), window.end(), 0.0F);
  RandomWords words(Philox::Unpredictable());
  const size_t step = noise == Glimpse::Noise::kGaussian ? channels : 1;
  for (size_t channel = 0; channel < step; ++channel) {
    double low = std::numeric_limits<double>::infinity();
    double high = -low;
    double sum = 0;
    double squares = 0;
    for (size_t i = channel; i < image.size(); i += step) {
      low = std::min<double>(low, image[i]);
      high = std::max<double>(high, image[i]);
      sum += image[i];
      squares += double{image[i]} * image[i];
    }
    const double share = static_cast<double>(step) / static_cast<double>(image.size());
    const double mean = sum * share;
    const double deviation = std::sqrt(std::max(squares * share - mean * mean, 0.0));
    for (size_t i = channel; i < window.size(); i += step) {
      const double x = noise == Glimpse::Noise::kGaussian ? mean + deviation * words.Normals(/*wide=*/false)[0]
                                                          : low + (high - low) * words.Float();
      window[i] = static_cast<float>(std::min(std::max(x, low), high));
    }
  }
}

}  // namespace

void CropAndResize::Infer(InferContext& context) const {
  context.ExpectInputs(4);
  context.ExpectType(0, DType::kF32);
  context.ExpectType(1, DType::kF32);
  context.ExpectType(2, DType::kI32);
  const int64_t count = context.input(2).count();
  const Shape& boxes = context.input(1).shape;
  Require(count == 0 ? boxes.count() == 0 : boxes == Shape{count, 4}, "the boxes have shape {}, expected [{}, 4]",
          boxes, count);
  context.SetOutput(0, DType::kF32, ResizedShape(context, count, 3));
}

void CropAndResize::Run(RunContext& context) const {
  const Tensor& x = context.input(0);
  const Tensor& y = context.output();
  const int32_t* images = context.input(2).as<int32_t>();
  for (int64_t i = 0; i < y.shape[0]; ++i) {
    Require(images[i] >= 0 && images[i] < x.shape[0], "box {} is of image {}, out of {}", i, images[i], x.shape[0]);
  }
  const int64_t channels = x.shape[3];
  const int64_t width = x.shape[2] * channels;
  ThreadPool& pool = context.environment().pool();
  std::vector<ResizeTap> taps(static_cast<size_t>(pool.threads() * y.shape[2]));
  pool.ForRanges(y.shape.Count(0, 2), 20 * y.shape.Count(2, 4), [&](int64_t begin, int64_t end, int thread) {
    const std::span<ResizeTap> columns(taps.data() + thread * y.shape[2], static_cast<size_t>(y.shape[2]));
    for (int64_t line = begin; line < end; ++line) {
      const int64_t crop = line / y.shape[1];
      const float* box = context.input(1).as<float>() + 4 * crop;
      for (int64_t i = 0; i < y.shape[2] && (line == begin || line % y.shape[1] == 0); ++i) {
        columns[i] = CropTap(box[1], box[3], x.shape[2], y.shape[2], i, nearest);
      }
      const ResizeTap row = CropTap(box[0], box[2], x.shape[1], y.shape[1], line % y.shape[1], nearest);
      const float* image = x.as<float>() + images[crop] * x.shape[1] * width;
      const auto pixel = [&](int64_t r, int64_t c) { return image + r * width + c * channels; };
      float* to = y.as<float>() + line * y.shape[2] * channels;
      for (const ResizeTap& column : columns) {
        if (row.low < 0 || column.low < 0) {
          std::fill_n(to, channels, outside);
        } else if (nearest) {
          std::copy_n(pixel(row.low, column.low), channels, to);
        } else {
          MixPixel({pixel(row.low, column.low), pixel(row.low, column.high), pixel(row.high, column.low),
                    pixel(row.high, column.high)},
                   channels, row.weight, column.weight, to);
        }
        to += channels;
      }
    }
  });
}

void Project::Infer(InferContext& context) const {
  context.ExpectInputs(4);
  const TensorType& x = context.input(0, 4);
  if (!nearest) context.ExpectType(0, DType::kF32);
  context.ExpectType(1, DType::kF32);
  context.ExpectType(3, x.dtype);
  context.input(3, 0);
  const Shape& transforms = context.input(1).shape;
  Require(transforms == Shape{1, 8} || transforms == Shape{x.shape[0], 8},
          "the transforms have shape {}, expected [1 or {}, 8]", transforms, x.shape[0]);
  context.SetOutput(0, x.dtype, ResizedShape(context, x.shape[0], 2));
}

void Project::Run(RunContext& context) const {
  const Shape& input = context.input(0).shape;
  const Shape& output = context.output().shape;
  const Tensor& transforms = context.input(1);
  const Tensor outside = Tensor::Allocate({context.output().dtype, {output[3]}, nullptr});
  for (int64_t c = 0; c < output[3]; ++c) CopyElements(outside, c, context.input(3), 0, 1);
  context.environment().pool().ForRanges(
      output.Count(0, 2), 64 * output.Count(2, 4), [&](int64_t begin, int64_t end, int) {
        for (int64_t line = begin; line < end; ++line) {
          const int64_t image = line / output[1];
          const float* m = transforms.as<float>() + 8 * (image % transforms.shape[0]);
          const auto y = static_cast<float>(line % output[1]);
          for (int64_t i = 0; i < output[2]; ++i) {
            const auto x = static_cast<float>(i);
            float depth = m[6] * x + m[7] * y + 1;
            if (depth == 0) depth = std::numeric_limits<float>::quiet_NaN();
            const float column = BringInside(edge, (m[0] * x + m[1] * y + m[2]) / depth, input[2]);
            const float row = BringInside(edge, (m[3] * x + m[4] * y + m[5]) / depth, input[1]);
            ProjectPixel(*this, context, image, row, column, (line * output[2] + i) * output[3], outside);
          }
        }
      });
}

void Glimpse::Infer(InferContext& context) const {
  context.ExpectInputs(3);
  context.ExpectType(0, DType::kF32);
  context.ExpectType(2, DType::kF32);
  const int64_t batch = context.input(0, 4).shape[0];
  Require(context.input(2).shape == Shape{batch, 2}, "the offsets have shape {}, expected [{}, 2]",
          context.input(2).shape, batch);
  context.SetOutput(0, DType::kF32, ResizedShape(context, batch, 1));
}

void Glimpse::Run(RunContext& context) const {
  const Shape& input = context.input(0).shape;
  const Shape& output = context.output().shape;
  const int64_t channels = input[3];
  for (int64_t i = 0; i < input[0]; ++i) {
    const float* image = context.input(0).as<float>() + i * input.Count(1, 4);
    float* window = context.output().as<float>() + i * output.Count(1, 4);
    const int64_t top = GlimpseStart(*this, context.input(2).as<float>()[2 * i], input[1], output[1]);
    const int64_t left = GlimpseStart(*this, context.input(2).as<float>()[2 * i + 1], input[2], output[2]);
    if (top < 0 || left < 0 || top + output[1] > input[1] || left + output[2] > input[2]) {
      FillWithNoise(noise, {image, image + input.Count(1, 4)}, static_cast<size_t>(channels),
                    {window, window + output.Count(1, 4)});
    }
    const int64_t first = std::max<int64_t>(left, 0);
    const int64_t width = std::min(left + output[2], input[2]) - first;
    for (int64_t row = std::max<int64_t>(top, 0); row < std::min(top + output[1], input[1]) && width > 0; ++row) {
      std::copy_n(image + (row * input[2] + first) * channels, width * channels,
                  window + ((row - top) * output[2] + first - left) * channels);
    }
  }
}

}  // namespace tl
