// Long short-term memory. The states are inputs and outputs like any other.
#pragma once

#include <array>
#include <optional>

#include "ops/elementwise.h"
#include "ops/fixed_dense.h"
#include "ops/recurrence.h"

namespace tl {

// What belongs to the gates is stacked in this order. Without an input gate, that is 1 - forget ("CIFG").
enum LstmGate { kCandidateGate, kOutputGate, kForgetGate, kInputGate };

// The arithmetic of an LSTM with int8 weights and hidden state, and int16 gates and cell state. Gates have 12
// fractional bits before their activation, which for the candidate and the cell is always tanh.
struct FixedLstm {
  struct Gate {
    FixedMultiplier peephole;
    FixedMultiplier norm;
    int32_t least_variance = 1;  // Stands in for a variance of 0.
  };

  FixedDense recurrent;
  std::array<Gate, 4> gates;
  int cell_integer_bits = 0;
  FixedMultiplier hidden;  // From output gate * tanh(cell) to the 8 bits that are projected, or are the hidden state.
  int32_t hidden_zero_point = 0;
  FixedMultiplier projection;
};

// See Cell. With G gates, U units and a hidden state of width H, which is U unless there is a projection:
struct Lstm {
  static constexpr std::string_view kName = "Lstm";
  enum Input {
    //                  float32, or with `fixed`:
    kGates,           // [..., G * U]   int32
    kRecurrent,       // [G * U, H]     int8; or in float32 only the diagonals, [G * U]
    kHidden,          // [batch, H]     int8
    kCell,            // [batch, U]     int16
    kPeephole,        // [G - 1, U]     int16; optional from here on. The candidate has none.
    kNormWeights,     // [G, U]         int16
    kNormBias,        // [G, U]         int32
    kProjection,      // [H, U]         int8
    kProjectionBias,  // [H]            int32
    kInputCount,
  };

  Sequence sequence;
  bool has_input_gate = true;
  Unary activation = {.kind = Unary::Kind::kTanh};  // Of the candidate and the cell.
  float cell_limit = 0;                             // On magnitudes, if above 0. With `fixed` they count steps.
  float projection_limit = 0;
  std::optional<FixedLstm> fixed;

  int gate_count() const { return has_input_gate ? 4 : 3; }

  void Infer(InferContext& context) const;
  Step Compile(const PlanNode& node, NodeCompiler compile) const;
  void Run(RunContext& context) const;
};

// The gates of the first quantised LSTM. Inputs: int32 sums [batch, 4 * U] with 12 fractional bits, in the order input,
// candidate, forget, output; and the int16 cell state [batch, U] with 11. Outputs: the uint8 hidden state with 7
// fractional bits around 128, the new cell state, and the sums as int16.
struct BasicFixedLstm {
  static constexpr std::string_view kName = "BasicFixedLstm";

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

}  // namespace tl
