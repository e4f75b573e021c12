// Variables that are resources. op_wrapper.h explains the rows.
#ifndef TENSORFLOW_CC_OPS_RESOURCE_VARIABLE_OPS_H_
#define TENSORFLOW_CC_OPS_RESOURCE_VARIABLE_OPS_H_

#include "tensorflow/cc/ops/const_op.h"

namespace tensorflow {
namespace ops {

// clang-format off
TL_MULTI_OP(AssignAddVariableOp, , (Input, resource)(Input, value), , )
TL_MULTI_OP(AssignSubVariableOp, , (Input, resource)(Input, value), , )
TL_MULTI_OP(AssignVariableOp, , (Input, resource)(Input, value), , (ValidateShape, Bool))
TL_OP(ReadVariableOp, , (Input, resource)(Type, dtype), value, )
TL_OP(ResourceGather, , (Input, resource)(Input, indices)(Type, dtype), output, (BatchDims, Int)(ValidateIndices, Bool))
TL_OP(ResourceGatherNd, , (Input, resource)(Input, indices)(Type, dtype), output, )
TL_OP(VarHandleOp, , (Type, dtype)(Shape, shape), resource, (Container, String)(SharedName, String)(DebugName, String)
      (AllowedDevices, Strings))
TL_OP(VarIsInitializedOp, , (Input, resource), is_initialized, )
TL_OP(VariableShape, , (Input, input), output, (OutType, Type))
// clang-format on

}  // namespace ops
}  // namespace tensorflow

#endif
