// The names and numbers of the TensorFlow Lite file format.
#pragma once

#include <span>

#include "graph/dtype.h"

namespace tl::tflite {

// The names of the builtin ops, by code.
std::span<const char* const> BuiltinOps();

struct OptionsType {
  const char* name;  // "Conv2DOptions"
  int fields;        // How many the schema had when the converters were written.
};
OptionsType OptionsTypeOf(int code, bool second_union);

struct StoredType {
  DType dtype = DType::kF32;
  int packed_bits = 0;  // 2 or 4 where several elements share a byte.
};
StoredType StoredTypeOf(int code);  // A TensorType of the schema. One that we lack is Unsupported.

// The fields of each table, in the schema's order. A union takes two: its kind, then its value.
namespace field {
namespace model {
enum : uint8_t { kVersion, kOperatorCodes, kSubgraphs, kBuffers = 4, kMetadata = 6, kSignatures };
}
namespace operator_code {
enum : uint8_t { kShortCode, kCustomName, kVersion, kCode };
}
namespace subgraph {
enum : uint8_t { kTensors, kInputs, kOutputs, kOperators, kName };
}
namespace op {
enum : uint8_t {
  kCodeIndex,
  kInputs,
  kOutputs,
  kOptionsKind,
  kOptions,
  kCustomOptions,
  kIntermediates = 8,
  kCustomOptionsOffset,
  kCustomOptionsSize,
  kOptions2Kind,
  kOptions2,
};
}
namespace tensor {
enum : uint8_t { kShape, kType, kBuffer, kName, kQuantization, kIsVariable, kSparsity, kSignature, kExternal = 10 };
}
namespace quantization {
enum : uint8_t { kScales = 2, kZeroPoints, kDetailsKind, kDetails, kAxis };
}
namespace blockwise {
enum : uint8_t { kScales, kZeroPoints, kBlockSize };
}
namespace sparsity {
enum : uint8_t { kTraversalOrder, kBlockMap, kLevels };
}
namespace level {
enum : uint8_t { kFormat, kDenseSize, kSegmentsKind, kSegments, kIndicesKind, kIndices };
}
namespace buffer {
enum : uint8_t { kData, kOffset, kSize };
}
namespace named {  // Metadata, and the ports of a signature.
enum : uint8_t { kName, kIndex };
}
namespace signature {
enum : uint8_t { kInputs, kOutputs, kKey, kSubgraph = 4 };
}
}  // namespace field

}  // namespace tl::tflite
