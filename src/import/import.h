#pragma once

#include <string>
#include <vector>

#include "base/file.h"
#include "graph/graph.h"

namespace tl {

struct ImportOptions {
  std::string weights;            // The path of a Caffe network's weights, or the prefix of a TensorFlow checkpoint.
  std::vector<std::string> tags;  // Choose among the graphs of a SavedModel.
  bool random_weights = false;    // A Caffe network without weights gets seeded random ones, for benchmarks.
};

// Recognises the format by content. The Error for any other file says what it is, and what to do about it.
// The caller adds the path to messages, and calls Check.
Module ImportModel(const Bytes& file, const ImportOptions& options = {});

// A file, or the folder of a SavedModel.
Module ImportPath(const std::string& path, const ImportOptions& options);

}  // namespace tl
