// Sparse tensors. op_wrapper.h explains the rows.
#ifndef TENSORFLOW_CC_OPS_SPARSE_OPS_H_
#define TENSORFLOW_CC_OPS_SPARSE_OPS_H_

#include "tensorflow/cc/ops/const_op.h"

namespace tensorflow {
namespace ops {

// clang-format off
TL_MULTI_OP(SparseAdd, , (Input, a_indices)(Input, a_values)(Input, a_shape)(Input, b_indices)(Input, b_values)
      (Input, b_shape)(Input, thresh), (Output, sum_indices)(Output, sum_values)(Output, sum_shape), )
TL_MULTI_OP(SparseConcat, , (InputList, indices)(InputList, values)(InputList, shapes)(Int, concat_dim),
      (Output, output_indices)(Output, output_values)(Output, output_shape), )
TL_MULTI_OP(SparseFillEmptyRows, , (Input, indices)(Input, values)(Input, dense_shape)(Input, default_value),
      (Output, output_indices)(Output, output_values)(Output, empty_row_indicator)(Output, reverse_index_map), )
TL_OP(SparseReduceMax, , (Input, input_indices)(Input, input_values)(Input, input_shape)(Input, reduction_axes), output,
      (KeepDims, Bool))
TL_OP(SparseReduceSum, , (Input, input_indices)(Input, input_values)(Input, input_shape)(Input, reduction_axes), output,
      (KeepDims, Bool))
TL_MULTI_OP(SparseReorder, , (Input, input_indices)(Input, input_values)(Input, input_shape), (Output, output_indices)
      (Output, output_values), )
TL_MULTI_OP(SparseReshape, , (Input, input_indices)(Input, input_shape)(Input, new_shape), (Output, output_indices)
      (Output, output_shape), )
TL_MULTI_OP(SparseSlice, , (Input, indices)(Input, values)(Input, shape)(Input, start)(Input, size),
      (Output, output_indices)(Output, output_values)(Output, output_shape), )
TL_OP(SparseSoftmax, , (Input, sp_indices)(Input, sp_values)(Input, sp_shape), output, )
TL_MULTI_OP(SparseSplit, , (Input, split_dim)(Input, indices)(Input, values)(Input, shape)(Int, num_split),
      (OutputList, output_indices)(OutputList, output_values)(OutputList, output_shape), )
TL_OP(SparseTensorDenseAdd, , (Input, a_indices)(Input, a_values)(Input, a_shape)(Input, b), output, )
TL_OP(SparseTensorDenseMatMul, , (Input, a_indices)(Input, a_values)(Input, a_shape)(Input, b), product,
      (AdjointA, Bool)(AdjointB, Bool))
TL_OP(SparseToDense, , (Input, sparse_indices)(Input, output_shape)(Input, sparse_values)(Input, default_value), dense,
      (ValidateIndices, Bool))
// clang-format on

}  // namespace ops
}  // namespace tensorflow

#endif
