#pragma once

#include "graph/tensor.h"
#include "import/tflite/flat.h"

namespace tl::tflite {

// Spreads the stored `elements` of a sparse constant over zeros, as its SparsityParameters say.
Tensor Densify(FlatFile& file, const Table& sparsity, const Tensor& elements, const Shape& shape);

}  // namespace tl::tflite
