#include <cmath>
#include <numbers>

#include "ops/elementwise.h"
#include "ops/int16_table.h"
#include "ops/operand_blocks.h"

namespace tl {
namespace {

using enum Unary::Kind;

int TypesOf(Unary::Kind kind) {
  switch (kind) {
    case kLogicalNot:
      return kBools;
    case kClamp:
    case kAbs:
      return kReals;
    case kNeg:
    case kSign:
    case kSquare:
      return kReals | kComplexes;
    case kSigmoid:
    case kTanh:
    case kSqrt:
    case kRsqrt:
    case kExp:
    case kExpm1:
    case kLog:
    case kLog1p:
    case kSin:
    case kCos:
      return kFloats | kQuantized | kComplexes;
    default:
      return kFloats | kQuantized;
  }
}

template <class Real>
Real Sigmoid(Real x) {
  return Real{1} / (Real{1} + std::exp(-x));
}

template <class Real>
Real Softplus(Real x) {
  return std::max(x, Real{0}) + std::log1p(std::exp(-std::abs(x)));
}

Complex OfComplex(Unary::Kind kind, Complex z) {
  // clang-format off
  switch (kind) {
    case kNeg: return -z;
    case kSign: return z == 0.0 ? z : z / std::abs(z);
    case kSquare: return z * z;
    case kSigmoid: return Sigmoid(z);
    case kTanh: return std::tanh(z);
    case kSqrt: return std::sqrt(z);
    case kRsqrt: return 1.0 / std::sqrt(z);
    case kExp: return std::exp(z);
    case kExpm1: return std::exp(z) - 1.0;
    case kLog: return std::log(z);
    case kLog1p: return std::log(1.0 + z);
    case kSin: return std::sin(z);
    default: return std::cos(z);
  }
  // clang-format on
}

// Applies the function, but for a clamp, which is the work of the output's NumberFormat.
template <class Wide>
void Apply(const Unary& op, Wide* numbers, int64_t count) {
  const auto each = [&](auto function) { std::transform(numbers, numbers + count, numbers, function); };
  // clang-format off
  switch (op.kind) {
    case kAbs: return each([](Wide x) { return x <= 0 ? Minus(Wide{0}, x) : x; });
    case kNeg: return each([](Wide x) { return Times(Wide{-1}, x); });
    case kSign: return each([](Wide x) { return x > 0 ? Wide{1} : x < 0 ? Wide{-1} : x; });
    case kSquare: return each([](Wide x) { return Times(x, x); });
    case kLogicalNot: return each([](Wide x) { return 1 - x; });
    default: break;
  }
  if constexpr (std::is_floating_point_v<Wide>) {
    static constexpr Wide kRootHalf = std::numbers::sqrt2_v<Wide> / 2;
    static constexpr Wide kGeluSlope = 4 * kRootHalf * std::numbers::inv_sqrtpi_v<Wide>;
    static constexpr auto kGeluCubic = static_cast<Wide>(0.044715);
    switch (op.kind) {
      case kLeakyRelu: return each([&](Wide x) { return x < 0 ? x * op.alpha : x; });
      case kElu: return each([](Wide x) { return x < 0 ? std::expm1(x) : x; });
      case kGelu: return each([](Wide x) { return x / 2 * std::erfc(-x * kRootHalf); });
      case kGeluTanh: return each([](Wide x) { return x * Sigmoid(kGeluSlope * x * (1 + kGeluCubic * x * x)); });
      case kHardSwish: return each([](Wide x) { return x * (std::clamp<Wide>(x + 3, 0, 6) / 6); });
      case kSigmoid: return each([](Wide x) { return Sigmoid(x); });
      case kSwish: return each([](Wide x) { return x * Sigmoid(x); });
      case kTanh: return each([](Wide x) { return std::tanh(x); });
      case kSoftplus: return each([](Wide x) { return Softplus(x); });
      case kMish: return each([](Wide x) { return x * std::tanh(Softplus(x)); });
      case kErf: return each([](Wide x) { return std::erf(x); });
      case kErfc: return each([](Wide x) { return std::erfc(x); });
      case kSqrt: return each([](Wide x) { return std::sqrt(x); });
      case kRsqrt: return each([](Wide x) { return 1 / std::sqrt(x); });
      case kExp: return each([](Wide x) { return std::exp(x); });
      case kLog: return each([](Wide x) { return std::log(x); });
      case kExpm1: return each([](Wide x) { return std::expm1(x); });
      case kLog1p: return each([](Wide x) { return std::log1p(x); });
      case kSin: return each([](Wide x) { return std::sin(x); });
      case kCos: return each([](Wide x) { return std::cos(x); });
      case kFloor: return each([](Wide x) { return std::floor(x); });
      case kCeil: return each([](Wide x) { return std::ceil(x); });
      case kRound: return each([](Wide x) { return std::rint(x); });
      default: break;
    }
  }
  // clang-format on
}

void InterpolateInt16(const Unary& op, const Tensor& x, const Tensor& y) {
  const auto function = [&](float real) {
    if (op.kind == kLog && real <= 0) return -32768 * y.scale();
    if (op.kind == kRsqrt && real <= 0) return 32767 * y.scale();
    Apply(op, &real, 1);
    return real;
  };
  const Int16Table table(x.scale(), x.zero_point(), y.scale(), FunctionRef<float(float)>(function));
  std::transform(x.as<int16_t>(), x.as<int16_t>() + x.count(), y.as<int16_t>(), table);
}

// The sigmoid in units of 2^-16, at arguments 1/24 apart.
const std::array<int32_t, 257>& SigmoidKnots() {
  static const auto kKnots = [] {
    const auto at = [](double knot) { return 65536 * Sigmoid(knot / 24); };
    std::array<int32_t, 257> knots{};
    for (int i = 0; i < 255; ++i) {
      const double sag = at(i) - (at(i - 0.5) + at(i + 0.5)) / 2;
      knots[i] = static_cast<int32_t>(std::lrint(at(i) + sag / 2));
    }
    knots[255] = knots[256] = 65535;
    return knots;
  }();
  return kKnots;
}

// One table serves both functions, as tanh(x) = 2 * sigmoid(2 * x) - 1. The results are in units of 2^-15.
void SigmoidInt16(bool tanh, const Tensor& x, const Tensor& y) {
  // The argument is counted in 512ths of a knot for the sigmoid and 256ths for tanh, by a multiplier of 15 bits.
  double scale = std::min(x.scale() * 12288.0, 1e9);
  int shift = 0;
  for (; scale <= 16383.5 && shift <= 30; ++shift) scale *= 2;
  const auto multiplier = static_cast<int64_t>(scale);
  const int bits = tanh ? 8 : 9;
  const auto& knots = SigmoidKnots();
  std::transform(x.as<int16_t>(), x.as<int16_t>() + x.count(), y.as<int16_t>(), [&](int16_t stored) {
    const int64_t argument = (stored * multiplier + (int64_t{1} << shift) / 2) >> shift;
    const int64_t piece = std::min<int64_t>(std::abs(argument) >> bits, 255);
    const int64_t within = std::abs(argument) - (piece << bits);
    const int64_t sigmoid = (knots[piece] << bits) + within * (knots[piece + 1] - knots[piece]);
    const int64_t positive = tanh ? ((sigmoid + 128) >> 8) - 32768 : std::min<int64_t>((sigmoid + 512) >> 10, 32767);
    const int64_t middle = tanh ? 0 : 16384;
    return static_cast<int16_t>(middle + (positive - middle) * ((argument >> 63) | 1));
  });
}

// Whether the op is one that int16 models approximate; if so, runs it.
bool ApproximateInt16(const Unary& op, const Tensor& x, const Tensor& y) {
  if (x.dtype != DType::kI16 || !IsQuantized(x) || y.zero_point() != 0) return false;
  if (op.kind == kExp || op.kind == kLog || op.kind == kRsqrt || op.kind == kGelu || op.kind == kGeluTanh) {
    InterpolateInt16(op, x, y);
    return true;
  }
  if ((op.kind != kSigmoid && op.kind != kTanh) || x.zero_point() != 0) return false;
  if (std::abs(y.scale() * 32768 - 1) > 1e-3F) return false;
  SigmoidInt16(op.kind == kTanh, x, y);
  return true;
}

}  // namespace

void Unary::Infer(InferContext& context) const {
  context.ExpectInputs(1);
  const TensorType& x = context.input(0);
  ExpectTypes(x, TypesOf(kind));
  context.SetOutput(0, x.dtype, x.shape);
  ExpectSameFamily(x, context.output());
}

void Unary::Run(RunContext& context) const {
  const Tensor& x = context.input(0);
  const Tensor& y = context.output();
  if (ApproximateInt16(*this, x, y)) return;
  if (IsComplex(x.dtype)) {
    return MapNumbers<Complex>(x, NumberFormat(x.dtype), y, NumberFormat(y.dtype), [&](Complex* z, int64_t count) {
      for (int64_t i = 0; i < count; ++i) z[i] = OfComplex(kind, z[i]);
    });
  }
  WithWideType(x, [&]<class Wide>(Wide) {
    MapNumbers<Wide>(x, NumberFormat(x), y, NumberFormat(y, kind == kClamp ? clamp : Clamp{}),
                     [&](Wide* numbers, int64_t count) { Apply(*this, numbers, count); });
  });
}

}  // namespace tl
