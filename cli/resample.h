#pragma once

#include <vector>

#include "base/picture/picture.h"

namespace tl::cli {

// The picture upright and stretched to width x height, as rows of pixels with values from 0 to 255.
// The filter is bilinear, and widens when shrinking so that every source pixel counts.
// With fewer than 4 `channels`, what is transparent shows white.
std::vector<float> Resample(const Picture& picture, int width, int height, int channels);

}  // namespace tl::cli
