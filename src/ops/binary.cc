#include <cmath>

#include "ops/elementwise.h"
#include "ops/operand_blocks.h"

namespace tl {
namespace {

using enum Binary::Kind;

int TypesOf(Binary::Kind kind) {
  switch (kind) {
    case kAdd:
    case kSub:
    case kMul:
    case kDiv:
    case kPow:
      return kReals | kComplexes;
    case kAtan2:
      return kFloats;
    case kLogicalAnd:
    case kLogicalOr:
      return kBools;
    case kBitwiseAnd:
    case kBitwiseOr:
    case kBitwiseXor:
    case kLeftShift:
    case kRightShift:
      return kIntegers | kQuantized;
    default:
      return kReals;
  }
}

template <class Wide>
Wide Quotient(Wide a, Wide b) {
  return a / b;
}
int64_t Quotient(int64_t a, int64_t b) {
  Require(b != 0, "an integer is divided by 0");
  return b == -1 ? Minus(int64_t{0}, a) : a / b;
}

template <class Wide>
Wide Remainder(Wide a, Wide b) {
  return std::fmod(a, b);
}
int64_t Remainder(int64_t a, int64_t b) { return Minus(a, Times(Quotient(a, b), b)); }

template <class Wide>
Wide FloorMod(Wide a, Wide b) {
  const Wide remainder = Remainder(a, b);
  return remainder != 0 && (remainder < 0) != (b < 0) ? remainder + b : remainder;
}

template <class Wide>
Wide FloorDiv(Wide a, Wide b) {
  return static_cast<Wide>(std::floor(static_cast<double>(a) / b));
}
int64_t FloorDiv(int64_t a, int64_t b) { return Quotient(a, b) - (FloorMod(a, b) != Remainder(a, b) ? 1 : 0); }

template <class Wide>
Wide Power(Wide base, Wide exponent) {
  return std::pow(base, exponent);
}
int64_t Power(int64_t base, int64_t exponent) {
  Require(exponent >= 0, "an integer is raised to the negative power {}", exponent);
  int64_t result = 1;
  for (; exponent > 0; exponent /= 2, base = Times(base, base)) {
    if (exponent % 2 != 0) result = Times(result, base);
  }
  return result;
}

template <class Wide>
void Apply(Binary::Kind kind, Wide* left, const Wide* right, int64_t count) {
  const auto each = [&](auto function) { std::transform(left, left + count, right, left, function); };
  // clang-format off
  switch (kind) {
    case kAdd: return each([](Wide a, Wide b) { return Plus(a, b); });
    case kSub: return each([](Wide a, Wide b) { return Minus(a, b); });
    case kMul: return each([](Wide a, Wide b) { return Times(a, b); });
    case kDiv: return each([](Wide a, Wide b) { return Quotient(a, b); });
    case kPow: return each([](Wide a, Wide b) { return Power(a, b); });
    default: break;
  }
  if constexpr (std::is_arithmetic_v<Wide>) {
    switch (kind) {
      case kLogicalOr:
      case kMaximum: return each([](Wide a, Wide b) { return a > b ? a : b; });
      case kLogicalAnd:
      case kMinimum: return each([](Wide a, Wide b) { return a < b ? a : b; });
      case kMaximumOrNan: return each([](Wide a, Wide b) { return a > b || std::isnan(a) ? a : b; });
      case kMinimumOrNan: return each([](Wide a, Wide b) { return a < b || std::isnan(a) ? a : b; });
      case kSquaredDifference: return each([](Wide a, Wide b) { return Times(Minus(a, b), Minus(a, b)); });
      case kPrelu: return each([](Wide a, Wide b) { return a < 0 ? Times(a, b) : a; });
      case kFloorDiv: return each([](Wide a, Wide b) { return FloorDiv(a, b); });
      case kFloorMod: return each([](Wide a, Wide b) { return FloorMod(a, b); });
      case kRemainder: return each([](Wide a, Wide b) { return Remainder(a, b); });
      default: break;
    }
  }
  // clang-format on
  if constexpr (std::is_floating_point_v<Wide>) {
    if (kind == kAtan2) each([](Wide a, Wide b) { return std::atan2(a, b); });
  } else if constexpr (std::is_integral_v<Wide>) {
    if (kind == kBitwiseAnd) each([](Wide a, Wide b) { return a & b; });
    if (kind == kBitwiseOr) each([](Wide a, Wide b) { return a | b; });
    if (kind == kBitwiseXor) each([](Wide a, Wide b) { return a ^ b; });
    if (kind == kLeftShift) each([](Wide a, Wide b) { return a << std::clamp<Wide>(b, 0, 63); });
    if (kind == kRightShift) each([](Wide a, Wide b) { return a >> std::clamp<Wide>(b, 0, 63); });
  }
}

template <class Wide>
void RunIn(Binary::Kind kind, const RunContext& context, const PairFormats& formats) {
  MapPairs<Wide>(context, formats, [&](Wide* a, const Wide* b, int64_t count) { Apply(kind, a, b, count); });
}

void RunQuantized(const Binary& op, const RunContext& context) {
  const DType dtype = context.input(0).dtype;
  const auto q = QuantizedBinary::Of(op, context.input(0), context.input(1), context.output());
  if (q.shift != 0) {
    const NumberFormat stored(dtype);
    MapPairs<int64_t>(context, {stored, stored, stored}, [&](int64_t* a, const int64_t* b, int64_t count) {
      for (int64_t i = 0; i < count; ++i) {
        const int64_t sum = (a[i] - q.a_zero_point) * q.a_multiplier + (b[i] - q.b_zero_point) * q.b_multiplier;
        const int64_t steps = (sum + (1 << (q.shift - 1))) >> q.shift;
        a[i] = std::min<int64_t>(std::max<int64_t>(steps + q.range.zero_point, q.range.low), q.range.high);
      }
    });
    return;
  }
  const PairFormats formats{
      {dtype, q.a_scale, {q.a_zero_point}}, {dtype, q.b_scale, {q.b_zero_point}}, {context.output().dtype, 1, q.range}};
  MapPairs<float>(context, formats, [&](float* a, const float* b, int64_t count) {
    Apply(op.kind, a, b, count);
    for (int64_t i = 0; i < count; ++i) a[i] *= q.y_scale;
  });
}

}  // namespace

QuantizedBinary QuantizedBinary::Of(const Binary& op, const TensorType& a, const TensorType& b, const TensorType& y) {
  QuantizedBinary q{a.zero_point(), b.zero_point(), QuantizedRange::Of(y, op.clamp)};
  const float a_ratio = a.scale() / y.scale();
  const float b_ratio = b.scale() / y.scale();
  const float ratio = std::max(a_ratio, b_ratio);
  if (Is8Bit(a.dtype) && (op.kind == kAdd || op.kind == kSub) && ratio >= 0x1p-10F && ratio < 256) {
    q.shift = 20 - std::ilogb(ratio);
    q.a_multiplier = static_cast<int32_t>(std::lrint(std::ldexp(a_ratio, q.shift)));
    q.b_multiplier = static_cast<int32_t>(std::lrint(std::ldexp(op.kind == kSub ? -b_ratio : b_ratio, q.shift)));
  } else if (op.kind == kMul) {
    q.y_scale = a.scale() * b.scale() / y.scale();
  } else {
    q.a_scale = a.scale();
    q.b_scale = b.scale();
    q.y_scale = 1 / y.scale();
  }
  return q;
}

bool Binary::IgnoresScale() const {
  return kind == kFloorDiv || kind == kFloorMod || kind == kRemainder || kind >= kBitwiseAnd;
}

void Binary::Infer(InferContext& context) const {
  context.ExpectInputs(2);
  const TensorType& a = context.input(0);
  const TensorType& b = context.input(1);
  const TensorType& y = context.output();
  ExpectTypes(a, TypesOf(kind));
  context.ExpectType(1, a.dtype);
  Require(!IsComplex(a.dtype) || clamp == Clamp{}, "complex numbers cannot be clamped");
  if (!IgnoresScale()) {
    ExpectSameFamily(a, b);
    ExpectSameFamily(a, y);
  }
  const bool narrows = kind == kMul && a.dtype == DType::kI16 && Is8Bit(y.dtype) && IsQuantized(y);
  context.SetOutput(0, narrows ? y.dtype : a.dtype, Broadcast(a.shape, b.shape));
}

void Binary::Run(RunContext& context) const {
  const Tensor& a = context.input(0);
  const NumberFormat stored(a.dtype);
  if (IsComplex(a.dtype)) return RunIn<Complex>(kind, context, {stored, stored, stored});
  if (IsInteger(a.dtype) && IgnoresScale()) {
    return RunIn<int64_t>(kind, context, {stored, stored, NumberFormat(TensorType{a.dtype}, clamp)});
  }
  if (IsQuantized(a)) return RunQuantized(*this, context);
  const PairFormats formats{stored, stored, NumberFormat(context.output(), clamp)};
  WithWideType(a, [&]<class Wide>(Wide) { RunIn<Wide>(kind, context, formats); });
}

}  // namespace tl
