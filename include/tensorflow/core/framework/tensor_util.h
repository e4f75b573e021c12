// Copies of tensors that share nothing with them.
#ifndef TENSORFLOW_CORE_FRAMEWORK_TENSOR_UTIL_H_
#define TENSORFLOW_CORE_FRAMEWORK_TENSOR_UTIL_H_

#include "tensorflow/core/framework/tensor.h"

namespace tensorling {
namespace compat {

// Into `to`, from its element `start` on.
inline void CopyElements(const tensorflow::Tensor& from, tensorflow::Tensor* to, int64_t start) {
  if (from.dtype() == tensorflow::DT_STRING) {
    std::copy_n(from.flat<std::string>().data(), from.NumElements(), to->flat<std::string>().data() + start);
  } else if (from.NumElements() != 0) {
    std::memcpy(static_cast<char*>(to->data()) + start * DataTypeSize(from.dtype()), from.data(), from.TotalBytes());
  }
}

}  // namespace compat
}  // namespace tensorling

namespace tensorflow {
namespace tensor {

inline Tensor DeepCopy(const Tensor& tensor) {
  Tensor copy(tensor.dtype(), tensor.shape());
  ::tensorling::compat::CopyElements(tensor, &copy, 0);
  return copy;
}

// Along the first axis, as is Split.
inline Status Concat(gtl::ArraySlice<Tensor> parts, Tensor* result) {
  if (parts.empty() || parts[0].dims() == 0) return errors::InvalidArgument("Concat needs tensors that have an axis");
  TensorShape shape = parts[0].shape();
  int64 rows = 0;
  for (const Tensor& part : parts) {
    if (part.dims() != 0) shape.set_dim(0, part.dim_size(0));
    if (part.dtype() != parts[0].dtype() || part.shape() != shape) {
      return errors::InvalidArgument("Cannot join ", part.DeviceSafeDebugString(), " to ",
                                     parts[0].DeviceSafeDebugString());
    }
    rows += part.dim_size(0);
  }
  shape.set_dim(0, rows);
  Tensor whole(parts[0].dtype(), shape);
  int64 start = 0;
  for (const Tensor& part : parts) {
    ::tensorling::compat::CopyElements(part, &whole, start);
    start += part.NumElements();
  }
  *result = whole;
  return Status();
}

inline Status Split(const Tensor& tensor, gtl::ArraySlice<int64> sizes, std::vector<Tensor>* parts) {
  int64 left = tensor.dims() == 0 ? -1 : tensor.dim_size(0);
  for (const int64 size : sizes) left = size < 0 || size > left ? -1 : left - size;
  if (left != 0) return errors::InvalidArgument("The sizes do not add up to the first of ", tensor.shape());
  int64 start = 0;
  for (const int64 size : sizes) {
    parts->push_back(DeepCopy(tensor.Slice(start, start + size)));
    start += size;
  }
  return Status();
}

}  // namespace tensor
}  // namespace tensorflow

#endif
