// Linear algebra. op_wrapper.h explains the rows.
#ifndef TENSORFLOW_CC_OPS_LINALG_OPS_H_
#define TENSORFLOW_CC_OPS_LINALG_OPS_H_

#include "tensorflow/cc/ops/const_op.h"

namespace tensorflow {
namespace ops {

// clang-format off
TL_OP(Cholesky, , (Input, input), output, )
TL_OP(Einsum, , (InputList, inputs)(String, equation), output, )
TL_MULTI_OP(LogMatrixDeterminant, , (Input, input), (Output, sign)(Output, log_abs_determinant), )
TL_OP(MatrixDeterminant, , (Input, input), output, )
TL_OP(MatrixInverse, , (Input, input), output, (Adjoint, Bool))
TL_OP(MatrixSolve, , (Input, matrix)(Input, rhs), output, (Adjoint, Bool))
TL_OP(MatrixTriangularSolve, , (Input, matrix)(Input, rhs), output, (Lower, Bool)(Adjoint, Bool))
TL_MULTI_OP(Qr, , (Input, input), (Output, q)(Output, r), (FullMatrices, Bool))
TL_MULTI_OP(SelfAdjointEig, SelfAdjointEigV2, (Input, input), (Output, e)(Output, v), (ComputeV, Bool))
TL_MULTI_OP(Svd, , (Input, input), (Output, s)(Output, u)(Output, v), (ComputeUv, Bool)(FullMatrices, Bool))
// clang-format on

}  // namespace ops
}  // namespace tensorflow

#endif
