// The real Abseil's header if there is one, and otherwise its stand-in.
#include "tensorling/compat/next_header.h"
#if TL_HAS_NEXT_HEADER("absl/log/log.h")
#pragma GCC system_header
#include_next "absl/log/log.h"
#else
#include "tensorflow/core/platform/logging.h"
#endif
