// Buffers that share the library's bytes. A graph that comes back from one to be imported is then never copied.
#pragma once

#include <string_view>

#include "base/file.h"
#include "tensorflow/c/tf_buffer.h"

namespace tl::tf_api {

// The buffer must be empty, and no other may hold these bytes.
void Lend(TF_Buffer* buffer, const Bytes& bytes);

// A share of `bytes` if they lie in a lent buffer, and else a copy.
Bytes Keep(std::string_view bytes);

}  // namespace tl::tf_api
