// Checks on what C callers pass in.
#pragma once

#include <string_view>

#include "base/error.h"

namespace tl::api {

template <class T>
T& NotNull(T* pointer, std::string_view name) {
  Require(pointer != nullptr, "the argument `{}` is null", name);
  return *pointer;
}

inline std::string_view TextOf(const char* text) { return text != nullptr ? text : ""; }

}  // namespace tl::api
