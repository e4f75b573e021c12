// The layer that upstream hides and programs use all the same.
#ifndef TENSORFLOW_CC_OPS_NN_OPS_INTERNAL_H_
#define TENSORFLOW_CC_OPS_NN_OPS_INTERNAL_H_

#include "tensorflow/cc/ops/const_op.h"

namespace tensorflow {
namespace ops {
namespace internal {

// clang-format off
TL_OP(LeakyRelu, , (Input, features), activations, (Alpha, Float))
// clang-format on

}  // namespace internal
}  // namespace ops
}  // namespace tensorflow

#endif
