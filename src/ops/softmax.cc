#include "ops/softmax.h"

#include <bit>
#include <cmath>

#include "ops/fixed_point.h"
#include "ops/int16_table.h"
#include "ops/rows.h"

namespace tl {
namespace {

void RunOnReals(const Softmax& op, const Tensor& x, const Tensor& y) {
  RowPasses passes(x, y);
  for (int64_t row = 0; row < passes.rows(); ++row) {
    double peak = -std::numeric_limits<double>::infinity();
    passes.Read(row, [&](double real) { peak = std::max(peak, real * op.beta); });
    double sum = 0;
    passes.Read(row, [&](double real) { sum += std::exp(real * op.beta - peak); });
    const double log_sum = std::log(sum);
    passes.Write(row, [&](double real) {
      const double logarithm = real * op.beta - peak - log_sum;
      return op.log ? logarithm : std::exp(logarithm);
    });
  }
}

void Run8Bit(const Softmax& op, const Tensor& x, const Tensor& y) {
  const std::array<int32_t, 256> weights = op.Weights(x);
  const NumberFormat steps(y.dtype, 1, QuantizedRange::Of(y));
  const int flip = x.dtype == DType::kI8 ? 0x80 : 0;
  const int64_t length = x.shape.back();
  for (int64_t row = 0; row < x.count(); row += length) {
    const auto level = [&](int64_t i) { return x.as<uint8_t>()[row + i] ^ flip; };
    int peak = 0;
    for (int64_t i = 0; i < length; ++i) peak = std::max(peak, level(i));
    int64_t sum = 0;
    for (int64_t i = 0; i < length; ++i) sum += weights[peak - level(i)];
    const float factor = 1 / (static_cast<float>(sum) * y.scale());
    ForBlocks(length, [&](int64_t first, int64_t count) {
      float results[kNumberBlock];
      for (int64_t i = 0; i < count; ++i) results[i] = static_cast<float>(weights[peak - level(first + i)]) * factor;
      steps.Store(results, count, ElementAddress(y, row + first));
    });
  }
}

// In units of 2^-15, with tables for exp on [-10, 0] and for 1 / (1 + x) on [0, 1].
void RunInt16(const Softmax& op, const Tensor& x, const Tensor& y) {
  using Function = FunctionRef<double(double)>;
  constexpr double kLevel = 1.0 / 65535;
  static const Int16Table kExp(10.0 / 65535, 32767, 2 * kLevel, Function([](double v) { return std::exp(v); }));
  static const Int16Table kReciprocal(kLevel, -32768, 2 * kLevel, Function([](double v) { return 1 / (1 + v); }));
  const auto to_table = FixedMultiplier::Of(std::min(x.scale() * op.beta / (10.0 / 65535), 16384.0));
  const int64_t length = x.shape.back();
  for (int64_t row = 0; row < x.count(); row += length) {
    const int16_t* in = x.as<int16_t>() + row;
    int16_t* out = y.as<int16_t>() + row;
    const int32_t peak = *std::max_element(in, in + length);
    int64_t sum = 0;
    for (int64_t i = 0; i < length; ++i) sum += out[i] = kExp(to_table.Apply(in[i] - peak) + 32767);

    // The sum is 2^(bits - 1) * (1 + fraction).
    const int bits = std::bit_width(static_cast<uint64_t>(sum));
    const int64_t fraction = (((sum << 18 >> bits) + 1) >> 1) - 65536;
    const int64_t reciprocal = kReciprocal(fraction - 32768);
    for (int64_t i = 0; i < length; ++i) {
      out[i] = static_cast<int16_t>(std::clamp<int64_t>((((out[i] * reciprocal) >> (bits - 2)) + 1) >> 1, 0, 32767));
    }
  }
}

}  // namespace

std::array<int32_t, 256> Softmax::Weights(const TensorType& input) const {
  const double ratio = std::exp(-static_cast<double>(input.scale()) * beta);
  std::array<int32_t, 256> weights{};
  double weight = 1 << 23;
  for (int32_t& entry : weights) {
    entry = static_cast<int32_t>(std::lrint(weight));
    weight = weight < 0.5 ? 0 : weight * ratio;
  }
  return weights;
}

void Softmax::Infer(InferContext& context) const {
  context.ExpectInputs(1);
  const TensorType& x = context.input(0);
  const TensorType& y = context.output();
  ExpectTypes(x, kFloats | kQuantized);
  Require(x.rank() >= 1, "the input is a scalar, expected rank 1 or more");
  Require(std::isfinite(beta) && (beta >= 0 || !IsQuantized(x)), "beta is {}", beta);
  ExpectSameFamily(x, y);
  context.SetOutput(0, IsQuantized(x) ? y.dtype : x.dtype, x.shape);
}

void Softmax::Run(RunContext& context) const {
  const Tensor& x = context.input(0);
  const Tensor& y = context.output();
  if (!log && Is8Bit(x.dtype)) return Run8Bit(*this, x, y);
  const bool in_q15 = y.dtype == DType::kI16 && y.zero_point() == 0 && std::abs(y.scale() * 32768 - 1) <= 1e-3F;
  if (!log && x.dtype == DType::kI16 && in_q15) return RunInt16(*this, x, y);
  RunOnReals(*this, x, y);
}

}  // namespace tl
