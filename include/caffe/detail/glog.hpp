// What programs get of glog through Caffe, unless they have included the real one. A failed CHECK throws.
//
// The real one may also follow. Its macros then replace these, its functions hide these, and the flags are shared.
#ifndef CAFFE_DETAIL_GLOG_HPP_
#define CAFFE_DETAIL_GLOG_HPP_

#ifndef TL_LOG_THROWS
#define TL_LOG_THROWS
#endif

#include "tensorling/compat/logging.h"

#ifndef GOOGLE_STRIP_LOG
#define TL_CAFFE_OWN_GLOG

#ifdef _WIN32
#define TL_CAFFE_SHARED_VARIABLE __declspec(selectany)
#else
#define TL_CAFFE_SHARED_VARIABLE __attribute__((weak))
#endif

namespace tensorling {
namespace compat {
// By a call, so that the reference lies in writable memory: the real glog sets it too.
inline std::string& LogFolder() {
  static std::string folder;
  return folder;
}
}  // namespace compat
}  // namespace tensorling

#define TL_CAFFE_LOG_FLAG(space, type, name, value)     \
  namespace space {                                     \
  TL_CAFFE_SHARED_VARIABLE type FLAGS_##name = (value); \
  }                                                     \
  using space::FLAGS_##name

// All lines go to stderr, so only the first two have an effect.
TL_CAFFE_LOG_FLAG(fLI, int, minloglevel, 0);
TL_CAFFE_LOG_FLAG(fLI, int, v, 0);
TL_CAFFE_LOG_FLAG(fLI, int, stderrthreshold, 2);
TL_CAFFE_LOG_FLAG(fLI, int, logbufsecs, 30);
TL_CAFFE_LOG_FLAG(fLB, bool, logtostderr, false);
TL_CAFFE_LOG_FLAG(fLB, bool, alsologtostderr, false);
TL_CAFFE_LOG_FLAG(fLB, bool, colorlogtostderr, false);
TL_CAFFE_LOG_FLAG(fLB, bool, log_prefix, true);
TL_CAFFE_LOG_FLAG(fLB, bool, stop_logging_if_full_disk, false);
TL_CAFFE_LOG_FLAG(fLS, std::string&, log_dir, ::tensorling::compat::LogFolder());
#undef TL_CAFFE_LOG_FLAG

namespace tensorling {
namespace compat {
namespace glog {

typedef int LogSeverity;
const int GLOG_INFO = 0, GLOG_WARNING = 1, GLOG_ERROR = 2, GLOG_FATAL = 3;
#ifndef ERROR
const int INFO = 0, WARNING = 1, ERROR = 2, FATAL = 3;
#endif

inline bool& Initialized() {
  static bool initialized = false;
  return initialized;
}

inline void InitGoogleLogging(const char*) { Initialized() = true; }
inline void ShutdownGoogleLogging() { Initialized() = false; }
inline bool IsGoogleLoggingInitialized() { return Initialized(); }
inline void SetStderrLogging(LogSeverity severity) { FLAGS_stderrthreshold = severity; }
inline void LogToStderr() { FLAGS_logtostderr = true; }
inline void SetLogDestination(LogSeverity, const char*) {}
inline void FlushLogFiles(LogSeverity) {}
inline void InstallFailureSignalHandler() {}

}  // namespace glog
}  // namespace compat
}  // namespace tensorling

namespace google {
using namespace ::tensorling::compat::glog;
}

#undef TL_LOG_INFO
#undef TL_LOG_WARNING
#undef TL_LOG_ERROR
#undef VLOG_IS_ON
#define TL_CAFFE_LOG(severity) \
  TL_LOG_WHEN(::fLI::FLAGS_minloglevel <= severity) TL_LOG_LINE(::tensorling::compat::PrintLine, severity)
#define TL_LOG_INFO TL_CAFFE_LOG(0)
#define TL_LOG_WARNING TL_CAFFE_LOG(1)
#define TL_LOG_ERROR TL_CAFFE_LOG(2)
#define VLOG_IS_ON(level) ((level) <= ::fLI::FLAGS_v || (level) <= ::tensorling::compat::MaxVerboseLevel())

#define VLOG_IF(level, condition) TL_LOG_WHEN(VLOG_IS_ON(level) && (condition)) TL_LOG_INFO
#define LOG_ASSERT(condition) TL_CHECK(condition)
#define CHECK_STREQ(a, b) TL_CHECK_OP(CheckEq, ==, std::string(a), std::string(b))
#define CHECK_STRNE(a, b) TL_CHECK_OP(CheckNe, !=, std::string(a), std::string(b))
#define CHECK_NEAR(a, b, margin) TL_CHECK((a) <= (b) + (margin) && (a) >= (b) - (margin))
#define CHECK_DOUBLE_EQ(a, b) CHECK_NEAR(a, b, 1e-15)

#endif  // GOOGLE_STRIP_LOG
#endif  // CAFFE_DETAIL_GLOG_HPP_
