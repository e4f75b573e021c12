#pragma once

#include <string_view>

#include "base/file.h"

namespace tl::tf {

enum class FileKind { kOther, kGraphDef, kMetaGraphDef, kSavedModel };

// Protocol buffers have no magic number, so this goes by the first fields that TensorFlow writes, as binary or as text.
FileKind Recognize(std::string_view file);

// The file itself, unless it holds the message as text.
Bytes AsBinary(std::string_view message, const Bytes& file);

}  // namespace tl::tf
