#pragma once

#include <string>
#include <vector>

namespace tl::cli {

// The mean of each channel of the picture [1, C, H, W] in Caffe's mean.binaryproto, or in a .npy file made from one.
std::vector<float> ReadChannelMeans(const std::string& path);

}  // namespace tl::cli
