// Philox with a block in each lane of 64 bits. A word is the low half of its lane, and the high half is ignored.
#include "cpu/random_kernels.h"
// clang-format off
#include "cpu/simd/target.h"
// clang-format on

TL_BEGIN_KERNELS

constexpr hn::ScalableTag<uint64_t> kLongs;
constexpr hn::ScalableTag<uint32_t> kWords;
using Longs = hn::Vec<decltype(kLongs)>;
constexpr int kBlocks = hn::MaxLanes(kLongs);
constexpr int kChains = 2;  // One computes while the other waits for its products.
constexpr int kNumbers = 4 * kBlocks * kChains;

HWY_INLINE Longs Product(Longs x, uint32_t multiplier) {
  return hn::MulEven(hn::BitCast(kWords, x), hn::Set(kWords, multiplier));
}

// The two words as neighbouring floats.
HWY_INLINE Longs Fractions(Longs first, Longs second) {
  const hn::ScalableTag<float> floats;
  const auto words = hn::OddEven(hn::BitCast(kWords, hn::ShiftLeft<32>(second)), hn::BitCast(kWords, first));
  const auto from_one = hn::OrAnd(hn::Set(kWords, 0x3F800000), words, hn::Set(kWords, 0x7FFFFF));
  return hn::BitCast(kLongs, hn::Sub(hn::BitCast(floats, from_one), hn::Set(floats, 1)));
}

HWY_INLINE void MakeNumbers(const Philox& philox, uint64_t position, uint64_t* pairs) {
  Longs x[kChains][4];
  TL_UNROLL
  for (int i = 0; i < kChains; ++i) {
    x[i][0] = hn::Add(hn::Iota(kLongs, i * kBlocks), hn::Set(kLongs, position));
    x[i][1] = hn::ShiftRight<32>(x[i][0]);
    x[i][2] = hn::Set(kLongs, philox.stream);
    x[i][3] = hn::ShiftRight<32>(x[i][2]);
  }
  TL_UNROLL
  for (uint32_t round = 0; round < Philox::kRounds; ++round) {
    const Longs low_key = hn::Set(kLongs, philox.key + uint64_t{round} * Philox::kKeySteps[0]);
    const Longs high_key = hn::Set(kLongs, (philox.key >> 32) + uint64_t{round} * Philox::kKeySteps[1]);
    TL_UNROLL
    for (Longs(&words)[4] : x) {
      const Longs first = Product(words[0], Philox::kMultipliers[0]);
      const Longs second = Product(words[2], Philox::kMultipliers[1]);
      words[0] = hn::Xor3(hn::ShiftRight<32>(second), words[1], low_key);
      words[1] = second;
      words[2] = hn::Xor3(hn::ShiftRight<32>(first), words[3], high_key);
      words[3] = first;
    }
  }
  TL_UNROLL
  for (int i = 0; i < kChains; ++i) {
    hn::StoreInterleaved2(Fractions(x[i][0], x[i][1]), Fractions(x[i][2], x[i][3]), kLongs, pairs + 2 * kBlocks * i);
  }
}

void Uniform(const Philox& philox, float* y, int64_t count) {
  const Philox start = philox;
  for (int64_t i = 0; i < count; i += kNumbers) {
    uint64_t pairs[kNumbers / 2];
    MakeNumbers(start, start.position + static_cast<uint64_t>(i / 4), pairs);
    if (count - i >= kNumbers) {
      hwy::CopyBytes<sizeof pairs>(pairs, y + i);
    } else {
      hwy::CopyBytes(pairs, y + i, static_cast<size_t>(count - i) * sizeof(float));
    }
  }
}

TL_END_KERNELS

TL_EXPORT_KERNELS(RandomKernels, {.uniform = Uniform})
