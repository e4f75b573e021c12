// The elementwise ops that change how numbers are represented.
#include <cmath>
#include <functional>

#include "ops/elementwise.h"
#include "ops/operand_blocks.h"
#include "ops/reduce.h"

namespace tl {
namespace {

// The runs of elements that share a scale.
AxisSplit ChannelsOf(const TensorType& type) {
  if (IsFloat(type.dtype) || type.quantization->per_tensor()) return {1, 1, type.count()};
  return AxisSplit::At(type.shape, type.shape.Axis(type.quantization->axis));
}

void ExpectReal(const TensorType& type) {
  if (IsFloat(type.dtype)) return;
  if (!Is8Bit(type.dtype) && type.dtype != DType::kI16 && type.dtype != DType::kI32) {
    Unsupported("{} is neither a floating-point nor a quantised type", type.dtype);
  }
  Require(type.quantization != nullptr, "a {} tensor has no quantisation parameters", type.ToString());
  Require(ChannelsOf(type).length == std::ssize(type.quantization->scales), "a {} tensor has {} scales along axis {}",
          type.ToString(), type.quantization->scales.size(), type.quantization->axis);
}

NumberFormat ChannelFormat(const TensorType& type, int64_t channel) {
  if (IsFloat(type.dtype)) return NumberFormat(type.dtype);
  const int64_t levels = int64_t{1} << (8 * SizeOf(type.dtype));
  const int64_t least = type.dtype == DType::kU8 ? 0 : -levels / 2;
  return {
      type.dtype,
      type.quantization->scale(channel),
      {type.quantization->zero_point(channel), static_cast<int32_t>(least), static_cast<int32_t>(least + levels - 1)}};
}

// Calls body(format, offset, size) on the parts of [first, first + count) that have one scale.
void ForChannelRuns(const TensorType& type, int64_t first, int64_t count,
                    FunctionRef<void(const NumberFormat&, int64_t, int64_t)> body) {
  const AxisSplit split = ChannelsOf(type);
  int64_t channel = first / split.inner % split.length;
  for (int64_t done = 0, run = split.inner - first % split.inner; done < count; done += run, run = split.inner) {
    body(ChannelFormat(type, channel), done, std::min(run, count - done));
    if (++channel == split.length) channel = 0;
  }
}

template <class Wide>
void LoadReals(const Tensor& x, int64_t first, int64_t count, Wide* to) {
  ForChannelRuns(x, first, count, [&](const NumberFormat& format, int64_t offset, int64_t size) {
    format.Load(ElementAddress(x, first + offset), size, to + offset);
  });
}

template <class Wide>
void ConvertIn(const Tensor& x, const Tensor& y) {
  ForBlocks(y.count(), [&](int64_t first, int64_t count) {
    Wide numbers[kNumberBlock];
    LoadReals(x, first, count, numbers);
    ForChannelRuns(y, first, count, [&](const NumberFormat& format, int64_t offset, int64_t size) {
      format.Store(numbers + offset, size, ElementAddress(y, first + offset));
    });
  });
}

// Calls `function` on each stored number.
template <class Wide, class Function = std::identity>
void MapStored(const RunContext& context, const Function& function = {}) {
  const Tensor& x = context.input(0);
  const Tensor& y = context.output();
  MapNumbers<Wide>(x, NumberFormat(x.dtype), y, NumberFormat(y.dtype),
                   [&](Wide* numbers, int64_t count) { std::transform(numbers, numbers + count, numbers, function); });
}

}  // namespace

void Convert::Infer(InferContext& context) const {
  context.ExpectInputs(1);
  const TensorType& y = context.output();
  context.SetOutput(0, y.dtype, context.input(0).shape);
  ExpectReal(context.input(0));
  ExpectReal(y);
  if (IsFloat(y.dtype)) return;
  for (const float scale : y.quantization->scales) Require(scale > 0, "the output has scale {}", scale);
}

void Convert::Run(RunContext& context) const {
  const Tensor& x = context.input(0);
  const Tensor& y = context.output();
  const auto fits_float = [](DType dtype) { return dtype != DType::kF64 && dtype != DType::kI32; };
  if (!fits_float(x.dtype) || !fits_float(y.dtype)) return ConvertIn<double>(x, y);
  if (y.dtype == DType::kF32) return LoadReals(x, 0, x.count(), y.as<float>());
  ConvertIn<float>(x, y);
}

void Cast::Infer(InferContext& context) const {
  context.ExpectInputs(1);
  const DType from = context.input(0).dtype;
  const DType to = context.output().dtype;
  if (std::max(from, to) >= DType::kString) Unsupported("it cannot cast {} to {}", from, to);
  context.SetOutput(0, to, context.input(0).shape);
}

void Cast::Run(RunContext& context) const {
  const DType from = context.input(0).dtype;
  const DType to = context.output().dtype;
  if (IsComplex(from)) return MapStored<Complex>(context);
  if (IsFloat(from) || (from == DType::kU64 && !IsInteger(to))) return MapStored<double>(context);
  MapStored<int64_t>(context);
}

void ComplexPart::Infer(InferContext& context) const {
  context.ExpectInputs(1);
  const TensorType& x = context.input(0);
  ExpectTypes(x, kComplexes);
  context.SetOutput(0, x.dtype == DType::kC64 ? DType::kF32 : DType::kF64, x.shape);
}

void ComplexPart::Run(RunContext& context) const {
  // The squares of complex64 cannot overflow a double, and a root is several times quicker than hypot.
  const bool narrow = context.input(0).dtype == DType::kC64;
  MapStored<Complex>(context, [&](Complex z) {
    if (kind != Kind::kMagnitude) return kind == Kind::kReal ? z.real() : z.imag();
    return narrow ? std::sqrt(z.real() * z.real() + z.imag() * z.imag()) : std::abs(z);
  });
}

void FakeQuantize::Infer(InferContext& context) const {
  context.ExpectInputs(1);
  context.ExpectType(0, DType::kF32);
  Require(bits >= 2 && bits <= 16, "the number of bits is {}, expected 2 to 16", bits);
  Require(low < high && std::isfinite(high - low), "the range is {} to {}, expected it to be finite and rising", low,
          high);
  context.SetOutput(0, DType::kF32, context.input(0).shape);
}

void FakeQuantize::Run(RunContext& context) const {
  const auto steps = static_cast<float>((1 << bits) - (narrow_range ? 2 : 1));
  const float scale = (high - low) / steps;
  const float inverse = 1 / scale;
  const float zero = std::round(std::clamp(-low / scale, 0.0F, steps));
  const float least = -zero * scale;
  const float greatest = (steps - zero) * scale;
  MapStored<float>(context, [&](float x) {
    return std::round((std::min(greatest, std::max(least, x)) - least) * inverse) * scale + least;
  });
}

void Bucketize::Infer(InferContext& context) const {
  context.ExpectInputs(1);
  ExpectTypes(context.input(0), kFloats | kIntegers);
  Require(std::ranges::adjacent_find(boundaries, [](float a, float b) { return !(a <= b); }) == boundaries.end(),
          "the boundaries are not sorted");
  context.SetOutput(0, DType::kI32, context.input(0).shape);
}

void Bucketize::Run(RunContext& context) const {
  MapStored<double>(context, [&](double x) {
    return static_cast<double>(std::upper_bound(boundaries.begin(), boundaries.end(), x) - boundaries.begin());
  });
}

}  // namespace tl
