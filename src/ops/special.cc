#include "ops/special.h"

#include <cmath>
#include <numbers>
#include <optional>

#include "ops/operand_blocks.h"

#define EIGEN_DONT_VECTORIZE
#define EIGEN_NO_IO
#include <unsupported/Eigen/SpecialFunctions>

namespace tl {
namespace {

using enum Special::Kind;

int InputsOf(Special::Kind kind) { return kind < kLowerGamma ? 1 : kind < kIncompleteBeta ? 2 : 3; }

// Near 0 the quantile's argument has lost the digits of x, and a step of Newton's method brings them back.
double InverseErf(double x) {
  const double y = Eigen::numext::ndtri((x + 1) / 2) / std::numbers::sqrt2;
  return std::abs(x) < 0.5 ? y - (std::erf(y) - x) * std::exp(y * y) / (2 * std::numbers::inv_sqrtpi) : y;
}

// The sum of the zeta function takes a term for each unit that its second argument lies below 0.
double Summable(double q) { return q < -1000 ? std::numeric_limits<double>::quiet_NaN() : q; }

// At a pole only the parity of the order counts, which Eigen finds through a long.
double Order(double s, double q) {
  constexpr double kLarge = 1 << 30;
  if (!(s > kLarge && q <= 0 && q == std::floor(q))) return s;
  return std::isinf(s) ? kLarge : kLarge + std::fmod(s, 2);
}

double Apply(Special::Kind kind, DType dtype, double a, double b, double c) {
  namespace eigen = Eigen::numext;
  // clang-format off
  switch (kind) {
    case kTan: return std::tan(a);
    case kAsin: return std::asin(a);
    case kAcos: return std::acos(a);
    case kAtan: return std::atan(a);
    case kSinh: return std::sinh(a);
    case kCosh: return std::cosh(a);
    case kAsinh: return std::asinh(a);
    case kAcosh: return std::acosh(a);
    case kAtanh: return std::atanh(a);
    case kLogGamma: return eigen::lgamma(a);
    case kDigamma: return eigen::digamma(a);
    case kInverseErf: return InverseErf(a);
    case kNormalQuantile: return eigen::ndtri(a);
    case kBesselI0: return eigen::bessel_i0(a);
    case kBesselI0Scaled: return eigen::bessel_i0e(a);
    case kBesselI1: return eigen::bessel_i1(a);
    case kBesselI1Scaled: return eigen::bessel_i1e(a);
    case kLowerGamma: return eigen::igamma(a, b);
    case kUpperGamma: return eigen::igammac(a, b);
    case kPolygamma: return eigen::polygamma(Order(a, b), Summable(b));
    case kZeta: return eigen::zeta(Order(a, b), Summable(b));
    case kIncompleteBeta: return eigen::betainc(a, b, c);
    default: return dtype == DType::kF64 ? std::nextafter(a, b) : std::nextafter(static_cast<float>(a), static_cast<float>(b));
  }
  // clang-format on
}

}  // namespace

void Special::Infer(InferContext& context) const {
  context.ExpectInputs(InputsOf(kind));
  const TensorType& x = context.input(0);
  ExpectTypes(x, kFloats);
  if (kind == kNextAfter && SizeOf(x.dtype) < 4) Unsupported("it does not take {}", x.dtype);
  Shape shape = x.shape;
  for (int i = 1; i < context.input_count(); ++i) {
    context.ExpectType(i, x.dtype);
    shape = Broadcast(shape, context.input(i).shape);
  }
  context.SetOutput(0, x.dtype, shape);
}

void Special::Run(RunContext& context) const {
  const Tensor& y = context.output();
  const NumberFormat format(y.dtype);
  std::optional<OperandBlocks> operands[3];
  for (int i = 0; i < context.input_count(); ++i) operands[i].emplace(context.input(i), y.shape);
  double numbers[3][kNumberBlock] = {};
  ForBlocks(y.count(), [&](int64_t first, int64_t count) {
    for (int i = 0; i < context.input_count(); ++i) format.Load(operands[i]->Read(first, count), count, numbers[i]);
    auto& [a, b, c] = numbers;
    for (int64_t i = 0; i < count; ++i) a[i] = Apply(kind, y.dtype, a[i], b[i], c[i]);
    format.Store(a, count, ElementAddress(y, first));
  });
}

}  // namespace tl
