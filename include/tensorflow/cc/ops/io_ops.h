// Ops on files. op_wrapper.h explains the rows.
#ifndef TENSORFLOW_CC_OPS_IO_OPS_H_
#define TENSORFLOW_CC_OPS_IO_OPS_H_

#include "tensorflow/cc/ops/const_op.h"

namespace tensorflow {
namespace ops {

// clang-format off
TL_OP(ReadFile, , (Input, filename), contents, )
TL_LIST_OP(RestoreV2, , (Input, prefix)(Input, tensor_names)(Input, shape_and_slices)(Types, dtypes), tensors, )
TL_MULTI_OP(WriteFile, , (Input, filename)(Input, contents), , )
// clang-format on

}  // namespace ops
}  // namespace tensorflow

#endif
