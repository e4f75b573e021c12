// Ops that check and print. op_wrapper.h explains the rows.
#ifndef TENSORFLOW_CC_OPS_LOGGING_OPS_H_
#define TENSORFLOW_CC_OPS_LOGGING_OPS_H_

#include "tensorflow/cc/ops/const_op.h"

namespace tensorflow {
namespace ops {

// clang-format off
TL_MULTI_OP(Assert, , (Input, condition)(InputList, data), , (Summarize, Int))
TL_OP(Print, , (Input, input)(InputList, data), output, (Message, String)(FirstN, Int)(Summarize, Int))
TL_MULTI_OP(PrintV2, , (Input, input), , (OutputStream, String)(End, String))
// clang-format on

}  // namespace ops
}  // namespace tensorflow

#endif
