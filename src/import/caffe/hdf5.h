// The part of HDF5 that Caffe writes: groups in symbol tables, and arrays of floats that lie in one piece.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "graph/shape.h"

namespace tl::caffe {

struct Hdf5Dataset {
  Shape shape;
  size_t element_size = 0;  // Of little-endian floats, or 0 for any other type.
  std::string_view bytes;
  bool chunked = false;

  std::vector<float> Floats() const;
};

inline bool IsHdf5(std::string_view file) { return file.starts_with("\x89HDF\r\n\x1a\n"); }

// By path: "/data/conv1/0". They point into `file`.
std::map<std::string, Hdf5Dataset> ListHdf5(std::string_view file);

}  // namespace tl::caffe
