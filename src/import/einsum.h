// Products of matrices and of tensors, lowered to the ops that have fast kernels.
#pragma once

#include <string_view>
#include <vector>

#include "import/builder.h"

namespace tl {

ValueId MatricesTransposed(Builder& graph, ValueId x);  // Exchanges the last two axes.

// As MatMul, for any numeric type. A constant matrix on the right is packed once, as the weights of Dense are.
ValueId MatrixProduct(Builder& graph, ValueId a, ValueId b, bool transpose_a, bool transpose_b);

// NumPy's einsum of one or two operands. The equation has its "->", and may repeat labels on either side.
ValueId Einsum(Builder& graph, std::string_view equation, const std::vector<ValueId>& operands);

}  // namespace tl
