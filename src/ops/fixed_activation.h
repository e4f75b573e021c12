// The sigmoid and tanh of 16-bit fixed-point numbers, with the very roundings that quantised LSTMs are trained for
// (those of gemmlowp). Results have 15 fractional bits.
#pragma once

#include <cstdint>

namespace tl {

// Looks the function up in a table, which is made at first use and shared.
class FixedActivation {
 public:
  static constexpr int kMaxIntegerBits = 6;

  static FixedActivation Sigmoid();  // Of numbers with 3 integer bits.
  static FixedActivation Tanh(int integer_bits);

  int16_t operator()(int16_t x) const { return table_[static_cast<uint16_t>(x)]; }

 private:
  explicit FixedActivation(const int16_t* table) : table_(table) {}

  const int16_t* table_;
};

}  // namespace tl
