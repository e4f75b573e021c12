// Tensors and their shapes as messages.
#ifndef TENSORFLOW_CORE_FRAMEWORK_TENSOR_PB_H_
#define TENSORFLOW_CORE_FRAMEWORK_TENSOR_PB_H_

#include "tensorflow/core/framework/types.pb.h"
#include "tensorflow/core/platform/protobuf.h"

namespace tensorflow {

class TensorShapeProto_Dim : public ::tensorling::compat::TensorFlowMessage {
  TL_TF_NESTED_MESSAGE(TensorShapeProto, Dim)
  TL_PROTO_NUMBER(int64, size, 1)
  TL_PROTO_STRING(name, 2)
};

class TensorShapeProto : public ::tensorling::compat::TensorFlowMessage {
  TL_TF_MESSAGE(TensorShapeProto)
  typedef TensorShapeProto_Dim Dim;
  TL_PROTO_MESSAGES(Dim, dim, 2)
  TL_PROTO_NUMBER(bool, unknown_rank, 3)
};

class TensorProto : public ::tensorling::compat::TensorFlowMessage {
  TL_TF_MESSAGE(TensorProto)
  TL_PROTO_NUMBER(DataType, dtype, 1)
  TL_PROTO_MESSAGE(TensorShapeProto, tensor_shape, 2)
  TL_PROTO_NUMBER(int32, version_number, 3)
  TL_PROTO_STRING(tensor_content, 4)
  TL_PROTO_NUMBERS(float, float_val, 5)
  TL_PROTO_NUMBERS(double, double_val, 6)
  TL_PROTO_NUMBERS(int32, int_val, 7)
  TL_PROTO_STRINGS(string_val, 8)
  TL_PROTO_NUMBERS(float, scomplex_val, 9)
  TL_PROTO_NUMBERS(int64, int64_val, 10)
  TL_PROTO_NUMBERS(bool, bool_val, 11)
  TL_PROTO_NUMBERS(double, dcomplex_val, 12)
  TL_PROTO_NUMBERS(int32, half_val, 13)
  TL_PROTO_NUMBERS(uint32, uint32_val, 16)
  TL_PROTO_NUMBERS(uint64, uint64_val, 17)
};

}  // namespace tensorflow

#endif
