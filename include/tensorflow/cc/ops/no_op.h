// The op that does nothing. op_wrapper.h explains the rows.
#ifndef TENSORFLOW_CC_OPS_NO_OP_H_
#define TENSORFLOW_CC_OPS_NO_OP_H_

#include "tensorflow/cc/ops/const_op.h"

namespace tensorflow {
namespace ops {

// clang-format off
TL_MULTI_OP(NoOp, , , , )
// clang-format on

}  // namespace ops
}  // namespace tensorflow

#endif
