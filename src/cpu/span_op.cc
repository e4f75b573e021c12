#include "cpu/span_op.h"

#include <numeric>

#include "cpu/pointwise.h"
#include "ops/broadcast_reader.h"
#include "ops/byte_table.h"
#include "ops/numbers.h"

namespace tl::cpu {
namespace {

constexpr int64_t kMaxTileBytes = 2048;

uint8_t FlipOf(DType dtype) { return dtype == DType::kI8 ? 0x80 : 0; }

// The portable kernel fills a table with the result for each byte that input `operand` can hold.
SpanOp Tabulate(const PlanNode& node, size_t operand, const ByteKernels& kernels) {
  SpanOp op{kernels.look_up, {}, {node.inputs[operand]}};
  std::array<uint8_t, 256> bytes{};
  std::iota(bytes.begin(), bytes.end(), uint8_t{0});
  const Tensor all{{op.inputs[0]->dtype, {256}, op.inputs[0]->quantization}, bytes.data()};
  std::vector<const Tensor*> inputs(node.inputs.begin(), node.inputs.end());
  inputs[operand] = &all;
  const TensorType output = *node.outputs[0];
  auto& table = op.settings.table;
  CopyBytes(table.data(), Evaluate(node.op(), inputs, {&output, 1})[0].data, 256);
  if (std::ranges::all_of(bytes, [&](uint8_t x) { return table[x] == (x ^ table[0]); })) {
    op.kernel = kernels.flip;
    op.settings.flip = table[0];
  }
  return op;
}

bool IsConstantScalar(const PlanValue& value) { return value.constant && value.count() == 1; }

SpanOp QuantizedBinaryOp(const Binary& binary, const PlanNode& node, const ByteKernels& kernels) {
  const PlanValue& a = *node.inputs[0];
  const PlanValue& b = *node.inputs[1];
  const PlanValue& y = *node.outputs[0];
  if (a.dtype != y.dtype || binary.IgnoresScale()) return {};
  const bool bytes = Is8Bit(a.dtype);
  if (bytes && (IsConstantScalar(a) || IsConstantScalar(b)))
    return Tabulate(node, IsConstantScalar(b) ? 0 : 1, kernels);
  const auto quantized = QuantizedBinary::Of(binary, a, b, y);
  SpanKernel kernel = quantized.shift != 0 ? kernels.sum : kernels.binary(binary.kind, a.dtype);
  const bool one_scale = *a.quantization == *b.quantization && *a.quantization == *y.quantization;
  const SpanKernel unscaled = kernels.order(binary.kind);
  if (unscaled != nullptr && bytes && one_scale && binary.clamp == Clamp{}) kernel = unscaled;
  return {kernel, {.quantized = quantized, .flip = FlipOf(a.dtype)}, node.inputs};
}

SpanOp BinaryOp(const Binary& binary, const PlanNode& node, const WordKernels& words, const ByteKernels& bytes) {
  const PlanValue& a = *node.inputs[0];
  const PlanValue& b = *node.inputs[1];
  if (IsQuantized(a)) return QuantizedBinaryOp(binary, node, bytes);
  if (binary.clamp == Clamp{}) {
    if (SizeOf(a.dtype) == 1) return {bytes.order(binary.kind), {.flip = FlipOf(a.dtype)}, node.inputs};
    if (binary.kind == Binary::Kind::kPow && a.dtype == DType::kF32 && IsConstantScalar(b)) {
      const float exponent = *b.as<float>();
      if (exponent >= 1 && exponent <= 8 && exponent == std::floor(exponent))
        return {words.power, {.alpha = exponent}, {node.inputs[0]}};
    }
  } else if (a.dtype != DType::kF32) {
    return {};
  }
  return {words.binary(binary.kind, a.dtype), {binary.clamp}, node.inputs};
}

SpanOp ConvertOp(const PlanNode& node, const ByteKernels& kernels) {
  const PlanValue& x = *node.inputs[0];
  const PlanValue& y = *node.outputs[0];
  const auto has_one_scale = [](const TensorType& type) {
    return IsQuantized(type) && type.quantization->per_tensor();
  };
  if (has_one_scale(x) && has_one_scale(y) && Is8Bit(x.dtype) && Is8Bit(y.dtype)) return Tabulate(node, 0, kernels);
  if (x.dtype == DType::kF32 && has_one_scale(y)) {
    return {kernels.quantize(y.dtype),
            {.quantized = {.range = QuantizedRange::Of(y), .y_scale = 1 / y.scale()}},
            node.inputs};
  }
  if (has_one_scale(x) && y.dtype == DType::kF32) {
    const QuantizedBinary quantized{.a_zero_point = x.zero_point(), .a_scale = x.scale()};
    return {kernels.dequantize(x.dtype), {.quantized = quantized, .flip = FlipOf(x.dtype)}, node.inputs};
  }
  return {};
}

bool IsPerChannel(const TensorType& operand, const TensorType& output) {
  return operand.count() == 1 || (operand.count() == output.shape.back() && operand.shape.back() == operand.count());
}

}  // namespace

SpanOp SpanOp::Of(const PlanNode& node, Isa isa) {
  const WordKernels& words = SelectWordKernels(isa);
  const ByteKernels& bytes = SelectByteKernels(isa);
  const Op& op = node.op();
  if (node.inputs.empty() || node.inputs[0] == nullptr || node.outputs.size() != 1) return {};
  const PlanValue& x = *node.inputs[0];
  const PlanValue& y = *node.outputs[0];
  if (op.As<ByteTable>() != nullptr) return Tabulate(node, 0, bytes);
  if (const auto* unary = op.As<Unary>()) {
    if (SizeOf(x.dtype) == 1) return Tabulate(node, 0, bytes);
    if (x.dtype == DType::kF32) return {words.unary(unary->kind), {unary->clamp, unary->alpha}, node.inputs};
  } else if (const auto* binary = op.As<Binary>()) {
    return BinaryOp(*binary, node, words, bytes);
  } else if (const auto* compare = op.As<Compare>()) {
    if (compare->Mismatches(x.shape, node.inputs[1]->shape)) return {};
    const bool by_constant = IsConstantScalar(*node.inputs[1]);
    if (Is8Bit(x.dtype) && (by_constant || IsConstantScalar(x))) return Tabulate(node, by_constant ? 0 : 1, bytes);
    return {words.compare(compare->kind, x.dtype), {}, node.inputs};
  } else if (op.As<Select>() != nullptr) {
    if (SizeOf(y.dtype) == 4) return {words.select, {}, node.inputs};
  } else if (const auto* part = op.As<ComplexPart>()) {
    if (part->kind == ComplexPart::Kind::kMagnitude && x.dtype == DType::kC64)
      return {words.magnitude, {}, node.inputs};
  } else if (op.As<Convert>() != nullptr) {
    return ConvertOp(node, bytes);
  } else if (op.As<Cast>() != nullptr) {
    return {Is8Bit(x.dtype) && Is8Bit(y.dtype) ? bytes.flip : bytes.cast(x.dtype, y.dtype), {}, node.inputs};
  }
  return {};
}

std::optional<int> PatternedOp::FindPattern(const SpanOp& op, const Shape& output) {
  if (op.inputs.size() != 2 || output.count() == 0) return std::nullopt;
  for (int i = 0; i < 2; ++i) {
    const Shape& shape = op.inputs[i]->shape;
    int first = 0;
    while (first < shape.rank() && shape[first] == 1) ++first;
    const bool trailing = std::equal(shape.begin() + first, shape.end(), output.end() - (shape.rank() - first));
    if (trailing && shape.count() < output.count() && op.inputs[1 - i]->count() == output.count()) return i;
  }
  return std::nullopt;
}

PatternedOp::PatternedOp(SpanOp op, int pattern)
    : op_(std::move(op)),
      pattern_(pattern),
      element_size_(SizeOf(op_.inputs[pattern]->dtype)),
      period_(op_.inputs[pattern]->count()) {
  // A constant is tiled once, so its tile is long. Any other is tiled at each call, and only as far as it must be.
  const bool constant = op_.inputs[pattern]->constant;
  const int64_t room = kMaxTileBytes / element_size_;
  const int64_t aligned = std::lcm(period_, kAlignment / element_size_);
  const int64_t unit = aligned <= room ? aligned : period_;
  tile_count_ = constant || aligned > room ? unit * std::max<int64_t>(1, room / unit) : unit;
  if (constant && tile_count_ > period_) {
    tile_ = Allocate(kMaxTileBytes);
    Tile(tile_.get(), tile_count_);
  }
}

void PatternedOp::Tile(std::byte* tile, int64_t count) const {
  CopyBytes(tile, op_.inputs[pattern_]->data, period_ * element_size_);
  RepeatBytes(tile, period_ * element_size_, count * element_size_);
}

void PatternedOp::Run(const void* x, void* y, int64_t count) const {
  Span span{{x, x}, y, count, pattern_, tile_count_};
  alignas(kAlignment) std::byte tile[kMaxTileBytes];
  if (period_ == 1 && pattern_ == 1) {
    span = {{x, op_.inputs[1]->data}, y, count, -1, count, true};
  } else if (tile_) {
    span.inputs[pattern_] = tile_.get();
  } else if (tile_count_ == period_) {
    span.inputs[pattern_] = op_.inputs[pattern_]->data;
  } else {
    Tile(tile, std::min(count, tile_count_));
    span.inputs[pattern_] = tile;
  }
  op_.kernel(span, op_.settings);
}

Pointwise MakePointwise(const PlanNode& node, int operand, const Context& context) {
  SpanOp op = SpanOp::Of(node, context.isa);
  if (op.kernel == nullptr || op.inputs.size() > 2) return {};
  const PlanValue* x = node.inputs[operand];
  const PlanValue& y = *node.outputs[0];
  const bool like_type = Is8Bit(y.dtype) ? Is8Bit(x->dtype) : y.dtype == DType::kF32 && x->dtype == y.dtype;
  if (!like_type || x->count() != y.count() || std::ranges::count(op.inputs, x) == 0) return {};
  const int64_t channels = y.shape.back();
  PlanValue* other = op.inputs.size() == 2 ? op.inputs[1 - operand] : nullptr;
  if (other == nullptr || other->count() == y.count()) {
    const bool swapped = other != nullptr && operand == 1;
    return {[op = std::move(op), channels, swapped](const void* a, const void* b, void* result, int64_t pixels) {
              op.kernel({{swapped ? b : a, swapped ? a : b}, result, pixels * channels}, op.settings);
            },
            other};
  }
  if (!IsPerChannel(*other, y) || y.count() == 0) return {};
  return {
      [patterned = PatternedOp(std::move(op), 1 - operand), channels](
          const void* a, const void*, void* result, int64_t pixels) { patterned.Run(a, result, pixels * channels); }};
}

}  // namespace tl::cpu
