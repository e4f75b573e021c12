// The real header, if the compiler can find one later on the include path. Otherwise a stand-in.
#if defined(__has_include_next) && !defined(TL_ONLY_STAND_INS)
#if __has_include_next(<gflags/gflags.h>)
#pragma GCC system_header
#include_next <gflags/gflags.h>
#else
#include "caffe/detail/gflags.hpp"
#endif
#else
#include "caffe/detail/gflags.hpp"
#endif
