#include "import/tflite/schema.h"

namespace tl::tflite {
namespace {

// Each list is in the order of the numbers that the format gives its members.
// clang-format off
constexpr const char* kBuiltinOps[] = {
    "ADD", "AVERAGE_POOL_2D", "CONCATENATION", "CONV_2D", "DEPTHWISE_CONV_2D", "DEPTH_TO_SPACE", "DEQUANTIZE",
    "EMBEDDING_LOOKUP", "FLOOR", "FULLY_CONNECTED", "HASHTABLE_LOOKUP", "L2_NORMALIZATION", "L2_POOL_2D",
    "LOCAL_RESPONSE_NORMALIZATION", "LOGISTIC", "LSH_PROJECTION", "LSTM", "MAX_POOL_2D", "MUL", "RELU", "RELU_N1_TO_1",
    "RELU6", "RESHAPE", "RESIZE_BILINEAR", "RNN", "SOFTMAX", "SPACE_TO_DEPTH", "SVDF", "TANH", "CONCAT_EMBEDDINGS",
    "SKIP_GRAM", "CALL", "CUSTOM", "EMBEDDING_LOOKUP_SPARSE", "PAD", "UNIDIRECTIONAL_SEQUENCE_RNN", "GATHER",
    "BATCH_TO_SPACE_ND", "SPACE_TO_BATCH_ND", "TRANSPOSE", "MEAN", "SUB", "DIV", "SQUEEZE",
    "UNIDIRECTIONAL_SEQUENCE_LSTM", "STRIDED_SLICE", "BIDIRECTIONAL_SEQUENCE_RNN", "EXP", "TOPK_V2", "SPLIT",
    "LOG_SOFTMAX", "DELEGATE", "BIDIRECTIONAL_SEQUENCE_LSTM", "CAST", "PRELU", "MAXIMUM", "ARG_MAX", "MINIMUM", "LESS",
    "NEG", "PADV2", "GREATER", "GREATER_EQUAL", "LESS_EQUAL", "SELECT", "SLICE", "SIN", "TRANSPOSE_CONV",
    "SPARSE_TO_DENSE", "TILE", "EXPAND_DIMS", "EQUAL", "NOT_EQUAL", "LOG", "SUM", "SQRT", "RSQRT", "SHAPE", "POW",
    "ARG_MIN", "FAKE_QUANT", "REDUCE_PROD", "REDUCE_MAX", "PACK", "LOGICAL_OR", "ONE_HOT", "LOGICAL_AND", "LOGICAL_NOT",
    "UNPACK", "REDUCE_MIN", "FLOOR_DIV", "REDUCE_ANY", "SQUARE", "ZEROS_LIKE", "FILL", "FLOOR_MOD", "RANGE",
    "RESIZE_NEAREST_NEIGHBOR", "LEAKY_RELU", "SQUARED_DIFFERENCE", "MIRROR_PAD", "ABS", "SPLIT_V", "UNIQUE", "CEIL",
    "REVERSE_V2", "ADD_N", "GATHER_ND", "COS", "WHERE", "RANK", "ELU", "REVERSE_SEQUENCE", "MATRIX_DIAG", "QUANTIZE",
    "MATRIX_SET_DIAG", "ROUND", "HARD_SWISH", "IF", "WHILE", "NON_MAX_SUPPRESSION_V4", "NON_MAX_SUPPRESSION_V5",
    "SCATTER_ND", "SELECT_V2", "DENSIFY", "SEGMENT_SUM", "BATCH_MATMUL", "PLACEHOLDER_FOR_GREATER_OP_CODES", "CUMSUM",
    "CALL_ONCE", "BROADCAST_TO", "RFFT2D", "CONV_3D", "IMAG", "REAL", "COMPLEX_ABS", "HASHTABLE", "HASHTABLE_FIND",
    "HASHTABLE_IMPORT", "HASHTABLE_SIZE", "REDUCE_ALL", "CONV_3D_TRANSPOSE", "VAR_HANDLE", "READ_VARIABLE",
    "ASSIGN_VARIABLE", "BROADCAST_ARGS", "RANDOM_STANDARD_NORMAL", "BUCKETIZE", "RANDOM_UNIFORM", "MULTINOMIAL", "GELU",
    "DYNAMIC_UPDATE_SLICE", "RELU_0_TO_1", "UNSORTED_SEGMENT_PROD", "UNSORTED_SEGMENT_MAX", "UNSORTED_SEGMENT_SUM",
    "ATAN2", "UNSORTED_SEGMENT_MIN", "SIGN", "BITCAST", "BITWISE_XOR", "RIGHT_SHIFT", "STABLEHLO_LOGISTIC",
    "STABLEHLO_ADD", "STABLEHLO_DIVIDE", "STABLEHLO_MULTIPLY", "STABLEHLO_MAXIMUM", "STABLEHLO_RESHAPE",
    "STABLEHLO_CLAMP", "STABLEHLO_CONCATENATE", "STABLEHLO_BROADCAST_IN_DIM", "STABLEHLO_CONVOLUTION",
    "STABLEHLO_SLICE", "STABLEHLO_CUSTOM_CALL", "STABLEHLO_REDUCE", "STABLEHLO_ABS", "STABLEHLO_AND",
    "STABLEHLO_COSINE", "STABLEHLO_EXPONENTIAL", "STABLEHLO_FLOOR", "STABLEHLO_LOG", "STABLEHLO_MINIMUM",
    "STABLEHLO_NEGATE", "STABLEHLO_OR", "STABLEHLO_POWER", "STABLEHLO_REMAINDER", "STABLEHLO_RSQRT", "STABLEHLO_SELECT",
    "STABLEHLO_SUBTRACT", "STABLEHLO_TANH", "STABLEHLO_SCATTER", "STABLEHLO_COMPARE", "STABLEHLO_CONVERT",
    "STABLEHLO_DYNAMIC_SLICE", "STABLEHLO_DYNAMIC_UPDATE_SLICE", "STABLEHLO_PAD", "STABLEHLO_IOTA",
    "STABLEHLO_DOT_GENERAL", "STABLEHLO_REDUCE_WINDOW", "STABLEHLO_SORT", "STABLEHLO_WHILE", "STABLEHLO_GATHER",
    "STABLEHLO_TRANSPOSE", "DILATE", "STABLEHLO_RNG_BIT_GENERATOR", "REDUCE_WINDOW", "STABLEHLO_COMPOSITE",
    "STABLEHLO_SHIFT_LEFT", "STABLEHLO_CBRT", "STABLEHLO_CASE",
};

constexpr OptionsType kOptions[] = {
    {"Conv2DOptions", 7}, {"DepthwiseConv2DOptions", 7}, {"ConcatEmbeddingsOptions", 3}, {"LSHProjectionOptions", 1},
    {"Pool2DOptions", 6}, {"SVDFOptions", 3}, {"RNNOptions", 2}, {"FullyConnectedOptions", 5}, {"SoftmaxOptions", 1},
    {"ConcatenationOptions", 2}, {"AddOptions", 2}, {"L2NormOptions", 1}, {"LocalResponseNormalizationOptions", 4},
    {"LSTMOptions", 5}, {"ResizeBilinearOptions", 4}, {"CallOptions", 1}, {"ReshapeOptions", 1}, {"SkipGramOptions", 3},
    {"SpaceToDepthOptions", 1}, {"EmbeddingLookupSparseOptions", 1}, {"MulOptions", 1}, {"PadOptions", 0},
    {"GatherOptions", 2}, {"BatchToSpaceNDOptions", 0}, {"SpaceToBatchNDOptions", 0}, {"TransposeOptions", 0},
    {"ReducerOptions", 1}, {"SubOptions", 2}, {"DivOptions", 1}, {"SqueezeOptions", 1}, {"SequenceRNNOptions", 3},
    {"StridedSliceOptions", 6}, {"ExpOptions", 0}, {"TopKV2Options", 0}, {"SplitOptions", 1}, {"LogSoftmaxOptions", 0},
    {"CastOptions", 2}, {"DequantizeOptions", 0}, {"MaximumMinimumOptions", 0}, {"ArgMaxOptions", 1},
    {"LessOptions", 0}, {"NegOptions", 0}, {"PadV2Options", 0}, {"GreaterOptions", 0}, {"GreaterEqualOptions", 0},
    {"LessEqualOptions", 0}, {"SelectOptions", 0}, {"SliceOptions", 0}, {"TransposeConvOptions", 5},
    {"SparseToDenseOptions", 1}, {"TileOptions", 0}, {"ExpandDimsOptions", 0}, {"EqualOptions", 0},
    {"NotEqualOptions", 0}, {"ShapeOptions", 1}, {"PowOptions", 0}, {"ArgMinOptions", 1}, {"FakeQuantOptions", 4},
    {"PackOptions", 2}, {"LogicalOrOptions", 0}, {"OneHotOptions", 1}, {"LogicalAndOptions", 0},
    {"LogicalNotOptions", 0}, {"UnpackOptions", 2}, {"FloorDivOptions", 0}, {"SquareOptions", 0},
    {"ZerosLikeOptions", 0}, {"FillOptions", 0}, {"BidirectionalSequenceLSTMOptions", 6},
    {"BidirectionalSequenceRNNOptions", 4}, {"UnidirectionalSequenceLSTMOptions", 6}, {"FloorModOptions", 0},
    {"RangeOptions", 0}, {"ResizeNearestNeighborOptions", 2}, {"LeakyReluOptions", 1}, {"SquaredDifferenceOptions", 0},
    {"MirrorPadOptions", 1}, {"AbsOptions", 0}, {"SplitVOptions", 1}, {"UniqueOptions", 1}, {"ReverseV2Options", 0},
    {"AddNOptions", 0}, {"GatherNdOptions", 0}, {"CosOptions", 0}, {"WhereOptions", 0}, {"RankOptions", 0},
    {"ReverseSequenceOptions", 2}, {"MatrixDiagOptions", 0}, {"QuantizeOptions", 0}, {"MatrixSetDiagOptions", 0},
    {"HardSwishOptions", 0}, {"IfOptions", 2}, {"WhileOptions", 2}, {"DepthToSpaceOptions", 1},
    {"NonMaxSuppressionV4Options", 0}, {"NonMaxSuppressionV5Options", 0}, {"ScatterNdOptions", 0},
    {"SelectV2Options", 0}, {"DensifyOptions", 0}, {"SegmentSumOptions", 0}, {"BatchMatMulOptions", 3},
    {"CumsumOptions", 2}, {"CallOnceOptions", 1}, {"BroadcastToOptions", 0}, {"Rfft2dOptions", 0}, {"Conv3DOptions", 8},
    {"HashtableOptions", 3}, {"HashtableFindOptions", 0}, {"HashtableImportOptions", 0}, {"HashtableSizeOptions", 0},
    {"VarHandleOptions", 2}, {"ReadVariableOptions", 0}, {"AssignVariableOptions", 0}, {"RandomOptions", 2},
    {"BucketizeOptions", 1}, {"GeluOptions", 1}, {"DynamicUpdateSliceOptions", 0}, {"UnsortedSegmentProdOptions", 0},
    {"UnsortedSegmentMaxOptions", 0}, {"UnsortedSegmentMinOptions", 0}, {"UnsortedSegmentSumOptions", 0},
    {"ATan2Options", 0}, {"SignOptions", 0}, {"BitcastOptions", 0}, {"BitwiseXorOptions", 0}, {"RightShiftOptions", 0},
};

constexpr OptionsType kOptions2[] = {
    {"StablehloConcatenateOptions", 1}, {"StablehloBroadcastInDimOptions", 1}, {"StablehloSliceOptions", 3},
    {"StablehloConvolutionOptions", 17}, {"StablehloCustomCallOptions", 6}, {"StablehloReduceOptions", 2},
    {"StablehloScatterOptions", 7}, {"StablehloCompareOptions", 2}, {"StablehloDynamicSliceOptions", 1},
    {"StablehloPadOptions", 3}, {"StablehloIotaOptions", 1}, {"StablehloDotGeneralOptions", 5},
    {"StablehloReduceWindowOptions", 6}, {"StablehloSortOptions", 3}, {"StablehloWhileOptions", 2},
    {"StablehloGatherOptions", 6}, {"StablehloTransposeOptions", 1}, {"DilateOptions", 0},
    {"StablehloRngBitGeneratorOptions", 1}, {"ReduceWindowOptions", 1}, {"StableHLOCompositeOptions", 5},
    {"StablehloShiftLeftOptions", 0}, {"StablehloCaseOptions", 1},
};
// clang-format on

// Types that are narrower than a byte have the type that they are widened to. A variant is a handle, as a resource is.
constexpr StoredType kTypes[] = {
    {DType::kF32},  {DType::kF16},      {DType::kI32},      {DType::kU8},  {DType::kI64}, {DType::kString},
    {DType::kBool}, {DType::kI16},      {DType::kC64},      {DType::kI8},  {DType::kF64}, {DType::kC128},
    {DType::kU64},  {DType::kResource}, {DType::kResource}, {DType::kU32}, {DType::kU16}, {DType::kI8, 4},
    {DType::kBF16}, {DType::kI8, 2},    {DType::kU8, 4},
};

}  // namespace

std::span<const char* const> BuiltinOps() { return kBuiltinOps; }

OptionsType OptionsTypeOf(int code, bool second_union) {
  const std::span<const OptionsType> types = second_union ? std::span<const OptionsType>(kOptions2) : kOptions;
  return code >= 1 && code <= std::ssize(types) ? types[code - 1] : OptionsType{"options of an unknown kind", 0};
}

StoredType StoredTypeOf(int code) {
  if (code < 0 || code >= std::ssize(kTypes)) Unsupported("element type {} is not supported", code);
  return kTypes[code];
}

}  // namespace tl::tflite
