#pragma once

#include "base/file.h"
#include "graph/graph.h"

namespace tl::tflite {

// Whether the bytes carry the format's identifier.
bool Recognizes(std::span<const std::byte> file);

// Constants point into `file` and share its owner. A damaged file is an Error; what is sound but cannot be run goes
// into Module::problems.
Module Import(const Bytes& file);

}  // namespace tl::tflite
