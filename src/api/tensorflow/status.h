// What all functions of TensorFlow's C API share: the guard against exceptions, and the callers' arrays and buffers.
#pragma once

#include <bit>
#include <map>
#include <span>
#include <stdexcept>
#include <string>

#include "api/arguments.h"
#include "base/file.h"
#include "base/function_ref.h"
#include "tensorflow/c/tensorling_extensions.h"

struct TF_Status {
  TF_Code code = TF_OK;
  std::string message;
  std::map<std::string, std::string> payloads;
};

namespace tl::tf_api {

using api::NotNull;
using api::TextOf;

// For the codes that an Error does not have.
class Refusal : public std::runtime_error {
 public:
  Refusal(TF_Code code, const std::string& message) : std::runtime_error(message), code_(code) {}
  TF_Code code() const { return code_; }

 private:
  TF_Code code_;
};

// Runs `body`, and tells `status`, which may be null, how that went.
void Guard(TF_Status* status, FunctionRef<void()> body) noexcept;

// What `body` gives, or `fallback` if it throws.
template <class Body, class Result = std::invoke_result_t<Body>>
Result Answer(TF_Status* status, const Body& body, std::type_identity_t<Result> fallback = {}) noexcept {
  Guard(status, [&] { fallback = body(); });
  return fallback;
}

// A C caller can pass any number as an enum.
template <class Enum>
int32_t NumberOf(const Enum& value) {
  return std::bit_cast<int32_t>(value);
}

void CheckArray(const void* items, int64_t count, std::string_view name);

template <class T>
std::span<T> ArrayOf(T* items, int64_t count, std::string_view name) {
  CheckArray(items, count, name);
  return {items, static_cast<size_t>(count)};
}

// Writes as many as fit, and gives that number.
template <class To, class From>
int CopyOut(const From& from, To* to, int capacity) {
  const std::span<To> room = ArrayOf(to, capacity, "values");
  const size_t count = std::min<size_t>(from.size(), room.size());
  for (size_t i = 0; i < count; ++i) room[i] = from[i];
  return static_cast<int>(count);
}

std::string_view BytesAt(const void* data, size_t length);
std::string_view BytesOf(const TF_Buffer* buffer);
Bytes CopyOf(std::string_view bytes);

// The buffer must be empty.
void Fill(TF_Buffer* buffer, std::string_view bytes);
TF_Buffer* NewBuffer(std::string_view bytes);

// An Error unless it is the binary form of some message.
std::string_view CheckMessage(std::string_view bytes, std::string_view type);

}  // namespace tl::tf_api
