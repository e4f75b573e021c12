// Philox 4x32-10 (Salmon et al., 2011), and numbers drawn from it.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <numbers>

namespace tl {

struct Philox {
  using Block = std::array<uint32_t, 4>;
  static constexpr uint32_t kRounds = 10;
  static constexpr uint32_t kMultipliers[2] = {0xD2511F53, 0xCD9E8D57};
  static constexpr uint32_t kKeySteps[2] = {0x9E3779B9, 0xBB67AE85};

  uint64_t key = 0;
  uint64_t stream = 0;  // The high half of the counter.
  uint64_t position = 0;

  static Philox Unpredictable();

  Philox Skipped(uint64_t blocks) const {
    return {key, stream + (position + blocks < position ? 1 : 0), position + blocks};
  }

  Block Next();
};

// The low bits become the fraction of a number in [0, 1).
inline float ToFloat(uint32_t bits) { return static_cast<float>(bits & 0x7FFFFF) * 0x1p-23F; }
inline double ToDouble(uint32_t high, uint32_t low) {
  return static_cast<double>(uint64_t{high & 0xFFFFF} << 32 | low) * 0x1p-52;
}

// The Box-Muller transform of two uniform numbers.
template <class T>
std::array<T, 2> ToNormal(T first, T second) {
  const T radius = std::sqrt(-2 * std::log(std::max(first, static_cast<T>(1e-7))));
  const auto angle = static_cast<T>(2 * std::numbers::pi * second);
  return {radius * std::sin(angle), radius * std::cos(angle)};
}

// Takes the words of a stream one at a time.
class RandomWords {
 public:
  explicit RandomWords(const Philox& philox) : philox_(philox) {}

  uint32_t Next() {
    if (used_ % 4 == 0) block_ = philox_.Next();
    return block_[used_++ % 4];
  }
  float Float() { return ToFloat(Next()); }
  double Double() {
    const uint32_t high = Next();
    return ToDouble(high, Next());
  }

  // Two of them, from two words, or with `wide` from four.
  std::array<double, 2> Normals(bool wide) {
    const double first = wide ? Double() : Float();
    if (wide) return ToNormal(first, Double());
    const std::array<float, 2> pair = ToNormal(static_cast<float>(first), Float());
    return {pair[0], pair[1]};
  }

 private:
  Philox philox_;
  Philox::Block block_{};
  uint32_t used_ = 0;
};

}  // namespace tl
