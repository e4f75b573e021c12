// Pictures to tensors and back.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "base/picture/picture.h"
#include "cli/array.h"
#include "cli/commands.h"
#include "cli/metadata.h"

namespace tl::cli {

// Which axes of a tensor are a picture's.
struct PictureLayout {
  size_t y_axis;  // x is the next.
  int channels;
  bool planar;

  // Understands NHWC and NCHW with a batch of one, both without the batch, and grey without a channel axis.
  static std::optional<PictureLayout> Of(const Tensor& tensor);
  static std::optional<PictureLayout> OfBlob(const Tensor& tensor);  // Caffe's.
};

// Turns pictures into one input of a model.
class PictureFeeder {
 public:
  // The normalisation is that of the arguments, else that of the metadata, else the default for the input's type.
  PictureFeeder(const Tensor& input, const PixelArguments& arguments, const Normalization& metadata);

  Array Convert(const Picture& picture) const;

 private:
  void ChooseScaling(const PixelArguments& arguments, const Normalization& metadata);

  Tensor input_;
  PictureLayout layout_;
  std::vector<int> size_;
  bool bgr_;
  // stored = (pixel - mean) * scale + zero_point
  std::vector<float> mean_;
  std::vector<float> scale_;
  float zero_point_ = 0;
};

// `range` is empty, or holds the real values of black and white.
Picture ToPicture(const Tensor& output, std::span<const float> range, const PixelArguments& arguments);

}  // namespace tl::cli
