#include "ops/numbers.h"

#include <hwy/base.h>

#include <bit>
#include <cmath>
#include <limits>
#include <type_traits>

namespace tl {
namespace {

enum class Bool : uint8_t {};
enum class Half : uint16_t {};
enum class BFloat : uint16_t {};

template <class T>
constexpr bool kIsComplex = std::is_same_v<T, std::complex<float>> || std::is_same_v<T, Complex>;

// Free of branches, so that compilers vectorise it, and of float32 denormals, which a run flushes.
float Widen(Half half) {
  const auto bits = static_cast<uint32_t>(half);
  const uint32_t exponent = bits & 0x7C00;
  const uint32_t tiny = 0U - static_cast<uint32_t>(exponent == 0);
  const uint32_t special = 0U - static_cast<uint32_t>(exponent == 0x7C00);
  constexpr uint32_t kRebias = 112 << 23;
  const uint32_t normal = ((bits & 0x7FFF) << 13) + kRebias + (special & kRebias) + (tiny & (1 << 23));
  const float magnitude = std::bit_cast<float>(normal) - std::bit_cast<float>(tiny & std::bit_cast<uint32_t>(0x1p-14F));
  return std::bit_cast<float>(std::bit_cast<uint32_t>(magnitude) | (bits & 0x8000) << 16);
}

template <class To, class From>
To CastNumber(From x) {
  if constexpr (std::is_same_v<From, Bool>) {
    return CastNumber<To>(x != Bool{} ? 1 : 0);
  } else if constexpr (std::is_same_v<From, Half>) {
    return CastNumber<To>(Widen(x));
  } else if constexpr (std::is_same_v<From, BFloat>) {
    return CastNumber<To>(std::bit_cast<float>(static_cast<uint32_t>(x) << 16));
  } else if constexpr (kIsComplex<To> && kIsComplex<From>) {
    return static_cast<To>(x);
  } else if constexpr (kIsComplex<To>) {
    return To(static_cast<typename To::value_type>(x));
  } else if constexpr (kIsComplex<From>) {
    return CastNumber<To>(x.real());
  } else if constexpr (std::is_same_v<To, Bool>) {
    return static_cast<Bool>(x != 0);
  } else if constexpr (std::is_same_v<To, Half>) {
    return hwy::BitCastScalar<Half>(hwy::F16FromF32(static_cast<float>(x)));
  } else if constexpr (std::is_same_v<To, BFloat>) {
    return hwy::BitCastScalar<BFloat>(hwy::BF16FromF32(static_cast<float>(x)));
  } else if constexpr (std::is_integral_v<To> && std::is_floating_point_v<From>) {
    using Limits = std::numeric_limits<To>;
    if (!(x < static_cast<From>(Limits::max()))) return Limits::max();
    return x <= static_cast<From>(Limits::min()) ? Limits::min() : static_cast<To>(x);
  } else {
    return static_cast<To>(x);
  }
}

template <class To, class From>
void CastNumbers(const From* __restrict from, int64_t count, To* __restrict to) {
  int64_t i = 0;
  // Whole models of float16 weights come this way as they load, and a fixed count is what -O2 vectorises.
  if constexpr (std::is_same_v<From, Half> && std::is_same_v<To, float>) {
    for (; i + 32 <= count; i += 32) {
      for (int j = 0; j < 32; ++j) to[i + j] = Widen(from[i + j]);
    }
  }
  for (; i < count; ++i) to[i] = CastNumber<To>(from[i]);
}

template <class Body>
void WithStoredType(DType dtype, const Body& body) {
  // clang-format off
  switch (dtype) {
    case DType::kF32: return body(float{});
    case DType::kF16: return body(Half{});
    case DType::kBF16: return body(BFloat{});
    case DType::kF64: return body(double{});
    case DType::kI8: return body(int8_t{});
    case DType::kU8: return body(uint8_t{});
    case DType::kI16: return body(int16_t{});
    case DType::kU16: return body(uint16_t{});
    case DType::kI32: return body(int32_t{});
    case DType::kU32: return body(uint32_t{});
    case DType::kI64: return body(int64_t{});
    case DType::kU64: return body(uint64_t{});
    case DType::kBool: return body(Bool{});
    case DType::kC64: return body(std::complex<float>{});
    case DType::kC128: return body(Complex{});
    default: Invalid("a tensor is {}, expected numbers", dtype);
  }
  // clang-format on
}

int FamilyOf(const TensorType& type) {
  if (IsQuantized(type)) return kQuantized;
  if (IsFloat(type.dtype)) return kFloats;
  if (IsInteger(type.dtype) && type.dtype != DType::kU64) return kIntegers;
  if (IsComplex(type.dtype)) return kComplexes;
  return type.dtype == DType::kBool ? kBools : 0;
}

}  // namespace

bool IsQuantized(const TensorType& type) {
  return type.quantization && (Is8Bit(type.dtype) || type.dtype == DType::kI16) &&
         (!type.quantization->per_tensor() || type.quantization->scale() > 0);
}

void ExpectTypes(const TensorType& type, int types) {
  const int family = FamilyOf(type);
  if ((family & types) == 0) {
    const bool lacks_scale = family == kIntegers && (types & kQuantized) != 0;
    Unsupported("it does not take {}{}{}", family == kQuantized ? "quantised " : "", type.dtype,
                lacks_scale ? " without quantisation" : "");
  }
  if (family == kQuantized) type.scale();
}

void ExpectSameFamily(const TensorType& a, const TensorType& b) {
  if (!IsQuantized(a) && !IsQuantized(b)) return;
  a.scale();
  b.scale();
  Require(IsQuantized(a) && IsQuantized(b), "it cannot mix {} and {}", a.dtype, b.dtype);
}

NumberFormat::NumberFormat(const TensorType& type, const Clamp& clamp) : dtype_(type.dtype), clamp_(clamp) {
  if (IsQuantized(type)) *this = {type.dtype, type.scale(), QuantizedRange::Of(type, clamp)};
}

template <class Wide>
void NumberFormat::Load(const void* from, int64_t count, Wide* to) const {
  WithStoredType(dtype_, [&]<class T>(T) { CastNumbers(static_cast<const T*>(from), count, to); });
  if constexpr (std::is_floating_point_v<Wide>) {
    if (!quantized_) return;
    const auto zero_point = static_cast<Wide>(range_.zero_point);
    for (int64_t i = 0; i < count; ++i) to[i] = (to[i] - zero_point) * scale_;
  }
}

template <class Wide>
void NumberFormat::Store(Wide* from, int64_t count, void* to) const {
  if constexpr (std::is_floating_point_v<Wide>) {
    if (quantized_) {
      const Wide inverse = Wide{1} / scale_;
      const auto zero_point = static_cast<Wide>(range_.zero_point);
      const Wide low = static_cast<Wide>(range_.low) - zero_point;
      const Wide high = static_cast<Wide>(range_.high) - zero_point;
      for (int64_t i = 0; i < count; ++i) {
        from[i] = static_cast<Wide>(std::llrint(std::min(high, std::max(low, from[i] * inverse)))) + zero_point;
      }
    }
  }
  if constexpr (!kIsComplex<Wide>) {
    if (clamp_ != Clamp{}) {
      const auto low = CastNumber<Wide>(clamp_.low);
      const auto high = CastNumber<Wide>(clamp_.high);
      for (int64_t i = 0; i < count; ++i) from[i] = std::min(std::max(from[i], low), high);
    }
  }
  WithStoredType(dtype_, [&]<class T>(T) { CastNumbers(from, count, static_cast<T*>(to)); });
}

template void NumberFormat::Load(const void*, int64_t, float*) const;
template void NumberFormat::Load(const void*, int64_t, double*) const;
template void NumberFormat::Load(const void*, int64_t, int64_t*) const;
template void NumberFormat::Load(const void*, int64_t, Complex*) const;
template void NumberFormat::Store(float*, int64_t, void*) const;
template void NumberFormat::Store(double*, int64_t, void*) const;
template void NumberFormat::Store(int64_t*, int64_t, void*) const;
template void NumberFormat::Store(Complex*, int64_t, void*) const;

}  // namespace tl
