// Where messages go, and the guard that keeps exceptions inside the library.
#pragma once

#include <cstdarg>

#include "api/arguments.h"
#include "base/function_ref.h"
#include "tensorflow/lite/c/common.h"

namespace tl::lite {

using api::NotNull;

struct Reporter {
  void (*callback)(void* user_data, const char* format, va_list args) = nullptr;  // Null for stderr.
  void* user_data = nullptr;

  void Report(const char* format, va_list args) const;
  void Say(const char* text) const;

  // Runs `body`, and reports whatever it throws.
  TfLiteStatus Guard(FunctionRef<void()> body) const noexcept;

  // The same for a body with a result, which is `fallback` if it throws.
  template <class T, class Body>
  T Get(T fallback, const Body& body) const noexcept {
    Guard([&] { fallback = body(); });
    return fallback;
  }
};

// An Error for which the C API has a status of its own.
class StatusError : public Error {
 public:
  StatusError(TfLiteStatus status, const std::string& message)
      : Error(ErrorCode::kUnsupported, message), status_(status) {}
  TfLiteStatus status() const { return status_; }

 private:
  TfLiteStatus status_;
};

// A reporter that tensors find through their field `allocation`. A client's own tensor may hold anything there, so
// those that are alive are kept in a list.
class ListedReporter : public Reporter {
 public:
  explicit ListedReporter(const Reporter& reporter);
  ~ListedReporter();
  ListedReporter(const ListedReporter&) = delete;
  ListedReporter& operator=(const ListedReporter&) = delete;

  static Reporter Of(const TfLiteTensor* tensor);

 private:
  ListedReporter* next_ = nullptr;
};

// As Reporter::Guard, for a call that has only a tensor, which may be null.
TfLiteStatus GuardTensor(const TfLiteTensor* tensor, FunctionRef<void()> body) noexcept;

}  // namespace tl::lite
