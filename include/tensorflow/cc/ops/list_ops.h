// Lists of tensors. op_wrapper.h explains the rows.
#ifndef TENSORFLOW_CC_OPS_LIST_OPS_H_
#define TENSORFLOW_CC_OPS_LIST_OPS_H_

#include "tensorflow/cc/ops/const_op.h"

namespace tensorflow {
namespace ops {

// clang-format off
TL_OP(EmptyTensorList, , (Input, element_shape)(Input, max_num_elements)(Type, element_dtype), handle, )
TL_MULTI_OP(TensorListConcat, , (Input, input_handle)(Type, element_dtype), (Output, tensor)(Output, lengths),
      (ElementShape, Shape))
TL_MULTI_OP(TensorListConcatV2, , (Input, input_handle)(Input, element_shape)(Input, leading_dims)(Type, element_dtype),
      (Output, tensor)(Output, lengths), )
TL_OP(TensorListElementShape, , (Input, input_handle)(Type, shape_type), element_shape, )
TL_OP(TensorListFromTensor, , (Input, tensor)(Input, element_shape), output_handle, )
TL_OP(TensorListGather, , (Input, input_handle)(Input, indices)(Input, element_shape)(Type, element_dtype), values, )
TL_OP(TensorListGetItem, , (Input, input_handle)(Input, index)(Input, element_shape)(Type, element_dtype), item, )
TL_OP(TensorListLength, , (Input, input_handle), length, )
TL_MULTI_OP(TensorListPopBack, , (Input, input_handle)(Input, element_shape)(Type, element_dtype),
      (Output, output_handle)(Output, tensor), )
TL_OP(TensorListPushBack, , (Input, input_handle)(Input, tensor), output_handle, )
TL_OP(TensorListReserve, , (Input, element_shape)(Input, num_elements)(Type, element_dtype), handle, )
TL_OP(TensorListResize, , (Input, input_handle)(Input, size), output_handle, )
TL_OP(TensorListScatter, , (Input, tensor)(Input, indices)(Input, element_shape), output_handle, )
TL_OP(TensorListScatterV2, , (Input, tensor)(Input, indices)(Input, element_shape)(Input, num_elements), output_handle,
      )
TL_OP(TensorListSetItem, , (Input, input_handle)(Input, index)(Input, item), output_handle,
      (ResizeIfIndexOutOfBounds, Bool))
TL_OP(TensorListSplit, , (Input, tensor)(Input, element_shape)(Input, lengths), output_handle, )
TL_OP(TensorListStack, , (Input, input_handle)(Input, element_shape)(Type, element_dtype), tensor, (NumElements, Int))
// clang-format on

}  // namespace ops
}  // namespace tensorflow

#endif
