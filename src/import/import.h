#pragma once

#include "base/file.h"
#include "graph/graph.h"

namespace tl {

// Recognises the format by content. The Error for any other file says what it is, and what to do about it.
// The caller adds the path to messages, and calls Check.
Module ImportModel(const Bytes& file);

}  // namespace tl
