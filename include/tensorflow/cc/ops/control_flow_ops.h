// Ops that choose between branches. op_wrapper.h explains the rows.
#ifndef TENSORFLOW_CC_OPS_CONTROL_FLOW_OPS_H_
#define TENSORFLOW_CC_OPS_CONTROL_FLOW_OPS_H_

#include "tensorflow/cc/ops/const_op.h"

namespace tensorflow {
namespace ops {

// clang-format off
TL_MULTI_OP(Merge, , (InputList, inputs), (Output, output)(Output, value_index), )
TL_MULTI_OP(Switch, , (Input, data)(Input, pred), (Output, output_false)(Output, output_true), )
// clang-format on

}  // namespace ops
}  // namespace tensorflow

#endif
