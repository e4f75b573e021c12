// The real Abseil's header if there is one, and otherwise its stand-in.
#include "tensorling/compat/next_header.h"
#if TL_HAS_NEXT_HEADER("absl/strings/string_view.h")
#pragma GCC system_header
#include_next "absl/strings/string_view.h"
#else
#include "tensorflow/core/platform/stringpiece.h"
#endif
