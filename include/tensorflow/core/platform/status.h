// Status, which is also absl::Status unless the program includes the real one. Those two convert to each other.
#ifndef TENSORFLOW_CORE_PLATFORM_STATUS_H_
#define TENSORFLOW_CORE_PLATFORM_STATUS_H_

#include <functional>
#include <memory>

#include "tensorflow/core/platform/logging.h"

// Each code but OK, in its spellings and with its number.
#define TL_STATUS_CODES(X)                      \
  X(CANCELLED, Cancelled, 1)                    \
  X(UNKNOWN, Unknown, 2)                        \
  X(INVALID_ARGUMENT, InvalidArgument, 3)       \
  X(DEADLINE_EXCEEDED, DeadlineExceeded, 4)     \
  X(NOT_FOUND, NotFound, 5)                     \
  X(ALREADY_EXISTS, AlreadyExists, 6)           \
  X(PERMISSION_DENIED, PermissionDenied, 7)     \
  X(RESOURCE_EXHAUSTED, ResourceExhausted, 8)   \
  X(FAILED_PRECONDITION, FailedPrecondition, 9) \
  X(ABORTED, Aborted, 10)                       \
  X(OUT_OF_RANGE, OutOfRange, 11)               \
  X(UNIMPLEMENTED, Unimplemented, 12)           \
  X(INTERNAL, Internal, 13)                     \
  X(UNAVAILABLE, Unavailable, 14)               \
  X(DATA_LOSS, DataLoss, 15)                    \
  X(UNAUTHENTICATED, Unauthenticated, 16)

namespace tensorflow {
namespace error {

#define TL_ENUMERATORS(NAME, Name, number) , NAME = number, k##Name = number
enum Code : int { OK = 0, kOk = 0 TL_STATUS_CODES(TL_ENUMERATORS) };
#undef TL_ENUMERATORS

inline string Code_Name(Code code) {
#define TL_NAME(NAME, Name, number) , #NAME
  static const char* const names[] = {"OK" TL_STATUS_CODES(TL_NAME)};
#undef TL_NAME
  return code >= OK && code <= UNAUTHENTICATED ? names[code] : "UNKNOWN";
}

#if !defined(_MSC_VER) || _MSC_VER >= 1910
#define TL_MEETS_ABSEIL 1
template <class AbseilCode, AbseilCode = AbseilCode::kDataLoss>
typename std::enable_if<!std::is_same<AbseilCode, Code>::value, bool>::type operator==(Code a, AbseilCode b) {
  return static_cast<int>(a) == static_cast<int>(b);
}
template <class AbseilCode, AbseilCode = AbseilCode::kDataLoss>
typename std::enable_if<!std::is_same<AbseilCode, Code>::value, bool>::type operator!=(Code a, AbseilCode b) {
  return !(a == b);
}
#endif

}  // namespace error

class Status {
 public:
  Status() : code_(error::OK) {}
  Status(error::Code code, StringPiece message) : code_(code), message_(ok() ? string() : message.ToString()) {}
  static Status OK() { return Status(); }

#ifdef TL_MEETS_ABSEIL
  template <class AbseilCode, AbseilCode = AbseilCode::kDataLoss>
  Status(AbseilCode code, StringPiece message) : Status(static_cast<error::Code>(code), message) {}
  template <class Abseil, class = decltype(&Abseil::ErasePayload)>
  Status(const Abseil& status) : Status(static_cast<error::Code>(status.code()), status.message()) {}
  template <class Abseil, class = decltype(&Abseil::ErasePayload)>
  operator Abseil() const {
    return Abseil(static_cast<decltype(std::declval<Abseil>().code())>(code_), message_);
  }
#endif

  bool ok() const { return code_ == error::OK; }
  error::Code code() const { return code_; }
  int raw_code() const { return code_; }
  const string& message() const { return message_; }
  const string& error_message() const { return message_; }
  string ToString() const { return ok() ? "OK" : error::Code_Name(code_) + ": " + message_; }

  // Keeps the first failure.
  void Update(const Status& other) {
    if (ok()) *this = other;
  }
  void IgnoreError() const {}

  friend bool operator==(const Status& a, const Status& b) { return a.code_ == b.code_ && a.message_ == b.message_; }
  friend bool operator!=(const Status& a, const Status& b) { return !(a == b); }
  friend std::ostream& operator<<(std::ostream& out, const Status& status) { return out << status.ToString(); }

 private:
  error::Code code_;
  string message_;
};

inline Status OkStatus() { return Status(); }
inline const char* NullTerminatedMessage(const Status& status) { return status.message().c_str(); }
typedef std::function<void(const Status&)> StatusCallback;

// A value, or why there is none.
template <class T>
class StatusOr {
 public:
  typedef T value_type;

  StatusOr() : status_(error::UNKNOWN, "") {}
  template <class From, typename std::enable_if<std::is_convertible<From, Status>::value, int>::type = 0>
  StatusOr(const From& failure) : status_(failure) {
    status_.Update(Status(error::INTERNAL, "A StatusOr was made from a status that is OK"));
  }
  template <class From,
            typename std::enable_if<std::is_convertible<From, T>::value && !std::is_convertible<From, Status>::value &&
                                        !std::is_same<typename std::decay<From>::type, StatusOr>::value,
                                    long>::type = 0>
  StatusOr(From&& value) : value_(new T(std::forward<From>(value))) {}
  StatusOr(const StatusOr& other) : status_(other.status_), value_(other.value_ ? new T(*other.value_) : nullptr) {}
  StatusOr(StatusOr&& other) : status_(other.status_), value_(std::move(other.value_)) {}
  StatusOr& operator=(StatusOr other) {
    status_ = other.status_;
    value_.swap(other.value_);
    return *this;
  }

  bool ok() const { return status_.ok(); }
  const Status& status() const { return status_; }
  void IgnoreError() const {}

#if defined(_MSC_VER) && _MSC_VER < 1900
  T& value() const { return Get(); }
  T& operator*() const { return Get(); }
#else
  T& value() & { return Get(); }
  const T& value() const& { return Get(); }
  T&& value() && { return std::move(Get()); }
  T& operator*() & { return Get(); }
  const T& operator*() const& { return Get(); }
  T&& operator*() && { return std::move(Get()); }
#endif
  T* operator->() const { return &Get(); }
  T& ValueOrDie() const { return Get(); }
  T ConsumeValueOrDie() { return std::move(Get()); }
  T value_or(T fallback) const { return value_ ? *value_ : std::move(fallback); }

 private:
  T& Get() const {
    if (!value_) ::tensorling::compat::Misuse("The StatusOr has no value: " + status_.ToString());
    return *value_;
  }

  Status status_;
  std::unique_ptr<T> value_;
};

namespace errors {

typedef error::Code Code;

#define TL_MAKERS(NAME, Name, number)                          \
  template <class... Values>                                   \
  Status Name(const Values&... values) {                       \
    return Status(error::k##Name, strings::StrCat(values...)); \
  }                                                            \
  inline bool Is##Name(const Status& status) { return status.code() == error::k##Name; }
TL_STATUS_CODES(TL_MAKERS)
#undef TL_MAKERS

template <class... Values>
void AppendToMessage(Status* status, const Values&... values) {
  *status = Status(status->code(), strings::StrCat(status->message(), "\n\t", values...));
}

}  // namespace errors
}  // namespace tensorflow

namespace tensorling {
namespace abseil_names {

using ::tensorflow::OkStatus;
using ::tensorflow::Status;
using ::tensorflow::StatusOr;
typedef ::tensorflow::error::Code StatusCode;

inline std::string StatusCodeToString(StatusCode code) { return ::tensorflow::error::Code_Name(code); }

#define TL_MAKERS(NAME, Name, number)                                                             \
  inline Status Name##Error(string_view message) { return Status(StatusCode::k##Name, message); } \
  using ::tensorflow::errors::Is##Name;
TL_STATUS_CODES(TL_MAKERS)
#undef TL_MAKERS

}  // namespace abseil_names
}  // namespace tensorling

#define TF_RETURN_IF_ERROR(...)                     \
  do {                                              \
    ::tensorflow::Status tl_status = (__VA_ARGS__); \
    if (!tl_status.ok()) return tl_status;          \
  } while (0)

#define TF_RETURN_WITH_CONTEXT_IF_ERROR(expression, ...)            \
  do {                                                              \
    ::tensorflow::Status tl_status = (expression);                  \
    if (tl_status.ok()) break;                                      \
    ::tensorflow::errors::AppendToMessage(&tl_status, __VA_ARGS__); \
    return tl_status;                                               \
  } while (0)

#define TL_JOIN_NOW(a, b) a##b
#define TL_JOIN(a, b) TL_JOIN_NOW(a, b)
#define TL_ASSIGN_OR_RETURN(result, target, expression) \
  auto result = (expression);                           \
  if (!result.ok()) return result.status();             \
  target = std::move(*result)
#define TF_ASSIGN_OR_RETURN(target, expression) \
  TL_ASSIGN_OR_RETURN(TL_JOIN(tl_result_, __COUNTER__), target, expression)

#define TF_CHECK_OK(...)                                                         \
  for (const ::tensorflow::Status tl_checked = (__VA_ARGS__); !tl_checked.ok();) \
  TL_LOG_FATAL << "Check failed: " #__VA_ARGS__ " is " << tl_checked << " "
#define TF_QCHECK_OK TF_CHECK_OK
#define TF_DCHECK_OK TL_WHEN_DEBUGGING TF_CHECK_OK
#ifndef CHECK_OK
#define CHECK_OK TF_CHECK_OK
#endif

#endif
