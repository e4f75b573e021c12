// What a TensorFlow Lite model says about its own inputs and outputs.
#pragma once

#include <string>
#include <vector>

#include "tensorling/tensorling.hpp"

namespace tl::cli {

// value = (pixel - mean) / deviation, with one number for all channels or one for each.
struct Normalization {
  std::vector<float> mean;
  std::vector<float> deviation;

  bool empty() const { return mean.empty() && deviation.empty(); }
};

// Both are empty where the model does not say. `input` and `output` count in the main graph's order.
Normalization InputNormalization(const tensorling::Model& model, size_t input);
std::string LabelFileName(const tensorling::Model& model, size_t output);

}  // namespace tl::cli
