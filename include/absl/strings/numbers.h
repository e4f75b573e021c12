// The real Abseil's header if there is one, and otherwise its stand-in.
#include "tensorling/compat/next_header.h"
#if TL_HAS_NEXT_HEADER("absl/strings/numbers.h")
#pragma GCC system_header
#include_next "absl/strings/numbers.h"
#else
#include "tensorflow/core/platform/strcat.h"
#endif
