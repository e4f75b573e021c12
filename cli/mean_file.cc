#include "cli/mean_file.h"

#include <numeric>

#include "cli/files.h"
#include "cli/npy.h"
#include "import/caffe/net.h"

namespace tl::cli {
namespace {

std::vector<float> ChannelMeans(const Tensor& picture) {
  const Shape shape = picture.shape();
  const bool is_picture = shape.size() == 3 || (shape.size() == 4 && shape[0] == 1);
  Require(is_picture && IsFloat(picture.type()) && ElementCount(shape) > 0,
          "it holds {}, which is not one picture of floats with its channels first", Describe(picture));
  const std::vector<double> values = ToNumbers(picture);
  const int64_t pixels = shape[shape.size() - 2] * shape.back();
  std::vector<float> means;
  for (auto plane = values.begin(); plane != values.end(); plane += pixels) {
    means.push_back(static_cast<float>(std::accumulate(plane, plane + pixels, 0.0) / static_cast<double>(pixels)));
  }
  return means;
}

}  // namespace

std::vector<float> ReadChannelMeans(const std::string& path) {
  return WithContext(path, [&] {
    const Bytes file = ReadFile(path);
    if (IsNpy(AsText(file))) return ChannelMeans(DecodeNpy(file).tensor());
    const tl::Tensor blob =
        WithContext("it is no .npy file or binaryproto", [&] { return caffe::ReadBlob(AsText(file)); });
    return ChannelMeans(
        {TL_FLOAT32, {blob.shape.begin(), blob.shape.end()}, blob.data, static_cast<size_t>(blob.bytes())});
  });
}

}  // namespace tl::cli
