// NumPy's .npy files.
#pragma once

#include <string>
#include <string_view>

#include "base/file.h"
#include "cli/array.h"

namespace tl::cli {

bool IsNpy(std::string_view file);

// Reads versions 1 to 3, in either byte order and either order of axes.
Array DecodeNpy(const Bytes& file);

std::string EncodeNpy(const Tensor& tensor);

}  // namespace tl::cli
