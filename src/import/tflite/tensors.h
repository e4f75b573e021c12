// The tensors of a subgraph: their types, and the elements of constants in all the ways that they can be stored.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "graph/graph.h"
#include "import/tflite/flat.h"

namespace tl::tflite {

struct FileTensor {
  Value value;
  bool is_variable = false;
  int packed_bits = 0;  // Of one that is computed, and has less than a byte for each element. We give each a byte.
  std::string problem;  // Why it cannot be used, if so.
};

// Constants come out dense and aligned, with at least a byte for each element.
std::vector<FileTensor> ReadTensors(FlatFile& file, const Table& subgraph, std::span<const Table> buffers);

std::span<const std::byte> ReadBuffer(const FlatFile& file, std::span<const Table> buffers, uint32_t index);

}  // namespace tl::tflite
