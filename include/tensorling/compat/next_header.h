// Lets the headers in absl/ give way to a real Abseil that comes later on the include path.
#ifndef TENSORLING_COMPAT_NEXT_HEADER_H_
#define TENSORLING_COMPAT_NEXT_HEADER_H_

#if defined(TENSORLING_NO_ABSEIL)
#define TL_HAS_NEXT_HEADER(path) 0
#elif defined(__has_include_next)
#define TL_HAS_NEXT_HEADER(path) __has_include_next(path)
#else
#define TL_HAS_NEXT_HEADER(path) 0
#if defined(__has_include)
#if __has_include(<absl/base/config.h>)
#error "Put your Abseil before Tensorling on the include path, or delete Tensorling's include/absl."
#endif
#endif
#endif

#endif
