#include "ops/fixed_activation.h"

#include <array>
#include <mutex>
#include <vector>

#include "ops/fixed_point.h"

namespace tl {
namespace {

// "Qn" has n integer bits and 15 - n fractional ones. No sum below leaves 16 bits unless it is saturated.
constexpr int kOne = INT16_MAX;  // As near as Q0 comes.
constexpr int kOneQ2 = 1 << 13;
constexpr int kMagnitudes = 1 << 15;

constexpr int TimesQ15(int a, int b) { return (a * b + (1 << 14)) >> 15; }
constexpr int Halve(int x, int times) { return (x + (1 << (times - 1))) >> times; }  // Of x >= 0.

// exp(x) for x in [-1/4, 0), both Q0: a Taylor series around -1/8.
int ExpOfSmall(int x) {
  constexpr int kAtCentre = 28918;
  constexpr int kThird = 10923;
  const int d = x + (1 << 12);
  const int square = TimesQ15(d, d);
  const int higher = TimesQ15(Halve(TimesQ15(square, square), 2) + TimesQ15(square, d), kThird);
  return std::min(kAtCentre + TimesQ15(kAtCentre, d + Halve(higher + square, 1)), kOne);
}

// Entry m is exp(-m) as Q0, where m has `integer_bits`. It is the series for what m has beyond whole quarters, times
// exp(-2^k) for each higher bit, the lowest first.
std::vector<int16_t> Decay(int integer_bits) {
  constexpr std::array kFactors = {25520, 19875, 12055, 4435, 600, 11, 0, 0, 0};  // From exp(-1/4) on.
  std::vector<int16_t> table(kMagnitudes + 1);
  table[0] = kOne;
  int filled = 1 << (13 - integer_bits);
  for (int m = 1; m <= filled; ++m) table[m] = static_cast<int16_t>(ExpOfSmall(-(m << integer_bits)));
  for (int bit = 0; filled < kMagnitudes; ++bit, filled *= 2) {
    for (int m = 1; m <= filled; ++m) table[filled + m] = static_cast<int16_t>(TimesQ15(table[m], kFactors[bit]));
  }
  return table;
}

// 2 / (1 + x) as Q2, for x in [0, 1] as Q0: three steps of Newton's method.
int TwoOverOnePlus(int x) {
  constexpr int kIntercept = 23130;  // 48/17
  constexpr int kSlope = -15420;     // -32/17
  const int half = Halve(x + kOne, 1);
  int result = kIntercept + TimesQ15(half, kSlope);
  for (int i = 0; i < 3; ++i) result += 4 * TimesQ15(result, kOneQ2 - TimesQ15(half, result));
  return result;
}

// Both functions are symmetric about their value at 0.
std::vector<int16_t> Tabulate(bool sigmoid, int integer_bits) {
  const std::vector<int16_t> decay = Decay(sigmoid ? integer_bits : integer_bits + 1);
  std::vector<int16_t> table(size_t{2} * kMagnitudes);
  table[0] = sigmoid ? 1 << 14 : 0;
  int ratio = 0;
  for (int m = 1; m <= kMagnitudes; ++m) {
    if (m == 1 || decay[m] != decay[m - 1]) ratio = TwoOverOnePlus(decay[m]);
    const auto above = Saturate<int16_t>(sigmoid ? 2 * ratio : 4 * (ratio - kOneQ2));
    table[m] = above;
    table[2 * kMagnitudes - m] = static_cast<int16_t>(sigmoid ? kOne - above : -above);
  }
  return table;
}

const int16_t* SharedTable(bool sigmoid, int integer_bits) {
  static std::mutex mutex;
  static std::array<std::vector<int16_t>, FixedActivation::kMaxIntegerBits + 2> tables;
  const std::lock_guard lock(mutex);
  std::vector<int16_t>& table = sigmoid ? tables.back() : tables[integer_bits];
  if (table.empty()) table = Tabulate(sigmoid, integer_bits);
  return table.data();
}

}  // namespace

FixedActivation FixedActivation::Sigmoid() { return FixedActivation(SharedTable(true, 3)); }
FixedActivation FixedActivation::Tanh(int integer_bits) { return FixedActivation(SharedTable(false, integer_bits)); }

}  // namespace tl
