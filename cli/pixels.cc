#include "cli/pixels.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "cli/console.h"
#include "cli/resample.h"

namespace tl::cli {
namespace {

bool IsByte(tl_type type) { return type == TL_UINT8 || type == TL_INT8; }

// Whether stored values are pixels when nothing says otherwise. An 8-bit type spans black to white, quantised or not.
bool HoldsPixels(const Tensor& tensor) {
  return IsByte(tensor.type()) || (!IsFloat(tensor.type()) && tensor.scale() == 0);
}

PictureLayout RequireLayout(const Tensor& tensor, const char* role, const PixelArguments& arguments) {
  const std::optional<PictureLayout> layout =
      arguments.caffe ? PictureLayout::OfBlob(tensor) : PictureLayout::Of(tensor);
  Require(layout.has_value(), "{} '{}' is {}, which is not one picture of 1, 3 or 4 channels", role, tensor.name(),
          Describe(tensor));
  return *layout;
}

// Calls visit(index in interleaved RGB pixels, index in the tensor, the tensor's channel).
template <class Visit>
void ForEachSample(const PictureLayout& layout, size_t pixels, bool bgr, Visit visit) {
  const size_t channels = layout.channels;
  for (size_t c = 0; c < channels; ++c) {
    const size_t rgb = bgr && channels > 1 && c < 3 ? 2 - c : c;
    for (size_t i = 0; i < pixels; ++i) visit(i * channels + rgb, layout.planar ? c * pixels + i : i * channels + c, c);
  }
}

std::vector<float> PerChannel(std::vector<float> values, float otherwise, size_t channels, const char* what) {
  if (values.size() <= 1) values.assign(channels, values.empty() ? otherwise : float{values[0]});
  Require(values.size() == channels, "the {} has {} values, but the model's picture has {} channel{}", what,
          values.size(), channels, channels == 1 ? "" : "s");
  return values;
}

}  // namespace

std::optional<PictureLayout> PictureLayout::Of(const Tensor& tensor) {
  const tl_type type = tensor.type();
  if (type == TL_STRING || type == TL_RESOURCE || type == TL_COMPLEX64 || type == TL_COMPLEX128) return std::nullopt;
  const Shape shape = DefaultShape(tensor);
  const auto is_open = [&](size_t axis) { return !tensor.data() && tensor.is_variable(axis); };
  const auto is_channels = [&](size_t axis) {
    return !is_open(axis) && (shape[axis] == 1 || shape[axis] == 3 || shape[axis] == 4);
  };
  const size_t rank = shape.size();
  if (rank == 2 && (shape[0] > 1 || (is_open(0) && is_open(1)))) return PictureLayout{0, 1, false};
  if (rank != 3 && (rank != 4 || shape[0] != 1)) return std::nullopt;
  const size_t first = rank - 3;
  if (is_channels(rank - 1)) return PictureLayout{first, static_cast<int>(shape[rank - 1]), false};
  // In [batch, height, width] the batch serves as the one channel.
  if (is_channels(first) || (rank == 3 && shape[0] == 1)) {
    return PictureLayout{first + 1, static_cast<int>(shape[first]), true};
  }
  return std::nullopt;
}

// A deploy file declares any batch, often 10; and a Data layer declares nothing, so it is given colour.
std::optional<PictureLayout> PictureLayout::OfBlob(const Tensor& tensor) {
  const Shape shape = tensor.shape();
  if (shape.size() != 4 || (tensor.data() && shape[0] != 1)) return std::nullopt;
  const int64_t channels = !tensor.data() && tensor.is_variable(1) ? 3 : shape[1];
  if (channels != 1 && channels != 3 && channels != 4) return std::nullopt;
  return PictureLayout{2, static_cast<int>(channels), true};
}

PictureFeeder::PictureFeeder(const Tensor& input, const PixelArguments& arguments, const Normalization& metadata)
    : input_(input), layout_(RequireLayout(input, "input", arguments)), size_(arguments.size), bgr_(arguments.bgr) {
  ChooseScaling(arguments, metadata);
}

void PictureFeeder::ChooseScaling(const PixelArguments& arguments, const Normalization& metadata) {
  const bool quantized = input_.scale() != 0;
  Normalization chosen = {arguments.mean, arguments.deviation};
  if (chosen.empty() && arguments.scale.empty()) {
    if (!metadata.empty() && (quantized || IsFloat(input_.type()))) {
      chosen = metadata;
    } else if (HoldsPixels(input_)) {
      mean_.assign(layout_.channels, input_.type() == TL_INT8 ? 128.0f : 0.0f);
      scale_.assign(layout_.channels, 1.0f);
      return;
    } else if (arguments.caffe) {
      Complain("note: pixels go from 0 to 255; most Caffe nets also need --mean-file, --mean or --scale");
    } else {
      Complain("note: the model does not say how to scale pixels, so they go from 0 to 1; see --mean and --std");
      chosen.deviation = {255};
    }
  }
  mean_ = PerChannel(chosen.mean, 0, layout_.channels, "mean");
  scale_ = PerChannel(arguments.scale, 1, layout_.channels, "scale");
  const std::vector<float> deviation = PerChannel(chosen.deviation, 1, layout_.channels, "std");
  for (size_t c = 0; c < scale_.size(); ++c) scale_[c] /= deviation[c] * (quantized ? input_.scale() : 1);
  if (quantized) zero_point_ = static_cast<float>(input_.zero_point());
}

Array PictureFeeder::Convert(const Picture& picture) const {
  Shape shape = DefaultShape(input_);
  if (layout_.y_axis == 2) shape = {1, layout_.channels, shape[2], shape[3]};
  int64_t& height = shape[layout_.y_axis];
  int64_t& width = shape[layout_.y_axis + 1];
  if (input_.is_variable(layout_.y_axis)) height = picture.transposes() ? picture.width() : picture.height();
  if (input_.is_variable(layout_.y_axis + 1)) width = picture.transposes() ? picture.height() : picture.width();
  if (!size_.empty()) {
    width = size_[0];
    height = size_[1];
  }
  Picture::CheckSize(width, height);

  const std::vector<float> pixels =
      Resample(picture, static_cast<int>(width), static_cast<int>(height), layout_.channels);
  std::vector<float> values(pixels.size());
  ForEachSample(layout_, pixels.size() / layout_.channels, bgr_, [&](size_t pixel, size_t element, size_t c) {
    values[element] = (pixels[pixel] - mean_[c]) * scale_[c] + zero_point_;
  });
  return FromNumbers(input_.type(), shape, values);
}

Picture ToPicture(const Tensor& output, std::span<const float> range, const PixelArguments& arguments) {
  const PictureLayout layout = RequireLayout(output, "output", arguments);
  const Shape shape = output.shape();
  Picture picture(shape[layout.y_axis + 1], shape[layout.y_axis], layout.channels);

  // As stored values.
  double black = range.empty() ? 0 : range[0];
  double white = range.empty() ? 1 : range[1];
  if (range.empty() && HoldsPixels(output)) {
    black = output.type() == TL_INT8 ? -128 : 0;
    white = output.type() == TL_BOOL ? 1 : black + 255;
  } else if (output.scale() != 0) {
    black = black / output.scale() + output.zero_point();
    white = white / output.scale() + output.zero_point();
  }

  const std::vector<double> values = ToNumbers(output);
  size_t far_outside = 0;
  ForEachSample(layout, values.size() / layout.channels, arguments.bgr, [&](size_t pixel, size_t element, size_t) {
    const double level = (values[element] - black) / (white - black);
    if (!(std::abs(level - 0.5) < 0.75)) ++far_outside;
    picture.row(0)[pixel] = level > 0 ? static_cast<uint8_t>(std::lround(std::min(level, 1.0) * 255)) : 0;
  });
  if (far_outside > values.size() / 20) {
    const auto [low, high] = std::minmax_element(values.begin(), values.end());
    Complain(fmt::format("note: output '{}' goes from {:.4g} to {:.4g}, so much of it was clipped; see --range",
                         output.name(), *low, *high));
  }
  return picture;
}

}  // namespace tl::cli
