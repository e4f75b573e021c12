#pragma once

#include "graph/tensor.h"
#include "import/tflite/flat.h"

namespace tl::tflite {

// Spreads the stored `elements` of a sparse constant over zeros, as its SparsityParameters say.
Tensor Densify(FlatFile& file, const Table& sparsity, const Tensor& elements, const Shape& shape);

// The segments or the indices of a level that is not dense, whichever `kind_field` names.
std::vector<int32_t> ReadSparseIndices(const Table& level, int kind_field);

}  // namespace tl::tflite
