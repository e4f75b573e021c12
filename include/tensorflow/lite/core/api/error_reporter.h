// Where a model and its interpreters send their messages.
#ifndef TENSORFLOW_LITE_CORE_API_ERROR_REPORTER_H_
#define TENSORFLOW_LITE_CORE_API_ERROR_REPORTER_H_

#include <cstdarg>

namespace tflite {

class ErrorReporter {
 public:
  virtual ~ErrorReporter() {}
  virtual int Report(const char* format, va_list args) = 0;

  int Report(const char* format, ...) {
    va_list args;
    va_start(args, format);
    const int result = Report(format, args);
    va_end(args);
    return result;
  }
};

}  // namespace tflite

#define TF_LITE_REPORT_ERROR(reporter, ...) static_cast<::tflite::ErrorReporter*>(reporter)->Report(__VA_ARGS__)

#endif
