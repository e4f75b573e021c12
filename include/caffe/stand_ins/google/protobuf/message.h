// The real header, if the compiler can find one later on the include path. Otherwise a stand-in.
#if defined(__has_include_next) && !defined(TL_ONLY_STAND_INS)
#if __has_include_next(<google/protobuf/message.h>)
#pragma GCC system_header
#include_next <google/protobuf/message.h>
#else
#include "tensorling/compat/protobuf.h"
#endif
#else
#include "tensorling/compat/protobuf.h"
#endif
