// Constants.
#ifndef TENSORFLOW_CC_OPS_CONST_OP_H_
#define TENSORFLOW_CC_OPS_CONST_OP_H_

#include "tensorflow/cc/framework/op_wrapper.h"

namespace tensorflow {
namespace ops {

inline Output ConstFromProto(const Scope& scope, const TensorProto& proto) {
  return ::tensorling::compat::OpBuilder::Const(scope, proto);
}

inline Output Const(const Scope& scope, const Input::Initializer& value) {
  scope.UpdateStatus(value.status);
  return ConstFromProto(scope, value.AsTensorProto());
}

// Converts the values to T.
template <class T>
Output Const(const Scope& scope, const Input::Initializer& value) {
  const DataType type = DataTypeToEnum<T>::v();
  if (value.tensor.dtype() == type || !value.status.ok()) return Const(scope, value);
  if (value.tensor.NumElements() == 0) return Const(scope, Tensor(type, value.tensor.shape()));
  ::tensorling::compat::OpBuilder cast(scope, "Cast", "", ::tensorling::compat::OpAttrs());
  cast.Add("x", Input(value));
  cast.Add("DstT", type);
  return cast.Finish().output(0);
}

template <class T>
Output Const(const Scope& scope, const T& value, const TensorShape& shape) {
  return Const(scope, Input::Initializer(value, shape));
}

template <class T>
Output Const(const Scope& scope, const std::initializer_list<T>& values, const TensorShape& shape) {
  return Const(scope, Input::Initializer(values, shape));
}

}  // namespace ops
}  // namespace tensorflow

#endif
