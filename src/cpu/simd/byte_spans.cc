// Elementwise kernels for quantised numbers and bools, and conversions between element types.
#include "cpu/span_kernels.h"
// clang-format off
#include "cpu/simd/pairs.h"
// clang-format on

TL_BEGIN_KERNELS

using Bytes = hn::Vec<decltype(kBytes)>;
constexpr hn::ScalableTag<int16_t> kShorts;
using Shorts = hn::Vec<decltype(kShorts)>;

// y = function(x), on vectors of tag D.
template <class D, class Function>
HWY_INLINE void ForEach(D d, const Span& span, const Function& function) {
  ForVectors<hn::MaxLanes(D())>(
      span.count, [&, x = span.inputs[0], y = span.y](auto at) HWY_ATTR { at.Store(function(at.Load(d, x)), y); });
}

template <class T>
struct Scaled {
  template <auto kKind>
  struct Kernel {
    static HWY_FLATTEN void Run(const Span& span, const SpanSettings& settings) {
      const QuantizedBinary& q = settings.quantized;
      constexpr bool kUnscaled = kKind == Binary::Kind::kMul;
      const Scaler left(settings.flip, q.a_zero_point, kUnscaled ? 1 : q.a_scale);
      const Scaler right(settings.flip, q.b_zero_point, kUnscaled ? 1 : q.b_scale);
      const Rounder<T> round(q.range);
      const Floats scale = Splat(q.y_scale);
      ForPairs(WordTag<T>(), span,
               [&](auto a, auto b) HWY_ATTR { return round(hn::Mul(Combine<kKind>(left(a), right(b)), scale)); });
    }
  };

  static HWY_FLATTEN void Quantize(const Span& span, const SpanSettings& settings) {
    const Rounder<T> round(settings.quantized.range);
    ForEach(kFloats, span,
            [&, scale = Splat(settings.quantized.y_scale)](Floats x) HWY_ATTR { return round(hn::Mul(x, scale)); });
  }

  static HWY_FLATTEN void Dequantize(const Span& span, const SpanSettings& settings) {
    ForEach(WordTag<T>(), span, Scaler(settings.flip, settings.quantized.a_zero_point, settings.quantized.a_scale));
  }
};

SpanKernel ChooseBinary(Binary::Kind kind, DType dtype) {
  using enum Binary::Kind;
  if (dtype == DType::kI16) return KernelFor<Scaled<int16_t>::Kernel, kAdd, kSub, kMul>(kind);
  return KernelFor<Scaled<uint8_t>::Kernel, kMul, kDiv, kMaximum, kMinimum, kSquaredDifference, kPrelu>(kind);
}
SpanKernel ChooseQuantize(DType to) { return Is8Bit(to) ? Scaled<uint8_t>::Quantize : Scaled<int16_t>::Quantize; }
SpanKernel ChooseDequantize(DType from) {
  return Is8Bit(from) ? Scaled<uint8_t>::Dequantize : Scaled<int16_t>::Dequantize;
}

template <auto kKind>
struct Order {
  static HWY_FLATTEN void Run(const Span& span, const SpanSettings& settings) {
    using enum Binary::Kind;
    constexpr auto kExtreme = kKind == kMaximum || kKind == kLogicalOr ? kMaximum : kMinimum;
    ForPairs(kBytes, span, [flip = hn::Set(kBytes, settings.flip)](Bytes a, Bytes b) HWY_ATTR {
      if constexpr (kKind != kExtreme) return hn::Min(Combine<kExtreme>(a, b), hn::Set(kBytes, 1));
      return hn::Xor(Combine<kExtreme>(hn::Xor(a, flip), hn::Xor(b, flip)), flip);
    });
  }
};

SpanKernel ChooseOrder(Binary::Kind kind) {
  using enum Binary::Kind;
  return KernelFor<Order, kMaximum, kMinimum, kLogicalAnd, kLogicalOr>(kind);
}

HWY_INLINE Shorts Alternating(int32_t even, int32_t odd) {
  return hn::OddEven(hn::Set(kShorts, static_cast<int16_t>(odd)), hn::Set(kShorts, static_cast<int16_t>(even)));
}

// The multipliers have 22 bits, so each is applied as two of 16. Widening and narrowing both keep to blocks of 16
// bytes, and undo each other's order.
HWY_FLATTEN void Sum(const Span& span, const SpanSettings& settings) {
  const QuantizedBinary& q = settings.quantized;
  const int32_t offset = settings.flip;
  const Bytes flip = hn::Set(kBytes, settings.flip);
  const Shorts fine = Alternating(q.a_multiplier & 0xFF, q.b_multiplier & 0xFF);
  const Shorts coarse = Alternating(q.a_multiplier >> 8, q.b_multiplier >> 8);
  const Ints bias = hn::Set(kInts, (1 << (q.shift - 1)) - (q.a_zero_point + offset) * q.a_multiplier -
                                       (q.b_zero_point + offset) * q.b_multiplier);
  const Shorts zero_point = hn::Set(kShorts, static_cast<int16_t>(q.range.zero_point + offset));
  const Bytes low = hn::Set(kBytes, static_cast<uint8_t>(q.range.low + offset));
  const Bytes high = hn::Set(kBytes, static_cast<uint8_t>(q.range.high + offset));
  const Ints shift = hn::Set(kInts, q.shift);
  const auto quarter = [&, bits = q.shift](Bytes widened) HWY_ATTR {
    const Shorts pairs = hn::BitCast(kShorts, widened);
    const Ints sum = hn::Add(hn::Add(bias, hn::WidenMulPairwiseAdd(kInts, pairs, fine)),
                             hn::ShiftLeft<8>(hn::WidenMulPairwiseAdd(kInts, pairs, coarse)));
    return HWY_TARGET == HWY_SSE2 ? hn::ShiftRightSame(sum, bits) : hn::Shr(sum, shift);
  };
  const auto half = [&](Bytes pairs) HWY_ATTR {
    const Ints first = quarter(hn::InterleaveLower(kBytes, pairs, hn::Zero(kBytes)));
    const Ints second = quarter(hn::InterleaveUpper(kBytes, pairs, hn::Zero(kBytes)));
    return hn::SaturatedAdd(hn::ReorderDemote2To(kShorts, first, second), zero_point);
  };
  ForPairs(kBytes, span, [&](Bytes a, Bytes b) HWY_ATTR {
    a = hn::Xor(a, flip);
    b = hn::Xor(b, flip);
    const Bytes y =
        hn::ReorderDemote2To(kBytes, half(hn::InterleaveLower(kBytes, a, b)), half(hn::InterleaveUpper(kBytes, a, b)));
    return hn::Xor(hn::Min(hn::Max(y, low), high), flip);
  });
}

#if HWY_TARGET == HWY_SSE2
// SSE2 cannot shuffle bytes.
void LookUp(const Span& span, const SpanSettings& settings) {
  const auto* x = static_cast<const uint8_t*>(span.inputs[0]);
  auto* y = static_cast<uint8_t*>(span.y);
  for (int64_t i = 0, count = span.count; i < count; ++i) y[i] = settings.table[x[i]];
}
#elif HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
// Four registers hold the table as 128 pairs of neighbours.
HWY_FLATTEN void LookUp(const Span& span, const SpanSettings& settings) {
  const auto part = [&](int i) HWY_ATTR { return hn::BitCast(kShorts, hn::LoadU(kBytes, &settings.table[i * 64])); };
  const auto pairs = [t0 = part(0), t1 = part(1), t2 = part(2), t3 = part(3)](Shorts index, Shorts upper) HWY_ATTR {
    const decltype(hn::IndicesFromVec(kShorts, index)) lanes{index.raw};  // The instruction ignores the higher bits.
    return hn::IfNegativeThenElse(upper, hn::TwoTablesLookupLanes(t2, t3, lanes),
                                  hn::TwoTablesLookupLanes(t0, t1, lanes));
  };
  ForEach(kBytes, span, [&](Bytes x) HWY_ATTR {
    const Shorts both = hn::BitCast(kShorts, x);
    const Shorts even = pairs(hn::ShiftRight<1>(both), hn::ShiftLeft<8>(both));
    const Shorts odd = pairs(hn::ShiftRight<9>(both), both);
    const Bytes firsts = hn::OddEven(hn::BitCast(kBytes, hn::ShiftLeft<8>(odd)), hn::BitCast(kBytes, even));
    const Bytes seconds = hn::OddEven(hn::BitCast(kBytes, odd), hn::BitCast(kBytes, hn::ShiftRight<8>(even)));
    return hn::IfThenElse(hn::TestBit(x, hn::Set(kBytes, 1)), seconds, firsts);
  });
}
#else
// Looks in 2^kBits rows of 16 entries, and chooses among them by those bits of x above its lowest four.
template <int kBits>
HWY_INLINE Bytes LookInRows(const uint8_t* rows, Bytes x) {
  if constexpr (kBits == 0) {
    return hn::TableLookupBytes(hn::LoadDup128(kBytes, rows), hn::And(x, hn::Set(kBytes, 15)));
  } else {
    constexpr hn::ScalableTag<int8_t> kSigned;
    const auto upper = hn::BitCast(kSigned, hn::ShiftLeft<4 - kBits>(hn::BitCast(kShorts, x)));
    return hn::BitCast(
        kBytes, hn::IfNegativeThenElse(upper, hn::BitCast(kSigned, LookInRows<kBits - 1>(rows + (8 << kBits), x)),
                                       hn::BitCast(kSigned, LookInRows<kBits - 1>(rows, x))));
  }
}

HWY_FLATTEN void LookUp(const Span& span, const SpanSettings& settings) {
  ForEach(kBytes, span, [&](Bytes x) HWY_ATTR { return LookInRows<4>(settings.table.data(), x); });
}
#endif

HWY_FLATTEN void Flip(const Span& span, const SpanSettings& settings) {
  ForEach(kBytes, span, [flip = hn::Set(kBytes, settings.flip)](Bytes x) HWY_ATTR { return hn::Xor(x, flip); });
}

template <class To>
HWY_FLATTEN void CastBools(const Span& span, const SpanSettings& /*settings*/) {
  ForEach(kWordBytes, span, [&](auto x) HWY_ATTR {
    const auto is_false = hn::RebindMask(WordTag<To>(), hn::Eq(hn::PromoteTo(kInts, x), hn::Zero(kInts)));
    return hn::IfThenZeroElse(is_false, hn::Set(WordTag<To>(), 1));
  });
}

HWY_FLATTEN void NarrowLongs(const Span& span, const SpanSettings& /*settings*/) {
  using Longs = hn::ScalableTag<uint64_t>;
  ForEach(Longs(), span, [&](auto x) HWY_ATTR { return hn::TruncateTo(hn::Rebind<uint32_t, Longs>(), x); });
}

template <class From, class To>
HWY_FLATTEN void CastSpan(const Span& span, const SpanSettings& /*settings*/) {
  ForEach(WordTag<From>(), span, [&](auto x) HWY_ATTR {
    if constexpr (sizeof(From) < sizeof(To) && hwy::IsFloat<From>() == hwy::IsFloat<To>()) {
      return hn::PromoteTo(WordTag<To>(), x);
    } else if constexpr (sizeof(From) == 1) {
      return hn::ConvertTo(kFloats, hn::PromoteTo(kInts, x));
    } else if constexpr (hwy::IsFloat<To>()) {
      return hn::ConvertTo(kFloats, x);
    } else if constexpr (!hwy::IsFloat<From>()) {
      return LowBits(x);
    } else if constexpr (sizeof(To) == 1) {
      const Floats bounded = AtLeast(AtMost(Splat(hwy::LimitsMax<To>()), x), Splat(hwy::LimitsMin<To>()));
      return LowBits(hn::ConvertInRangeTo(kInts, bounded));
    } else {
      return hn::ConvertTo(kInts, AtMost(Splat(0x1p31F), x));
    }
  });
}

SpanKernel ChooseCast(DType from, DType to) {
  using enum DType;
  static constexpr struct {
    DType from;
    DType to;
    SpanKernel kernel;
  } kCasts[] = {
      {kU8, kF32, CastSpan<uint8_t, float>},
      {kI8, kF32, CastSpan<int8_t, float>},
      {kU8, kI32, CastSpan<uint8_t, int32_t>},
      {kI8, kI32, CastSpan<int8_t, int32_t>},
      {kF32, kU8, CastSpan<float, uint8_t>},
      {kF32, kI8, CastSpan<float, int8_t>},
      {kI32, kU8, CastSpan<int32_t, uint8_t>},
      {kI32, kI8, CastSpan<int32_t, uint8_t>},
      {kBool, kF32, CastBools<float>},
      {kBool, kI32, CastBools<int32_t>},
      {kI64, kI32, NarrowLongs},
      {kF32, kI32, CastSpan<float, int32_t>},
      {kI32, kF32, CastSpan<int32_t, float>},
  };
  for (const auto& cast : kCasts) {
    if (cast.from == from && cast.to == to) return cast.kernel;
  }
  return nullptr;
}

TL_END_KERNELS

TL_EXPORT_KERNELS(ByteKernels, {.binary = ChooseBinary,
                                .sum = Sum,
                                .order = ChooseOrder,
                                .look_up = LookUp,
                                .flip = Flip,
                                .quantize = ChooseQuantize,
                                .dequantize = ChooseDequantize,
                                .cast = ChooseCast})
