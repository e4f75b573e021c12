// The real Abseil's header if there is one, and otherwise its stand-in.
#include "tensorling/compat/next_header.h"
#if TL_HAS_NEXT_HEADER("absl/log/check.h")
#pragma GCC system_header
#include_next "absl/log/check.h"
#else
#include "tensorflow/core/platform/status.h"
#endif
