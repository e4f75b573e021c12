// A converter turns one operator of a file into nodes:
//
//   void ConvertLeakyRelu(NodeContext& node) {
//     node.Emit(Unary{.kind = Unary::Kind::kLeakyRelu, .alpha = node.Options("LeakyReluOptions").Get<float>(0)});
//   }
//
// It checks only what it needs to, since the op's Infer checks the rest. If it throws Unsupported, the cause is listed
// among the model's problems; any other Error refuses the file.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "import/tflite/node_context.h"

namespace tl::tflite {

struct Converter {
  std::string_view name;  // Upstream's name of a builtin op ("CONV_2D") or of a custom one.
  void (*convert)(NodeContext&);
};

// For an op without options.
template <class T>
void ConvertPlain(NodeContext& node) {
  node.Emit(T{});
}

// One constant table for each family of ops.
std::span<const Converter> LayerConverters();
std::span<const Converter> MathConverters();
std::span<const Converter> ArrayConverters();
std::span<const Converter> StateConverters();
std::span<const Converter> StableHloConverters();

std::vector<Converter> AllConverters();

// Custom ops that are TensorFlow's, such as "FlexErf".
bool IsKnownFlexOp(std::string_view name);
void ConvertFlex(NodeContext& node);

int32_t BuiltinCodeOf(const Table& operator_code);

// The ops behind tensors that are marked as variables. The first has no input and gives the stored value, which begins
// as 0; the second stores its one input.
Op LoadVariableTensor(const std::string& name, const TensorType& type);
Op StoreVariableTensor(const std::string& name);

}  // namespace tl::tflite
