// What LiteRT's Python API shows of a model file, beyond what its C API does.
#pragma once

#include "api/tflite/model_file.h"
#include "objects.h"

namespace tl::python {

// For each tensor of a subgraph that is sparse or quantised in blocks, by its index: (block size, sparsity or None).
Ref StorageDetails(const lite::ModelFile& file, int subgraph);

// For each operator of the main subgraph: (name, inputs, outputs).
Ref Operators(const lite::ModelFile& file);

// A copy of the file in which all that the main subgraph computes is an output, after those that it had.
Bytes WithAllTensorsAsOutputs(const lite::ModelFile& file);

}  // namespace tl::python
