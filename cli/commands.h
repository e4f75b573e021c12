// The commands and their arguments. Each returns the exit status, or throws to refuse.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "tensorling/tensorling.hpp"

namespace tl::cli {

// How pixels become a model's input. Empty means not given.
struct PixelArguments {
  std::vector<float> mean;
  std::string mean_file;
  std::vector<float> scale;
  std::vector<float> deviation;
  std::vector<int> size;  // Width, height.
  bool bgr = false;
  bool rgb = false;
  bool caffe = false;  // The model is Caffe's, whose pictures are NCHW at any batch size, and from 0 to 255.
};

enum class Scores { kAuto, kRaw, kSoftmax };

struct Arguments {
  std::string model;
  std::string weights;
  tensorling::Options session;
  bool json = false;
  PixelArguments pixels;

  // run and bench
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  std::vector<float> range;  // The values that are black and white in a PNG output.

  // classify
  std::vector<std::string> pictures;
  std::string labels;
  int top = 5;
  Scores scores = Scores::kAuto;

  // bench
  int runs = 0;
  double seconds = 2;
  bool profile = false;
  bool random_weights = false;
};

int Run(const Arguments& arguments);
int Classify(const Arguments& arguments);
int Info(const Arguments& arguments);
int Bench(const Arguments& arguments);

}  // namespace tl::cli
