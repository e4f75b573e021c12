// Variables that are references. op_wrapper.h explains the rows.
#ifndef TENSORFLOW_CC_OPS_STATE_OPS_H_
#define TENSORFLOW_CC_OPS_STATE_OPS_H_

#include "tensorflow/cc/ops/const_op.h"

namespace tensorflow {
namespace ops {

// clang-format off
TL_OP(Assign, , (Input, ref)(Input, value), output_ref, (ValidateShape, Bool)(UseLocking, Bool))
TL_OP(AssignAdd, , (Input, ref)(Input, value), output_ref, (UseLocking, Bool))
TL_OP(AssignSub, , (Input, ref)(Input, value), output_ref, (UseLocking, Bool))
TL_OP(IsVariableInitialized, , (Input, ref), is_initialized, )
TL_OP(ScatterAdd, , (Input, ref)(Input, indices)(Input, updates), output_ref, (UseLocking, Bool))
TL_OP(ScatterDiv, , (Input, ref)(Input, indices)(Input, updates), output_ref, (UseLocking, Bool))
TL_OP(ScatterMax, , (Input, ref)(Input, indices)(Input, updates), output_ref, (UseLocking, Bool))
TL_OP(ScatterMin, , (Input, ref)(Input, indices)(Input, updates), output_ref, (UseLocking, Bool))
TL_OP(ScatterMul, , (Input, ref)(Input, indices)(Input, updates), output_ref, (UseLocking, Bool))
TL_OP(ScatterNdAdd, , (Input, ref)(Input, indices)(Input, updates), output_ref, (UseLocking, Bool)
      (BadIndicesPolicy, String))
TL_OP(ScatterNdSub, , (Input, ref)(Input, indices)(Input, updates), output_ref, (UseLocking, Bool)
      (BadIndicesPolicy, String))
TL_OP(ScatterNdUpdate, , (Input, ref)(Input, indices)(Input, updates), output_ref, (UseLocking, Bool)
      (BadIndicesPolicy, String))
TL_OP(ScatterSub, , (Input, ref)(Input, indices)(Input, updates), output_ref, (UseLocking, Bool))
TL_OP(ScatterUpdate, , (Input, ref)(Input, indices)(Input, updates), output_ref, (UseLocking, Bool))
TL_OP(Variable, VariableV2, (Shape, shape)(Type, dtype), ref, (Container, String)(SharedName, String))
// clang-format on

}  // namespace ops
}  // namespace tensorflow

#endif
