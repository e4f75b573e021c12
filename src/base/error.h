// The engine reports failure by throwing Error. The C interfaces catch it, so it never leaves a library.
#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <string>
#include <string_view>

namespace tl {

enum class ErrorCode { kInvalid = 1, kUnsupported, kFile, kOutOfMemory, kCancelled, kDevice, kInternal };

class Error : public std::runtime_error {
 public:
  Error(ErrorCode code, const std::string& message) : std::runtime_error(message), code_(code) {}
  ErrorCode code() const { return code_; }

 private:
  ErrorCode code_;
};

[[noreturn]] void Throw(ErrorCode code, fmt::string_view format, fmt::format_args args);

template <class... Args>
[[noreturn]] void Fail(ErrorCode code, fmt::format_string<Args...> format, Args&&... args) {
  Throw(code, format, fmt::make_format_args(args...));
}

// The model or the call is wrong.
template <class... Args>
[[noreturn]] void Invalid(fmt::format_string<Args...> format, Args&&... args) {
  Throw(ErrorCode::kInvalid, format, fmt::make_format_args(args...));
}

// The model may be right, but it asks for something that is not implemented.
template <class... Args>
[[noreturn]] void Unsupported(fmt::format_string<Args...> format, Args&&... args) {
  Throw(ErrorCode::kUnsupported, format, fmt::make_format_args(args...));
}

template <class... Args>
void Require(bool condition, fmt::format_string<Args...> format, Args&&... args) {
  if (!condition) Throw(ErrorCode::kInvalid, format, fmt::make_format_args(args...));
}

// Runs `body`, and puts `context` (a file, a node) in front of the message of any Error that it throws.
template <class Body>
decltype(auto) WithContext(std::string_view context, Body&& body) {
  try {
    return body();
  } catch (const Error& error) {
    Fail(error.code(), "{}: {}", context, error.what());
  }
}

}  // namespace tl
