#include "api/tensorflow/status.h"

#include <cerrno>
#include <system_error>

#include "import/proto/wire.h"

namespace tl::tf_api {
namespace {

TF_Code CodeOf(ErrorCode code) {
  switch (code) {
    case ErrorCode::kInvalid:
      return TF_INVALID_ARGUMENT;
    case ErrorCode::kUnsupported:
      return TF_UNIMPLEMENTED;
    case ErrorCode::kFile:
      return TF_NOT_FOUND;
    case ErrorCode::kOutOfMemory:
      return TF_RESOURCE_EXHAUSTED;
    case ErrorCode::kCancelled:
      return TF_CANCELLED;
    default:
      return TF_INTERNAL;
  }
}

void Set(TF_Status* status, TF_Code code, std::string_view message) noexcept {
  if (status == nullptr || (code == TF_OK && status->code == TF_OK)) return;
  status->code = code;
  status->payloads.clear();
  try {
    status->message = code == TF_OK ? "" : message;
  } catch (const std::exception&) {
    status->message.clear();
  }
}

TF_Code CodeOfErrno(int number) {
  constexpr std::pair<int, TF_Code> kCodes[] = {{0, TF_OK},
                                                {EINVAL, TF_INVALID_ARGUMENT},
                                                {ENAMETOOLONG, TF_INVALID_ARGUMENT},
                                                {ENOENT, TF_NOT_FOUND},
                                                {EEXIST, TF_ALREADY_EXISTS},
                                                {EPERM, TF_PERMISSION_DENIED},
                                                {EACCES, TF_PERMISSION_DENIED},
                                                {EROFS, TF_PERMISSION_DENIED},
                                                {EISDIR, TF_FAILED_PRECONDITION},
                                                {ENOTDIR, TF_FAILED_PRECONDITION},
                                                {ENOSPC, TF_RESOURCE_EXHAUSTED},
                                                {ENOMEM, TF_RESOURCE_EXHAUSTED},
                                                {EMFILE, TF_RESOURCE_EXHAUSTED}};
  for (const auto& [known, code] : kCodes) {
    if (known == number) return code;
  }
  return TF_UNKNOWN;
}

}  // namespace

void Guard(TF_Status* status, FunctionRef<void()> body) noexcept {
  try {
    body();
    Set(status, TF_OK, "");
  } catch (const Refusal& refusal) {
    Set(status, refusal.code(), refusal.what());
  } catch (const Error& error) {
    Set(status, CodeOf(error.code()), error.what());
  } catch (const std::bad_alloc&) {
    Set(status, TF_RESOURCE_EXHAUSTED, "out of memory");
  } catch (const std::exception& error) {
    Set(status, TF_INTERNAL, error.what());
  } catch (...) {
    Set(status, TF_INTERNAL, "an unknown exception was thrown");
  }
}

void CheckArray(const void* items, int64_t count, std::string_view name) {
  Require(count >= 0, "the argument `{}` is said to have {} elements", name, count);
  Require(items != nullptr || count == 0, "the argument `{}` is null", name);
}

std::string_view BytesAt(const void* data, size_t length) {
  Require(data != nullptr || length == 0, "{} bytes are given at a null pointer", length);
  return length > 0 ? std::string_view(static_cast<const char*>(data), length) : "";
}

std::string_view BytesOf(const TF_Buffer* buffer) {
  const TF_Buffer& given = NotNull(buffer, "buffer");
  return BytesAt(given.data, given.length);
}

Bytes CopyOf(std::string_view bytes) { return Bytes::CopyOf(std::as_bytes(std::span(bytes))); }

void Fill(TF_Buffer* buffer, std::string_view bytes) {
  Require(NotNull(buffer, "buffer").data == nullptr, "the buffer to be filled must be empty");
  auto* copy = new char[bytes.size()];
  bytes.copy(copy, bytes.size());
  *buffer = {copy, bytes.size(), [](void* data, size_t) { delete[] static_cast<char*>(data); }};
}

TF_Buffer* NewBuffer(std::string_view bytes) {
  auto buffer = std::make_unique<TF_Buffer>();
  Fill(buffer.get(), bytes);
  return buffer.release();
}

std::string_view CheckMessage(std::string_view bytes, std::string_view type) {
  WithContext(fmt::format("this is not a serialised {}", type), [&] {
    for (proto::Reader field(bytes); field.Next();) {
    }
  });
  return bytes;
}

}  // namespace tl::tf_api

using namespace tl::tf_api;

const char* TF_Version() { return "2.19.0"; }

TF_Status* TF_NewStatus() { return new (std::nothrow) TF_Status; }
void TF_DeleteStatus(TF_Status* status) { delete status; }
TF_Code TF_GetCode(const TF_Status* status) { return status != nullptr ? status->code : TF_INVALID_ARGUMENT; }
const char* TF_Message(const TF_Status* status) { return status != nullptr ? status->message.c_str() : "null status"; }

void TF_SetStatus(TF_Status* status, TF_Code code, const char* message) {
  const bool known = NumberOf(code) >= TF_OK && NumberOf(code) <= TF_UNAUTHENTICATED;
  Set(status, known ? code : TF_UNKNOWN, TextOf(message));
}

void TF_SetStatusFromIOError(TF_Status* status, int error_number, const char* context) {
  Guard(status, [&] {
    throw Refusal(CodeOfErrno(error_number),
                  fmt::format("{}; {}", TextOf(context), std::generic_category().message(error_number)));
  });
}

void TF_SetPayload(TF_Status* status, const char* key, const char* value) {
  Guard(nullptr, [&] {
    if (NotNull(status, "status").code != TF_OK) status->payloads[&NotNull(key, "key")] = TextOf(value);
  });
}

void TF_ForEachPayload(const TF_Status* status, TF_PayloadVisitor visitor, void* capture) {
  if (status == nullptr || visitor == nullptr) return;
  for (const auto& [key, value] : status->payloads) visitor(key.c_str(), value.c_str(), capture);
}

TF_Buffer* TF_NewBuffer() { return new (std::nothrow) TF_Buffer{}; }
TF_Buffer TF_GetBuffer(TF_Buffer* buffer) { return buffer != nullptr ? *buffer : TF_Buffer{}; }

TF_Buffer* TF_NewBufferFromString(const void* bytes, size_t length) {
  return Answer(nullptr, [&] { return NewBuffer(BytesAt(bytes, length)); });
}

void TF_DeleteBuffer(TF_Buffer* buffer) {
  if (buffer != nullptr && buffer->data_deallocator != nullptr) {
    buffer->data_deallocator(const_cast<void*>(buffer->data), buffer->length);
  }
  delete buffer;
}
