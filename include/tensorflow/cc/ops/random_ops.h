// Random numbers. op_wrapper.h explains the rows.
#ifndef TENSORFLOW_CC_OPS_RANDOM_OPS_H_
#define TENSORFLOW_CC_OPS_RANDOM_OPS_H_

#include "tensorflow/cc/ops/const_op.h"

namespace tensorflow {
namespace ops {

// clang-format off
TL_OP(Multinomial, , (Input, logits)(Input, num_samples), output, (Seed, Int)(Seed2, Int)(OutputDtype, Type))
TL_OP(RandomShuffle, , (Input, value), output, (Seed, Int)(Seed2, Int))
TL_OP(RandomNormal, RandomStandardNormal, (Input, shape)(Type, dtype), output, (Seed, Int)(Seed2, Int))
TL_OP(RandomUniform, , (Input, shape)(Type, dtype), output, (Seed, Int)(Seed2, Int))
TL_OP(RandomUniformInt, , (Input, shape)(Input, minval)(Input, maxval), output, (Seed, Int)(Seed2, Int))
TL_OP(TruncatedNormal, , (Input, shape)(Type, dtype), output, (Seed, Int)(Seed2, Int))
// clang-format on

}  // namespace ops
}  // namespace tensorflow

#endif
