// Calls into the library for TensorFlow's C++ API.
#ifndef TENSORLING_COMPAT_TENSORFLOW_CALL_H_
#define TENSORLING_COMPAT_TENSORFLOW_CALL_H_

#include "tensorflow/c/tensorling_extensions.h"
#include "tensorflow/core/platform/status.h"
#include "tensorling/compat/wire.h"

namespace tensorling {
namespace compat {

// Goes where a call takes a TF_Status.
class CallStatus {
 public:
  CallStatus() : status_(TF_NewStatus(), TF_DeleteStatus) {}
  operator TF_Status*() const { return status_.get(); }
  bool ok() const { return TF_GetCode(*this) == TF_OK; }
  tensorflow::Status Get() const {
    if (ok()) return tensorflow::Status();
    return tensorflow::Status(static_cast<tensorflow::error::Code>(TF_GetCode(*this)), TF_Message(*this));
  }

 private:
  std::unique_ptr<TF_Status, void (*)(TF_Status*)> status_;
};

// Goes where a call fills a TF_Buffer.
class CallBuffer {
 public:
  CallBuffer() : buffer_(TF_NewBuffer(), TF_DeleteBuffer) {}
  operator TF_Buffer*() const { return buffer_.get(); }
  tensorflow::StringPiece text() const {
    return tensorflow::StringPiece(buffer_->data ? static_cast<const char*>(buffer_->data) : "", buffer_->length);
  }
  Encoded Share(bool foreign) const { return Encoded(buffer_, text().data(), text().size(), foreign); }

 private:
  std::shared_ptr<TF_Buffer> buffer_;
};

inline TF_Buffer BufferOver(const Encoded& bytes) {
  const TF_Buffer buffer = {bytes.data, bytes.size, nullptr};
  return buffer;
}

}  // namespace compat
}  // namespace tensorling

#endif
