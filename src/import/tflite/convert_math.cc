// Elementwise operators, reductions and normalisations.
#include "import/tflite/converters.h"
#include "ops/elementwise.h"
#include "ops/normalize.h"
#include "ops/reduce.h"
#include "ops/reshape.h"
#include "ops/softmax.h"

namespace tl::tflite {
namespace {

template <class T, typename T::Kind kKind>
void ConvertKind(NodeContext& node) {
  node.Emit(T{.kind = kKind});
}

void EmitClamp(NodeContext& node, Clamp clamp) { node.Emit(Unary{.clamp = clamp}); }

void EmitArithmetic(NodeContext& node, Binary::Kind kind, std::string_view options) {
  node.EmitActivated(Binary{.kind = kind}, node.inputs(), node.Options(options).Get<Activation>(0));
}

// Converters cast a tensor to its own type to change the shape that it declares.
void ConvertCast(NodeContext& node) {
  node.ExpectInputs(1);
  const DType dtype = node.input_value(0).dtype;
  node.Emit(dtype == node.output_value().dtype && dtype != DType::kBool ? Op(Identity{}) : Op(Cast{}));
}

// A packed type is held in bytes, which are kept to its range.
void ConvertQuantize(NodeContext& node) {
  const int bits = node.PackedOutputBits();
  if (bits == 0) return node.Emit(Convert{});
  const TensorType plain{node.output_value().dtype};
  const int least = plain.dtype == DType::kI8 ? -(1 << (bits - 1)) : 0;
  const auto bound = [&](Binary::Kind kind, ValueId x, int limit) {
    const Tensor byte = Tensor::Of(plain.dtype, {}, std::vector{static_cast<int8_t>(limit)});
    return node.Compute(Binary{.kind = kind}, {x, node.AddConstant(byte)}, plain);
  };
  ValueId stored = node.Compute(Bitcast{}, {node.Compute(Convert{}, node.inputs(), node.output_value())}, plain);
  stored = bound(Binary::Kind::kMaximum, stored, least);
  node.Emit(Bitcast{}, {bound(Binary::Kind::kMinimum, stored, least + (1 << bits) - 1)});
}

void ConvertAddN(NodeContext& node) {
  Require(node.input_count() >= 2, "it has {} inputs, expected 2 or more", node.input_count());
  const int last = node.input_count() - 1;
  ValueId sum = node.input(0);
  for (int i = 1; i < last; ++i) sum = node.Compute(Binary{}, {sum, node.input(i)}, node.output_value());
  node.Emit(Binary{}, {sum, node.input(last)});
}

void ConvertLeakyRelu(NodeContext& node) {
  node.Emit(Unary{.kind = Unary::Kind::kLeakyRelu, .alpha = node.Options("LeakyReluOptions").Get<float>(0)});
}

void ConvertGelu(NodeContext& node) {
  node.Emit(Unary{.kind = node.Options("GeluOptions").Get<bool>(0) ? Unary::Kind::kGeluTanh : Unary::Kind::kGelu});
}

void ConvertFakeQuant(NodeContext& node) {
  const Table options = node.Options("FakeQuantOptions");
  node.Emit(FakeQuantize{options.Get<float>(0), options.Get<float>(1), options.Get<int32_t>(2), options.Get<bool>(3)});
}

void ConvertBucketize(NodeContext& node) { node.Emit(Bucketize{node.Options("BucketizeOptions").List<float>(0)}); }

template <Reduce::Kind kKind>
void ConvertReduce(NodeContext& node) {
  node.Emit(Reduce{kKind, node.Options("ReducerOptions").Get<bool>(0)});
}

template <Reduce::Kind kKind, int kInputs = 3>
void ConvertSegments(NodeContext& node) {
  node.ExpectInputs(kInputs);
  node.Emit(SegmentReduce{kKind});
}

void ConvertReduceWindow(NodeContext& node) {
  using enum Reduce::Kind;
  constexpr Reduce::Kind kFunctions[] = {kSum, kProd, kMin, kMax, kAll, kAny};
  const auto function = node.Options("ReduceWindowOptions").Get<int32_t>(0);
  if (function < 1 || function > std::ssize(kFunctions)) Unsupported("reduce function {} is unknown", function);
  node.Emit(WindowReduce{kFunctions[function - 1]});
}

void ConvertCumsum(NodeContext& node) {
  const Table options = node.Options("CumsumOptions");
  node.Emit(CumulativeSum{.exclusive = options.Get<bool>(0), .reverse = options.Get<bool>(1)});
}

void ConvertSoftmax(NodeContext& node) { node.Emit(Softmax{.beta = node.Options("SoftmaxOptions").Get<float>(0)}); }

void ConvertL2Normalization(NodeContext& node) {
  node.EmitActivated(L2Normalize{}, node.inputs(), node.Options("L2NormOptions").Get<Activation>(0));
}

void ConvertLocalResponseNormalization(NodeContext& node) {
  const Table options = node.Options("LocalResponseNormalizationOptions");
  node.Emit(LocalResponseNormalize{options.Get<int32_t>(0), options.Get<float>(1), options.Get<float>(2),
                                   options.Get<float>(3)});
}

constexpr Converter kMathConverters[] = {
    {"ABS", ConvertKind<Unary, Unary::Kind::kAbs>},
    {"CEIL", ConvertKind<Unary, Unary::Kind::kCeil>},
    {"COS", ConvertKind<Unary, Unary::Kind::kCos>},
    {"ELU", ConvertKind<Unary, Unary::Kind::kElu>},
    {"EXP", ConvertKind<Unary, Unary::Kind::kExp>},
    {"FLOOR", ConvertKind<Unary, Unary::Kind::kFloor>},
    {"HARD_SWISH", ConvertKind<Unary, Unary::Kind::kHardSwish>},
    {"LOG", ConvertKind<Unary, Unary::Kind::kLog>},
    {"LOGICAL_NOT", ConvertKind<Unary, Unary::Kind::kLogicalNot>},
    {"LOGISTIC", ConvertKind<Unary, Unary::Kind::kSigmoid>},
    {"NEG", ConvertKind<Unary, Unary::Kind::kNeg>},
    {"ROUND", ConvertKind<Unary, Unary::Kind::kRound>},
    {"RSQRT", ConvertKind<Unary, Unary::Kind::kRsqrt>},
    {"SIGN", ConvertKind<Unary, Unary::Kind::kSign>},
    {"SIN", ConvertKind<Unary, Unary::Kind::kSin>},
    {"SQRT", ConvertKind<Unary, Unary::Kind::kSqrt>},
    {"SQUARE", ConvertKind<Unary, Unary::Kind::kSquare>},
    {"TANH", ConvertKind<Unary, Unary::Kind::kTanh>},
    {"GELU", ConvertGelu},
    {"LEAKY_RELU", ConvertLeakyRelu},
    {"RELU", [](NodeContext& node) { EmitClamp(node, {.low = 0}); }},
    {"RELU6",
     [](NodeContext& node) {
       EmitClamp(node, {0, 6});
     }},
    {"RELU_0_TO_1",
     [](NodeContext& node) {
       EmitClamp(node, {0, 1});
     }},
    {"RELU_N1_TO_1",
     [](NodeContext& node) {
       EmitClamp(node, {-1, 1});
     }},

    {"ADD", [](NodeContext& node) { EmitArithmetic(node, Binary::Kind::kAdd, "AddOptions"); }},
    {"SUB", [](NodeContext& node) { EmitArithmetic(node, Binary::Kind::kSub, "SubOptions"); }},
    {"MUL", [](NodeContext& node) { EmitArithmetic(node, Binary::Kind::kMul, "MulOptions"); }},
    {"DIV", [](NodeContext& node) { EmitArithmetic(node, Binary::Kind::kDiv, "DivOptions"); }},
    {"ADD_N", ConvertAddN},
    {"ATAN2", ConvertKind<Binary, Binary::Kind::kAtan2>},
    {"BITWISE_XOR", ConvertKind<Binary, Binary::Kind::kBitwiseXor>},
    {"FLOOR_DIV", ConvertKind<Binary, Binary::Kind::kFloorDiv>},
    {"FLOOR_MOD", ConvertKind<Binary, Binary::Kind::kFloorMod>},
    {"LOGICAL_AND", ConvertKind<Binary, Binary::Kind::kLogicalAnd>},
    {"LOGICAL_OR", ConvertKind<Binary, Binary::Kind::kLogicalOr>},
    {"MAXIMUM", ConvertKind<Binary, Binary::Kind::kMaximum>},
    {"MINIMUM", ConvertKind<Binary, Binary::Kind::kMinimum>},
    {"POW", ConvertKind<Binary, Binary::Kind::kPow>},
    {"PRELU", ConvertKind<Binary, Binary::Kind::kPrelu>},
    {"RIGHT_SHIFT", ConvertKind<Binary, Binary::Kind::kRightShift>},
    {"SQUARED_DIFFERENCE", ConvertKind<Binary, Binary::Kind::kSquaredDifference>},

    {"EQUAL", ConvertKind<Compare, Compare::Kind::kEqual>},
    {"NOT_EQUAL", ConvertKind<Compare, Compare::Kind::kNotEqual>},
    {"LESS", ConvertKind<Compare, Compare::Kind::kLess>},
    {"LESS_EQUAL", ConvertKind<Compare, Compare::Kind::kLessEqual>},
    {"GREATER", ConvertKind<Compare, Compare::Kind::kGreater>},
    {"GREATER_EQUAL", ConvertKind<Compare, Compare::Kind::kGreaterEqual>},
    {"SELECT", [](NodeContext& node) { node.Emit(Select{.by_rows = true}); }},
    {"SELECT_V2", ConvertPlain<Select>},

    {"BUCKETIZE", ConvertBucketize},
    {"CAST", ConvertCast},
    {"DEQUANTIZE", ConvertPlain<Convert>},
    {"FAKE_QUANT", ConvertFakeQuant},
    {"QUANTIZE", ConvertQuantize},
    {"REAL", ConvertKind<ComplexPart, ComplexPart::Kind::kReal>},
    {"IMAG", ConvertKind<ComplexPart, ComplexPart::Kind::kImaginary>},
    {"COMPLEX_ABS", ConvertKind<ComplexPart, ComplexPart::Kind::kMagnitude>},

    {"MEAN", ConvertReduce<Reduce::Kind::kMean>},
    {"SUM", ConvertReduce<Reduce::Kind::kSum>},
    {"REDUCE_ALL", ConvertReduce<Reduce::Kind::kAll>},
    {"REDUCE_ANY", ConvertReduce<Reduce::Kind::kAny>},
    {"REDUCE_MAX", ConvertReduce<Reduce::Kind::kMax>},
    {"REDUCE_MIN", ConvertReduce<Reduce::Kind::kMin>},
    {"REDUCE_PROD", ConvertReduce<Reduce::Kind::kProd>},
    {"ARG_MAX", ConvertKind<ArgReduce, ArgReduce::Kind::kMax>},
    {"ARG_MIN", ConvertKind<ArgReduce, ArgReduce::Kind::kMin>},
    {"CUMSUM", ConvertCumsum},
    {"REDUCE_WINDOW", ConvertReduceWindow},
    {"SEGMENT_SUM", ConvertSegments<Reduce::Kind::kSum, 2>},
    {"UNSORTED_SEGMENT_MAX", ConvertSegments<Reduce::Kind::kMax>},
    {"UNSORTED_SEGMENT_MIN", ConvertSegments<Reduce::Kind::kMin>},
    {"UNSORTED_SEGMENT_PROD", ConvertSegments<Reduce::Kind::kProd>},
    {"UNSORTED_SEGMENT_SUM", ConvertSegments<Reduce::Kind::kSum>},
    {"TOPK_V2", ConvertPlain<TopK>},

    {"L2_NORMALIZATION", ConvertL2Normalization},
    {"LOCAL_RESPONSE_NORMALIZATION", ConvertLocalResponseNormalization},
    {"LOG_SOFTMAX", [](NodeContext& node) { node.Emit(Softmax{.log = true}); }},
    {"SOFTMAX", ConvertSoftmax},
};

}  // namespace

std::span<const Converter> MathConverters() { return kMathConverters; }

}  // namespace tl::tflite
