// Quantisation whose range is computed by the graph. Each tensor of integers travels with two float32 tensors, the real
// numbers that its least and greatest level stand for. They are scalars, or lists along `axis` if that is 0 or more.
#pragma once

#include "graph/op.h"
#include "ops/clamp.h"

namespace tl {

enum class Tie { kAwayFromZero, kToEven, kUp };

struct LevelScheme {
  enum class Kind {
    kSpanning,   // The levels span the range exactly.
    kShifted,    // They are shifted so that 0 is a level, or would be if they went on.
    kSymmetric,  // Level 0 is 0.
  };

  Kind kind = Kind::kSpanning;
  bool narrow = false;  // kSymmetric leaves out the least level.
  int64_t axis = -1;
};

// (round((bounds(x) - origin) * scale - shift) + offset) * step + base, without the first part unless it `rounds`.
struct LevelMapping {
  bool rounds = true;
  Clamp bounds;
  float origin = 0;
  float scale = 1;
  float shift = 0;
  Tie tie = Tie::kAwayFromZero;
  float offset = 0;
  float step = 1;
  float base = 0;
};

// Inputs: float32 x and a range. Outputs: the levels, and the range that was used, which holds 0.
struct QuantizeToRange {
  static constexpr std::string_view kName = "QuantizeToRange";

  LevelScheme scheme;
  Tie tie = Tie::kAwayFromZero;  // Of kSymmetric.
  float least_width = 0;         // Of the range, relative to its larger end or to 1.

  LevelMapping MappingAt(const RunContext& context, int64_t channel) const;  // Also writes the range.
  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// Inputs: levels and their range. The output is float32.
struct DequantizeFromRange {
  static constexpr std::string_view kName = "DequantizeFromRange";

  LevelScheme scheme;

  LevelMapping MappingAt(const RunContext& context, int64_t channel) const;
  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// The next three are for kShifted levels with one range.

// Inputs: levels, their range, and that of the output, which may have another type.
struct ChangeRange {
  static constexpr std::string_view kName = "ChangeRange";

  // From int32 to uint8, in fixed point: ((level * factor >> 32) + offset) >> 16, where the product wraps.
  struct Shrinking {
    int64_t factor;
    int64_t offset;
  };

  static Shrinking ShrinkingOf(const RunContext& context);
  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// Inputs: one level and its range. The output is its real number, as float32.
struct RealOfLevel {
  static constexpr std::string_view kName = "RealOfLevel";

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// Input: a range. The output is the level of `real` as float32, which may lie outside the `stored` type.
struct LevelInRange {
  static constexpr std::string_view kName = "LevelInRange";

  DType stored = DType::kU8;
  float real = 0;

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// Inputs: float32 x, and a range: scalars, or lists along the last axis. FakeQuantize, with ties going up.
struct RoundInRange {
  static constexpr std::string_view kName = "RoundInRange";

  int64_t bits = 8;
  bool narrow = false;

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// Rounds float32 to symmetric levels. Inputs: x, the number of bits, and optionally a range; by default that of x.
struct RoundSymmetrically {
  static constexpr std::string_view kName = "RoundSymmetrically";

  bool is_signed = true;
  bool narrow = false;
  Tie tie = Tie::kToEven;
  int64_t axis = -1;

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

}  // namespace tl
