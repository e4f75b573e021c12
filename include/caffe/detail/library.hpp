// Calls into the library. Where Caffe would abort, the cause goes to stderr and caffe::Error is thrown.
#ifndef CAFFE_DETAIL_LIBRARY_HPP_
#define CAFFE_DETAIL_LIBRARY_HPP_

#include <memory>
#include <string>

#include "caffe/detail/c_api.h"
#include "caffe/detail/glog.hpp"
#include "tensorling/compat/wire.h"

// These throw even where the program's own CHECK is that of the real glog.
#define TL_CAFFE_FAIL TL_LOG_LINE(::tensorling::compat::PrintAndThrow, 3)
#define TL_CAFFE_REQUIRE(condition) \
  while (!(condition)) TL_CAFFE_FAIL

namespace caffe {

typedef ::tensorling::compat::FatalError Error;  // A std::runtime_error.

namespace detail {

using ::tensorling::compat::Encoded;

// Frees the error.
inline std::string MessageOf(tl_error* error) {
  const std::unique_ptr<tl_error, void (*)(tl_error*)> owner(error, tl_error_free);
  return tl_error_message(error);
}

inline void Check(tl_error* error) {
  if (error) TL_CAFFE_FAIL << MessageOf(error);
}

inline tl_caffe_bytes Lend(const Encoded& bytes) {
  const tl_caffe_bytes lent = {bytes.data, bytes.size};
  return lent;
}

inline Encoded Adopt(tl_caffe_bytes* bytes) {
  const std::shared_ptr<tl_caffe_bytes> owner(bytes, tl_caffe_bytes_free);
  return Encoded(owner, bytes->data, bytes->size, true);
}

inline Encoded ReadFile(const std::string& path) {
  tl_caffe_bytes* bytes = nullptr;
  Check(tl_caffe_read_file(path.c_str(), &bytes));
  return Adopt(bytes);
}

}  // namespace detail
}  // namespace caffe

#endif  // CAFFE_DETAIL_LIBRARY_HPP_
