// Short ways to fill a tensor, which programs use outside their tests too.
#ifndef TENSORFLOW_CORE_FRAMEWORK_TENSOR_TESTUTIL_H_
#define TENSORFLOW_CORE_FRAMEWORK_TENSOR_TESTUTIL_H_

#include "tensorflow/core/framework/tensor.h"

namespace tensorflow {
namespace test {

template <class T>
void FillValues(Tensor* tensor, gtl::ArraySlice<T> values) {
  const int64 count = static_cast<int64>(values.size());
  std::copy(values.begin(), values.end(), tensor->shaped<T, 1>({count}).data());
}

template <class T>
void FillIota(Tensor* tensor, const T& first) {
  T value = first;
  std::generate_n(tensor->flat<T>().data(), tensor->NumElements(), [&value] { return value++; });
}

template <class T>
Tensor AsTensor(gtl::ArraySlice<T> values, const TensorShape& shape) {
  Tensor tensor(DataTypeToEnum<T>::v(), shape);
  FillValues<T>(&tensor, values);
  return tensor;
}

template <class T>
Tensor AsTensor(gtl::ArraySlice<T> values) {
  return AsTensor<T>(values, {static_cast<int64>(values.size())});
}

template <class T>
Tensor AsScalar(const T& value) {
  return AsTensor<T>(gtl::ArraySlice<T>(&value, 1), TensorShape());
}

}  // namespace test
}  // namespace tensorflow

#endif
