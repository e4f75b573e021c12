#pragma once

#include <map>
#include <utility>

#include "base/file.h"
#include "graph/graph.h"

namespace tl::tflite {

// Whether the bytes carry the format's identifier.
bool Recognizes(std::span<const std::byte> file);

// Ops to put in place of operators, by subgraph and position in it. Each gets the operator's inputs. It gives the
// operator's outputs, and then the new value of each input that is a variable.
using Replacements = std::map<std::pair<int, int>, Op>;

// Constants point into `file` and share its owner. A damaged file is an Error; what is sound but cannot be run goes
// into Module::problems.
Module Import(const Bytes& file, const Replacements& replacements = {});

}  // namespace tl::tflite
