// JPEG and PNG files.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace tl::cli {

// 8-bit pixels as the file stores them, and how to turn them upright.
class Picture {
 public:
  static constexpr int64_t kMaxSide = 65535;
  static constexpr int64_t kMaxPixels = 250'000'000;

  // Refuses a size beyond the limits.
  static void CheckSize(int64_t width, int64_t height);

  // `channels` is 1 (grey), 3 (RGB) or 4 (RGBA). The pixels start undefined.
  Picture(int64_t width, int64_t height, int channels);

  int width() const { return width_; }
  int height() const { return height_; }
  int channels() const { return channels_; }
  size_t bytes() const { return row_bytes() * height_; }
  uint8_t* row(int y) const { return reinterpret_cast<uint8_t*>(pixels_.get()) + y * row_bytes(); }

  // Takes the orientation from an EXIF block, which starts with its TIFF header.
  void ReadExif(std::string_view exif);

  // To stand upright, the stored picture is first mirrored, then transposed.
  bool mirrors_x() const { return orientation_ == 2 || orientation_ == 3 || orientation_ == 7 || orientation_ == 8; }
  bool mirrors_y() const { return orientation_ == 3 || orientation_ == 4 || orientation_ == 6 || orientation_ == 7; }
  bool transposes() const { return orientation_ >= 5 && orientation_ <= 8; }

 private:
  size_t row_bytes() const { return static_cast<size_t>(width_) * channels_; }

  int width_;
  int height_;
  int channels_;
  uint32_t orientation_ = 1;
  std::shared_ptr<std::byte> pixels_;
};

// The name of the picture format that `file` is in, whether or not it can be decoded; empty if there is none.
std::string_view PictureFormat(std::string_view file);

Picture DecodePicture(std::string_view file);
Picture DecodeJpeg(std::string_view file);
Picture DecodePng(std::string_view file);
std::string EncodePng(const Picture& picture);

}  // namespace tl::cli
