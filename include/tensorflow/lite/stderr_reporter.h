// The default reporter.
#ifndef TENSORFLOW_LITE_STDERR_REPORTER_H_
#define TENSORFLOW_LITE_STDERR_REPORTER_H_

#include <cstdio>

#include "tensorflow/lite/core/api/error_reporter.h"

namespace tflite {

struct StderrReporter : ErrorReporter {
  using ErrorReporter::Report;
  int Report(const char* format, va_list args) override {
    std::fputs("ERROR: ", stderr);
    const int length = std::vfprintf(stderr, format, args);
    std::fputc('\n', stderr);
    return length;
  }
};

inline ErrorReporter* DefaultErrorReporter() {
  static StderrReporter reporter;
  return &reporter;
}

namespace internal {

typedef void (*ReporterCallback)(void*, const char*, va_list);

inline void Forward(void* reporter, const char* format, va_list args) {
  static_cast<ErrorReporter*>(reporter)->Report(format, args);
}

// The library's own default reaches a Windows debugger too.
inline ReporterCallback CallbackFor(ErrorReporter* reporter) {
  return reporter != nullptr && reporter != DefaultErrorReporter() ? Forward : nullptr;
}

}  // namespace internal
}  // namespace tflite

#endif
