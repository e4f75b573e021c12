// Convolutions and matrix products.
#include "import/tflite/converters.h"
#include "ops/convolution.h"
#include "ops/convolution_3d.h"
#include "ops/elementwise.h"

namespace tl::tflite {
namespace {

// Weights or a bias, in a form that the ops take.
ValueId Parameter(NodeContext& node, int position, DType input) {
  const ValueId id = node.optional_input(position);
  if (id == kNoValue || input != DType::kF32) return id;
  const Value& value = node.value(id);
  if (value.dtype == DType::kF16) return node.Compute(Convert{}, {id}, {DType::kF32});
  // The first dynamic-range models stored signed weights, and called them uint8.
  if (value.dtype == DType::kU8 && value.quantization && value.quantization->zero_point() == 0) {
    if (!value.is_constant()) Unsupported("uint8 weights for a float input must be constant");
    Tensor retyped = value;
    retyped.dtype = DType::kI8;
    return node.AddConstant(std::move(retyped));
  }
  return id;
}

// The input, weights and bias, from these positions.
std::vector<ValueId> LayerInputs(NodeContext& node, int input, int weights, int bias) {
  node.ExpectInputs(std::max(input, weights) + 1, bias + 1);
  const DType dtype = node.input_value(input).dtype;
  std::vector<ValueId> ids = {node.input(input), Parameter(node, weights, dtype), Parameter(node, bias, dtype)};
  if (ids[2] != kNoValue && node.value(ids[2]).is_constant() && node.value(ids[2]).count() == 0) ids[2] = kNoValue;
  return ids;
}

// With int16 inputs, the bias's type selects the arithmetic. An option stands in for a bias that is left out.
void ApplyBiasType(NodeContext& node, int8_t bias_type, std::vector<ValueId>& inputs) {
  if (node.value(inputs[0]).dtype != DType::kI16 || inputs[2] != kNoValue || DTypeOf(bias_type) != DType::kI32) return;
  const Value& weights = node.value(inputs[1]);
  if (!weights.is_constant() || weights.rank() == 0 || weights.count() == 0) return;
  inputs[2] = node.AddConstant(Tensor::Zeros({DType::kI32, {weights.shape[0]}}));
}

// The fields that the options of all three 2-D convolutions begin with.
enum : uint8_t { kPadding, kColumnStride, kRowStride };

Conv ConvOf(const Table& options, int dilation_field, Conv::Layout layout) {
  const auto padding = options.Get<int8_t>(kPadding);
  return {WindowOf(padding, options.Get<int32_t>(kRowStride), options.Get<int32_t>(dilation_field + 1, 1)),
          WindowOf(padding, options.Get<int32_t>(kColumnStride), options.Get<int32_t>(dilation_field, 1)), layout};
}

void ConvertConv(NodeContext& node) {
  enum : uint8_t { kActivation = 3, kDilations, kBiasType = 6 };
  const Table options = node.Options("Conv2DOptions");
  std::vector<ValueId> inputs = LayerInputs(node, 0, 1, 2);
  ApplyBiasType(node, options.Get<int8_t>(kBiasType), inputs);
  node.EmitActivated(ConvOf(options, kDilations, Conv::Layout::kOHWI), inputs, options.Get<Activation>(kActivation));
}

// The depth multiplier follows from the shapes. Upstream ignores the option too.
void ConvertDepthwiseConv(NodeContext& node) {
  enum : uint8_t { kActivation = 4, kDilations };
  const Table options = node.Options("DepthwiseConv2DOptions");
  node.EmitActivated(ConvOf(options, kDilations, Conv::Layout::k1HWO), LayerInputs(node, 0, 1, 2),
                     options.Get<Activation>(kActivation));
}

void ConvertTransposedConv(NodeContext& node) {
  enum : uint8_t { kActivation = 3, kBiasType };
  const Table options = node.Options("TransposeConvOptions");
  const auto padding = options.Get<int8_t>(kPadding);
  std::vector<ValueId> inputs = LayerInputs(node, 2, 1, 3);
  ApplyBiasType(node, options.Get<int8_t>(kBiasType), inputs);
  inputs.push_back(node.input(0));
  node.EmitActivated(TransposedConv{WindowOf(padding, options.Get<int32_t>(kRowStride)),
                                    WindowOf(padding, options.Get<int32_t>(kColumnStride))},
                     inputs, options.Get<Activation>(kActivation));
}

// Its options are the bytes of a C struct, in which SAME is 1 and VALID is 2.
void ConvertMediaPipeTransposedConv(NodeContext& node) {
  std::array<int32_t, 3> options{};
  Require(node.custom_options().size() >= sizeof(options), "its options have {} bytes, expected {}",
          node.custom_options().size(), sizeof(options));
  CopyBytes(options.data(), node.custom_options().data(), sizeof(options));
  Require(options[kPadding] == 1 || options[kPadding] == 2, "its padding is {}, expected 1 or 2", options[kPadding]);
  const bool same = options[kPadding] == 1;
  node.Emit(
      TransposedConv{{.stride = options[kRowStride], .same = same}, {.stride = options[kColumnStride], .same = same}},
      LayerInputs(node, 0, 1, 2));
}

template <class T>
void EmitConv3D(NodeContext& node, const std::vector<ValueId>& inputs) {
  enum : uint8_t { kStrides = 1, kActivation = 4, kDilations };
  const Table options = node.Options("Conv3DOptions");
  const auto window = [&](int i) {
    return WindowOf(options.Get<int8_t>(kPadding), options.Get<int32_t>(kStrides + i),
                    options.Get<int32_t>(kDilations + i, 1));
  };
  // The file has depth, columns, rows.
  node.EmitActivated(T{{window(0), window(2), window(1)}}, inputs, options.Get<Activation>(kActivation));
}

void ConvertConv3D(NodeContext& node) { EmitConv3D<Conv3D>(node, LayerInputs(node, 0, 1, 2)); }

void ConvertTransposedConv3D(NodeContext& node) {
  std::vector<ValueId> inputs = LayerInputs(node, 2, 1, 3);
  inputs.push_back(node.input(0));
  EmitConv3D<TransposedConv3D>(node, inputs);
}

// Shuffled weights lie in tiles of 4 rows by 16 columns, with their top bits flipped.
Tensor Unshuffle(const Value& weights) {
  constexpr int64_t kRows = 4;
  constexpr int64_t kColumns = 16;
  if (!weights.is_constant()) Unsupported("shuffled weights must be constant");
  Require(weights.dtype == DType::kU8 && weights.rank() == 2 && weights.shape[0] % kRows == 0 &&
              weights.shape[1] % kColumns == 0,
          "shuffled weights are {}, expected uint8 in whole tiles of 4 x 16", weights.ToString());
  Tensor plain = Tensor::Allocate(weights);
  const int64_t depth = weights.shape[1];
  const int64_t count = weights.count();
  for (int64_t i = 0; i < count; ++i) {
    const int64_t row = i / (kRows * depth) * kRows + i / kColumns % kRows;
    const int64_t column = i % (kRows * depth) / (kRows * kColumns) * kColumns + i % kColumns;
    plain.as<uint8_t>()[row * depth + column] = weights.as<uint8_t>()[i] ^ 0x80U;
  }
  return plain;
}

// The back end decides whether and how to quantise a dynamic-range op's input, so that option is not read.
void ConvertFullyConnected(NodeContext& node) {
  enum : uint8_t { kActivation, kWeightsFormat, kKeepDims, kBiasType = 4 };
  const Table options = node.Options("FullyConnectedOptions");
  std::vector<ValueId> inputs = LayerInputs(node, 0, 1, 2);
  ApplyBiasType(node, options.Get<int8_t>(kBiasType), inputs);
  Dense dense{.keep_dims = options.Get<bool>(kKeepDims)};
  const auto activation = options.Get<Activation>(kActivation);
  const auto format = options.Get<int8_t>(kWeightsFormat);
  if (format == 0) {
    node.EmitActivated(dense, inputs, activation);
    return;
  }
  if (format != 1) Unsupported("weights format {} is not known", format);
  inputs[1] = node.AddConstant(Unshuffle(node.input_value(1)));
  dense.clamp = ClampOf(activation);
  node.Emit(dense, inputs, {node.output(0)});  // A second output is upstream's scratch memory.
}

void ConvertBatchMatMul(NodeContext& node) {
  const Table options = node.Options("BatchMatMulOptions");
  const MatMul product{.transpose_a = options.Get<bool>(0), .transpose_b = options.Get<bool>(1)};
  node.EmitActivated(product, node.inputs(), Activation::kNone);
}

// Sparse tensors are made dense as they are read.
void ConvertDensify(NodeContext& node) {
  node.ExpectInputs(1);
  if (!node.input_value(0).is_constant()) Unsupported("its input must be constant");
  node.SetConstantOutput(0, node.input_value(0));
}

constexpr Converter kLayerConverters[] = {
    {"BATCH_MATMUL", ConvertBatchMatMul},
    {"CONV_2D", ConvertConv},
    {"CONV_3D", ConvertConv3D},
    {"CONV_3D_TRANSPOSE", ConvertTransposedConv3D},
    {"Convolution2DTransposeBias", ConvertMediaPipeTransposedConv},
    {"DENSIFY", ConvertDensify},
    {"DEPTHWISE_CONV_2D", ConvertDepthwiseConv},
    {"FULLY_CONNECTED", ConvertFullyConnected},
    {"TRANSPOSE_CONV", ConvertTransposedConv},
};

}  // namespace

std::span<const Converter> LayerConverters() { return kLayerConverters; }

}  // namespace tl::tflite
