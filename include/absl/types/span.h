// The real Abseil's header if there is one, and otherwise its stand-in.
#include "tensorling/compat/next_header.h"
#if TL_HAS_NEXT_HEADER("absl/types/span.h")
#pragma GCC system_header
#include_next "absl/types/span.h"
#else
#include "tensorflow/core/lib/gtl/array_slice.h"
#endif
