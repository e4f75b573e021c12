// Roll. op_wrapper.h explains the rows.
#ifndef TENSORFLOW_CC_OPS_MANIP_OPS_H_
#define TENSORFLOW_CC_OPS_MANIP_OPS_H_

#include "tensorflow/cc/ops/const_op.h"

namespace tensorflow {
namespace ops {

// clang-format off
TL_OP(Roll, , (Input, input)(Input, shift)(Input, axis), output, )
// clang-format on

}  // namespace ops
}  // namespace tensorflow

#endif
