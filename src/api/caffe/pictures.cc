// Pictures as Caffe gets them from OpenCV's imread and resize.
#include <cmath>

#include "api/caffe/messages.h"
#include "base/picture/picture.h"
#include "ops/resize.h"

namespace tl::caffe {

Tensor DecodePlanes(std::string_view file, int channels, int height, int width) {
  const Picture picture = channels == 0 && PictureFormat(file) == "PNG" ? DecodePng(file, 0) : DecodePicture(file);
  const bool upright = channels != 0;
  const bool turned = upright && picture.transposes();
  const bool has_color = picture.channels() >= 3;
  if (channels == 0) channels = picture.channels() == 2 ? 4 : picture.channels();
  const int full_height = turned ? picture.width() : picture.height();
  const int full_width = turned ? picture.height() : picture.width();
  if (height <= 0 || width <= 0) std::tie(height, width) = std::pair(full_height, full_width);
  Picture::CheckSize(width, height);

  const auto sample = [&](int channel, int y, int x) -> float {
    if (turned) std::swap(x, y);
    if (upright && picture.mirrors_x()) x = picture.width() - 1 - x;
    if (upright && picture.mirrors_y()) y = picture.height() - 1 - y;
    const uint8_t* pixel = picture.row(y) + x * picture.channels();
    if (channel == 3) return pixel[picture.channels() - 1];
    if (!has_color) return pixel[0];
    return channels == 1 ? 0.299F * pixel[0] + 0.587F * pixel[1] + 0.114F * pixel[2] : pixel[2 - channel];
  };
  const Resize resize{.half_pixel_centers = true};
  std::vector<ResizeTap> columns;
  for (int x = 0; x < width; ++x) columns.push_back(resize.Tap(DType::kF32, full_width, width, x));

  Tensor planes = Tensor::Allocate({DType::kU8, {channels, height, width}});
  auto* next = planes.as<uint8_t>();
  for (int channel = 0; channel < channels; ++channel) {
    for (int y = 0; y < height; ++y) {
      const ResizeTap rows = resize.Tap(DType::kF32, full_height, height, y);
      for (const ResizeTap& tap : columns) {
        const auto along = [&](int row) {
          return std::lerp(sample(channel, row, tap.low), sample(channel, row, tap.high), tap.weight);
        };
        *next++ = static_cast<uint8_t>(std::lround(std::lerp(along(rows.low), along(rows.high), rows.weight)));
      }
    }
  }
  return planes;
}

}  // namespace tl::caffe
