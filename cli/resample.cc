#include "cli/resample.h"

#include <algorithm>
#include <cmath>

namespace tl::cli {
namespace {

// The source pixels that make one result pixel, along one axis.
struct Taps {
  int first;
  std::vector<float> weights;
};

std::vector<Taps> MakeTaps(int from, int to, bool mirror) {
  const double step = static_cast<double>(from) / to;
  const double radius = std::max(step, 1.0);
  std::vector<Taps> all(to);
  for (int i = 0; i < to; ++i) {
    Taps& taps = all[mirror ? to - 1 - i : i];
    const double centre = (i + 0.5) * step - 0.5;
    taps.first = std::max(static_cast<int>(std::floor(centre - radius)) + 1, 0);
    double sum = 0;
    for (int at = taps.first; at < from && at < centre + radius; ++at) {
      sum += taps.weights.emplace_back(static_cast<float>(1 - std::abs(at - centre) / radius));
    }
    for (float& weight : taps.weights) weight = static_cast<float>(weight / sum);
  }
  return all;
}

// Adds row `y`, converted to `channels` and times `weight`, to `sums`.
void AddRow(const Picture& picture, int y, int channels, float weight, float* sums) {
  const int stored = picture.channels();
  const uint8_t* pixel = picture.row(y);
  for (int x = 0; x < picture.width(); ++x, pixel += stored, sums += channels) {
    float rgba[4] = {0, 0, 0, stored == 4 ? pixel[3] : 255.0f};
    for (int c = 0; c < 3; ++c) rgba[c] = pixel[stored == 1 ? 0 : c];
    if (channels < 4 && rgba[3] < 255) {
      for (int c = 0; c < 3; ++c) rgba[c] = 255 + (rgba[c] - 255) * rgba[3] / 255;
    }
    // BT.601 luma, arranged so that grey stays exact.
    if (channels == 1) rgba[0] = rgba[1] + 0.299f * (rgba[0] - rgba[1]) + 0.114f * (rgba[2] - rgba[1]);
    for (int c = 0; c < channels; ++c) sums[c] += weight * rgba[c];
  }
}

}  // namespace

std::vector<float> Resample(const Picture& picture, int width, int height, int channels) {
  // x and y are the stored picture's axes.
  const bool transposes = picture.transposes();
  const std::vector<Taps> columns = MakeTaps(picture.width(), transposes ? height : width, picture.mirrors_x());
  const std::vector<Taps> rows = MakeTaps(picture.height(), transposes ? width : height, picture.mirrors_y());

  std::vector<float> result(static_cast<size_t>(width) * height * channels);
  std::vector<float> row(static_cast<size_t>(picture.width()) * channels);
  for (size_t y = 0; y < rows.size(); ++y) {
    std::fill(row.begin(), row.end(), 0.0f);
    int source_y = rows[y].first;
    for (const float weight : rows[y].weights) AddRow(picture, source_y++, channels, weight, row.data());

    for (size_t x = 0; x < columns.size(); ++x) {
      float* out = &result[(transposes ? x * width + y : y * width + x) * channels];
      const float* in = &row[columns[x].first * channels];
      for (const float weight : columns[x].weights) {
        for (int c = 0; c < channels; ++c) out[c] += weight * *in++;
      }
    }
  }
  return result;
}

}  // namespace tl::cli
