// The call with which programs begin. There is nothing for it to do.
#ifndef TENSORFLOW_CORE_PLATFORM_INIT_MAIN_H_
#define TENSORFLOW_CORE_PLATFORM_INIT_MAIN_H_

namespace tensorflow {
namespace port {

inline void InitMain(const char*, int*, char***) {}

}  // namespace port
}  // namespace tensorflow

#endif
