// Partitions and arrays of tensors. op_wrapper.h explains the rows.
#ifndef TENSORFLOW_CC_OPS_DATA_FLOW_OPS_H_
#define TENSORFLOW_CC_OPS_DATA_FLOW_OPS_H_

#include "tensorflow/cc/ops/const_op.h"

namespace tensorflow {
namespace ops {

// clang-format off
TL_LIST_OP(DynamicPartition, , (Input, data)(Input, partitions)(Int, num_partitions), outputs, )
TL_OP(DynamicStitch, , (InputList, indices)(InputList, data), merged, )
TL_OP(ParallelDynamicStitch, , (InputList, indices)(InputList, data), merged, )
TL_MULTI_OP(TensorArrayClose, TensorArrayCloseV3, (Input, handle), , )
TL_MULTI_OP(TensorArrayConcat, TensorArrayConcatV3, (Input, handle)(Input, flow_in)(Type, dtype), (Output, value)
      (Output, lengths), (ElementShapeExcept0, Shape))
TL_OP(TensorArrayGather, TensorArrayGatherV3, (Input, handle)(Input, indices)(Input, flow_in)(Type, dtype), value,
      (ElementShape, Shape))
TL_OP(TensorArrayRead, TensorArrayReadV3, (Input, handle)(Input, index)(Input, flow_in)(Type, dtype), value, )
TL_OP(TensorArrayScatter, TensorArrayScatterV3, (Input, handle)(Input, indices)(Input, value)(Input, flow_in), flow_out,
      )
TL_OP(TensorArraySize, TensorArraySizeV3, (Input, handle)(Input, flow_in), size, )
TL_OP(TensorArraySplit, TensorArraySplitV3, (Input, handle)(Input, value)(Input, lengths)(Input, flow_in), flow_out, )
TL_MULTI_OP(TensorArray, TensorArrayV3, (Input, size)(Type, dtype), (Output, handle)(Output, flow),
      (ElementShape, Shape)(DynamicSize, Bool)(ClearAfterRead, Bool)(IdenticalElementShapes, Bool)
      (TensorArrayName, String))
TL_OP(TensorArrayWrite, TensorArrayWriteV3, (Input, handle)(Input, index)(Input, value)(Input, flow_in), flow_out, )
// clang-format on

}  // namespace ops
}  // namespace tensorflow

#endif
