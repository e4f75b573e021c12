// Caffe's networks: a prototxt, and weights in a file of their own.
#pragma once

#include <string_view>

#include "import/import.h"

namespace tl::caffe {

// Whether it is text that begins as the description of a net or a solver does.
bool Recognizes(std::string_view file);

Module Import(std::string_view prototxt, const ImportOptions& options);

}  // namespace tl::caffe
