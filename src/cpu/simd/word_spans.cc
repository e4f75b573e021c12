// Elementwise kernels for float32 and int32.
#include <cmath>

#include "cpu/span_kernels.h"
// clang-format off
#include "cpu/simd/functions.h"
#include "cpu/simd/pairs.h"
// clang-format on

TL_BEGIN_KERNELS

HWY_INLINE Floats Bounded(Floats x, const Clamp& clamp) {
  return AtMost(AtLeast(x, Splat(clamp.low)), Splat(clamp.high));
}

template <bool kCosine>
HWY_INLINE Floats SineOfAny(Floats x) {
  if (HWY_LIKELY(hn::AllTrue(kFloats, hn::Le(hn::Abs(x), Splat(kSineLimit))))) return Sine<kCosine>(x);
  float lanes[kWordLanes];
  hn::StoreU(x, kFloats, lanes);
  for (float& lane : lanes) lane = kCosine ? cosf(lane) : sinf(lane);
  return hn::LoadU(kFloats, lanes);
}

template <auto kKind>
struct FloatUnary {
  static HWY_INLINE Floats Apply(Floats x, const Clamp& clamp, float alpha) {
    using enum Unary::Kind;
    if constexpr (kKind == kClamp) return Bounded(x, clamp);
    if constexpr (kKind == kLeakyRelu) return Combine<Binary::Kind::kPrelu>(x, Splat(alpha));
    if constexpr (kKind == kElu) return Elu(x);
    if constexpr (kKind == kGelu) return Gelu(x);
    if constexpr (kKind == kGeluTanh) return GeluTanh(x);
    if constexpr (kKind == kHardSwish) return hn::Mul(x, Bounded(Polynomial(x, 0.5F, 1.0F / 6), {0, 1}));
    if constexpr (kKind == kSigmoid) return TimesSigmoid(Splat(1), x);
    if constexpr (kKind == kSwish) return TimesSigmoid(x, x);
    if constexpr (kKind == kTanh) return Tanh(x);
    if constexpr (kKind == kSoftplus) return Softplus(x);
    if constexpr (kKind == kMish) return Mish(x);
    if constexpr (kKind == kErf) return Erf(x);
    if constexpr (kKind == kErfc) return Erfc(x);
    if constexpr (kKind == kAbs) return hn::Abs(x);
    if constexpr (kKind == kNeg) return hn::Neg(x);
    if constexpr (kKind == kSign) return hn::IfThenElse(hn::Gt(hn::Abs(x), Splat(0)), hn::CopySign(Splat(1), x), x);
    if constexpr (kKind == kSquare) return hn::Mul(x, x);
    if constexpr (kKind == kSqrt) return hn::Sqrt(x);
    if constexpr (kKind == kRsqrt) return hn::Div(Splat(1), hn::Sqrt(x));
    if constexpr (kKind == kExp) return Exp(x);
    if constexpr (kKind == kExpm1) return Expm1(x);
    if constexpr (kKind == kLog) return Log(x);
    if constexpr (kKind == kLog1p) return Log1p(x);
    if constexpr (kKind == kSin || kKind == kCos) return SineOfAny<kKind == kCos>(x);
    if constexpr (kKind == kFloor) return hn::Floor(x);
    if constexpr (kKind == kCeil) return hn::Ceil(x);
    if constexpr (kKind == kRound) return hn::Round(x);
  }

  static HWY_FLATTEN void Run(const Span& span, const SpanSettings& settings) {
    ForVectors(span.count, [x = span.inputs[0], y = span.y, clamp = settings.clamp, alpha = settings.alpha](auto at)
                               HWY_ATTR { at.Store(Apply(at.Load(kFloats, x), clamp, alpha), y); });
  }
};

SpanKernel ChooseUnary(Unary::Kind kind) {
  using enum Unary::Kind;
  return KernelFor<FloatUnary, kClamp, kLeakyRelu, kElu, kGelu, kGeluTanh, kHardSwish, kSigmoid, kSwish, kTanh,
                   kSoftplus, kMish, kErf, kErfc, kAbs, kNeg, kSign, kSquare, kSqrt, kRsqrt, kExp, kExpm1, kLog, kLog1p,
                   kSin, kCos, kFloor, kCeil, kRound>(kind);
}

template <auto kKind>
struct FloatBinary {
  static HWY_FLATTEN void Run(const Span& span, const SpanSettings& settings) {
    ForPairs(kFloats, span,
             [clamp = settings.clamp](Floats a, Floats b) HWY_ATTR { return Bounded(Combine<kKind>(a, b), clamp); });
  }
};

// It takes no clamp.
template <auto kKind>
struct IntBinary {
  static HWY_FLATTEN void Run(const Span& span, const SpanSettings& /*settings*/) {
    ForPairs(kInts, span, [&](Ints a, Ints b) HWY_ATTR { return Combine<kKind>(a, b); });
  }
};

SpanKernel ChooseBinary(Binary::Kind kind, DType dtype) {
  using enum Binary::Kind;
  if (dtype == DType::kI32) return KernelFor<IntBinary, kAdd, kSub, kMul, kMaximum, kMinimum>(kind);
  if (dtype != DType::kF32) return nullptr;
  return KernelFor<FloatBinary, kAdd, kSub, kMul, kDiv, kMaximum, kMinimum, kMaximumOrNan, kMinimumOrNan,
                   kSquaredDifference, kPrelu>(kind);
}

template <class T>
struct Comparisons {
  template <auto kKind>
  struct Kernel {
    using V = hn::Vec<WordTag<T>>;

    static HWY_INLINE auto Holds(V a, V b) {
      using enum Compare::Kind;
      if constexpr (kKind == kEqual) return hn::Eq(a, b);
      if constexpr (kKind == kNotEqual) return hn::Not(hn::Eq(a, b));
      if constexpr (kKind == kLess) return hn::Lt(a, b);
      if constexpr (kKind == kLessEqual) return hn::Le(a, b);
      if constexpr (kKind == kGreater) return hn::Gt(a, b);
      if constexpr (kKind == kGreaterEqual) return hn::Ge(a, b);
    }

    static HWY_FLATTEN void Run(const Span& span, const SpanSettings& /*settings*/) {
      ForPairs(WordTag<T>(), span, [&](V a, V b) HWY_ATTR {
        return LowBits(hn::IfThenElseZero(hn::RebindMask(kInts, Holds(a, b)), hn::Set(kInts, 1)));
      });
    }
  };

  static SpanKernel Choose(Compare::Kind kind) {
    using enum Compare::Kind;
    return KernelFor<Kernel, kEqual, kNotEqual, kLess, kLessEqual, kGreater, kGreaterEqual>(kind);
  }
};

SpanKernel ChooseCompare(Compare::Kind kind, DType dtype) {
  if (dtype == DType::kI32) return Comparisons<int32_t>::Choose(kind);
  return dtype == DType::kF32 ? Comparisons<float>::Choose(kind) : nullptr;
}

HWY_FLATTEN void Power(const Span& span, const SpanSettings& settings) {
  ForVectors(span.count,
             [x = span.inputs[0], y = span.y, exponent = static_cast<int>(settings.alpha)](auto at) HWY_ATTR {
               const Floats base = at.Load(kFloats, x);
               Floats product = base;
               for (int i = 1; i < exponent; ++i) product = hn::Mul(product, base);
               at.Store(product, y);
             });
}

HWY_FLATTEN void SelectWords(const Span& span, const SpanSettings& /*settings*/) {
  ForVectors(span.count,
             [condition = span.inputs[0], yes = span.inputs[1], no = span.inputs[2], y = span.y](auto at) HWY_ATTR {
               const auto fails = hn::Eq(hn::PromoteTo(kInts, at.Load(kWordBytes, condition)), hn::Zero(kInts));
               at.Store(hn::IfThenElse(fails, at.Load(kInts, no), at.Load(kInts, yes)), y);
             });
}

// Squares that may leave the range of float32 are rare, and go through float64.
HWY_FLATTEN void Magnitude(const Span& span, const SpanSettings& /*settings*/) {
  const auto* x = static_cast<const float*>(span.inputs[0]);
  auto* y = static_cast<float*>(span.y);
  const auto widely = [&](int64_t first, int64_t last) {
    for (int64_t i = first; i < last; ++i) {
      y[i] = static_cast<float>(sqrt(double{x[2 * i]} * x[2 * i] + double{x[2 * i + 1]} * x[2 * i + 1]));
    }
  };
  int64_t i = 0;
  for (; i + kWordLanes <= span.count; i += kWordLanes) {
    Floats parts[2];
    LoadColumns(x + 2 * i, parts);
    const Floats size = hn::Add(hn::Abs(parts[0]), hn::Abs(parts[1]));
    const auto modest = hn::And(hn::Gt(size, Splat(1e-15F)), hn::Lt(size, Splat(1e15F)));
    if (hn::AllTrue(kFloats, hn::Or(modest, hn::Eq(size, Splat(0))))) {
      hn::StoreU(hn::Sqrt(hn::MulAdd(parts[0], parts[0], hn::Mul(parts[1], parts[1]))), kFloats, y + i);
    } else {
      widely(i, i + kWordLanes);
    }
  }
  widely(i, span.count);
}

TL_END_KERNELS

TL_EXPORT_KERNELS(WordKernels, {.unary = ChooseUnary,
                                .binary = ChooseBinary,
                                .compare = ChooseCompare,
                                .power = Power,
                                .select = SelectWords,
                                .magnitude = Magnitude})
