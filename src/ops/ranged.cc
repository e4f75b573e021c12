#include "ops/ranged.h"

#include <cfloat>
#include <cmath>

#include "base/checked.h"
#include "ops/integer_list.h"
#include "ops/numbers.h"
#include "ops/reduce.h"

namespace tl {
namespace {

using enum LevelScheme::Kind;

constexpr int kLanes = 16;  // Loops of this fixed length become vector code at -O2.

// Calls body(i) for each i below `count`.
template <class Body>
void ForLanes(int64_t count, const Body& body) {
  int64_t first = 0;
  for (; first + kLanes <= count; first += kLanes) {
    for (int lane = 0; lane < kLanes; ++lane) body(first + lane);
  }
  for (; first < count; ++first) body(first);
}

struct Levels {
  double least;
  double most;

  static Levels Of(int64_t bits, bool is_signed) {
    const double count = std::ldexp(1.0, static_cast<int>(bits));
    return is_signed ? Levels{-count / 2, count / 2 - 1} : Levels{0, count - 1};
  }
  static Levels Of(DType type) { return Of(8 * SizeOf(type), type != DType::kU8 && type != DType::kU16); }

  double steps() const { return most - least; }
  Levels Narrowed(bool narrow) const { return {narrow ? least + 1 : least, most}; }
};

struct Interval {
  float low;
  float high;

  static Interval At(const RunContext& context, int input, int64_t index = 0) {
    return {context.input(input).as<float>()[index], context.input(input + 1).as<float>()[index]};
  }
  void StoreAt(const RunContext& context, int output, int64_t index = 0) const {
    context.output(output).as<float>()[index] = low;
    context.output(output + 1).as<float>()[index] = high;
  }
  Interval Checked() const {
    Require(low <= high, "the range is {} to {}, expected it to rise", low, high);
    return *this;
  }
  float width() const { return high - low; }
};

void Apply(const LevelMapping m, float* __restrict x, int64_t count) {
  if (m.rounds) {
    const float away = m.tie == Tie::kAwayFromZero ? 0.5F : 0;
    const float up = m.tie == Tie::kUp ? 0.5F : 0;
    ForLanes(count, [&](int64_t i) { x[i] = m.bounds(x[i]); });
    ForLanes(count, [&](int64_t i) {
      const float exact = (x[i] - m.origin) * m.scale - m.shift;
      const float whole = std::copysign(0x1p23F, exact);  // A sum this large has no fraction.
      const float even = (exact + whole) - whole;
      const float rest = exact - even;
      x[i] = even + (rest == std::copysign(away, exact) + up ? 2.0F : 0.0F) * rest;
    });
  }
  ForLanes(count, [&](int64_t i) { x[i] = (x[i] + m.offset) * m.step + m.base; });
}

void Load(const Tensor& x, int64_t first, int64_t count, float* __restrict to) {
  if (x.dtype == DType::kF32) return CopyBytes(to, x.as<float>() + first, 4 * count);
  if (x.dtype != DType::kU8) return NumberFormat(x.dtype).Load(ElementAddress(x, first), count, to);
  uint8_t bytes[kNumberBlock];
  CopyBytes(bytes, ElementAddress(x, first), count);
  ForLanes(count, [&](int64_t i) { to[i] = bytes[i]; });
}

void Store(float* __restrict from, int64_t count, const Tensor& y, int64_t first) {
  if (y.dtype == DType::kF32) return CopyBytes(y.as<float>() + first, from, 4 * count);
  if (y.dtype != DType::kU8) return NumberFormat(y.dtype).Store(from, count, ElementAddress(y, first));
  uint8_t bytes[kNumberBlock];
  ForLanes(count, [&](int64_t i) { from[i] = from[i] > 0 ? from[i] : 0; });
  ForLanes(count, [&](int64_t i) { from[i] = from[i] < 255 ? from[i] : 255; });
  ForLanes(count, [&](int64_t i) { bytes[i] = static_cast<uint8_t>(static_cast<int32_t>(from[i])); });
  CopyBytes(ElementAddress(y, first), bytes, count);
}

AxisSplit SplitAt(const Shape& shape, int64_t axis) {
  Require(axis >= -1, "the axis is {}, expected -1 or more", axis);
  return axis < 0 ? AxisSplit{.inner = shape.count()} : AxisSplit::At(shape, shape.Axis(axis));
}

// From input 0 to output 0, with a mapping for each index along the axis.
void Map(const RunContext& context, int64_t axis, FunctionRef<LevelMapping(int64_t)> mapping_at) {
  const Tensor& x = context.input(0);
  const AxisSplit split = SplitAt(x.shape, axis);
  std::vector<LevelMapping> mappings;
  for (int64_t i = 0; i < split.length; ++i) mappings.push_back(mapping_at(i));
  context.environment().pool().ForRanges(x.count(), 16, [&](int64_t begin, int64_t end, int /*thread*/) {
    alignas(kAlignment) float block[kNumberBlock];
    for (int64_t first = begin; first < end; first += kNumberBlock) {
      const int64_t count = std::min(kNumberBlock, end - first);
      Load(x, first, count, block);
      for (int64_t at = first, run = first / split.inner; at < first + count; ++run) {
        const int64_t stop = std::min(first + count, (run + 1) * split.inner);
        Apply(mappings[run % split.length], block + (at - first), stop - at);
        at = stop;
      }
      Store(block, count, context.output(), first);
    }
  });
}

void ExpectRange(const InferContext& context, int input, int64_t count = 1) {
  for (const int i : {input, input + 1}) {
    context.ExpectType(i, DType::kF32);
    Require(context.input(i).count() == count, "an end of its range has shape {}, expected {} element(s)",
            context.input(i).shape, count);
  }
}

void ExpectLevels(DType type) {
  if (type < DType::kI8 || type > DType::kI32) Unsupported("{} cannot hold quantised numbers", type);
}

// The most levels for each unit with which symmetric levels still cover the range.
float SymmetricScale(const Levels& levels, const Interval& range) {
  const auto limit = [](double level, float real) {
    return level * real > 0 ? static_cast<float>(level) / real : FLT_MAX;
  };
  return std::min(limit(levels.least, range.low), limit(levels.most, range.high));
}

// The real number of each level, as a function.
auto RealsIn(const Levels& levels, const Interval& range) {
  const double step = range.low == range.high ? 0 : range.width() / levels.steps();
  const float low =
      range.low == range.high ? range.low : std::round(range.low / static_cast<float>(step)) * static_cast<float>(step);
  return [=, least = levels.least](double level) { return static_cast<float>(low + (level - least) * step); };
}

// The level of each real number.
auto LevelsIn(const Levels& levels, const Interval& range) {
  const bool is_point = range.low == range.high;
  const double scale = is_point ? 0 : levels.steps() / range.width();
  return [=, least = levels.least, low = std::round(range.low * scale)](float real) {
    return is_point ? least : std::round(real * scale) - low + least;
  };
}

int64_t Whole(double x) { return std::isnan(x) ? 0 : static_cast<int64_t>(std::clamp(x, -0x1p61, 0x1p61)); }

void Shrink(const RunContext& context, const ChangeRange::Shrinking& by) {
  const auto range = [&](int64_t begin, int64_t end, int /*thread*/) {
    const int32_t* x = context.input(0).as<int32_t>();
    uint8_t* y = context.output().as<uint8_t>();
    std::transform(x + begin, x + end, y + begin, [factor = by.factor, offset = by.offset](int64_t level) {
      return static_cast<uint8_t>(std::clamp<int64_t>(((Times(level, factor) >> 32) + offset) >> 16, 0, 255));
    });
  };
  context.environment().pool().ForRanges(context.input(0).count(), 16, range);
}

void Widen(const float* x, int64_t count, Interval& range) {
  for (int64_t i = 0; i < count; ++i) range = {std::min(range.low, x[i]), std::max(range.high, x[i])};
}

}  // namespace

void QuantizeToRange::Infer(InferContext& context) const {
  context.ExpectInputs(3);
  context.ExpectType(0, DType::kF32);
  ExpectLevels(context.output().dtype);
  const int64_t count = SplitAt(context.input(0).shape, scheme.axis).length;
  ExpectRange(context, 1, count);
  context.SetOutput(0, context.output().dtype, context.input(0).shape);
  for (const int i : {1, 2}) context.SetOutput(i, DType::kF32, scheme.axis < 0 ? Shape() : Shape{count});
}

LevelMapping QuantizeToRange::MappingAt(const RunContext& context, int64_t channel) const {
  const Levels levels = Levels::Of(context.output().dtype);
  const auto least = static_cast<float>(levels.least);
  const Interval given = Interval::At(context, 1, channel).Checked();
  const float margin = std::max({1.0F, std::abs(given.low), std::abs(given.high)}) * least_width;
  Interval range{std::min(0.0F, given.low), 0};
  range.high = std::max({0.0F, given.high, range.low + margin});
  LevelMapping mapping{.scale = range.width() == 0 ? 0 : static_cast<float>(levels.steps() / range.width())};
  if (scheme.kind == kSpanning) {
    mapping.origin = range.low;
    mapping.shift = -least;
  } else if (scheme.kind == kShifted) {
    mapping.offset = least - std::round(range.low * mapping.scale);
  } else {
    const Levels used = levels.Narrowed(scheme.narrow);
    mapping.scale = SymmetricScale(used, range);
    mapping.tie = tie;
    range = {static_cast<float>(used.least) / mapping.scale, static_cast<float>(used.most) / mapping.scale};
  }
  const float slack = scheme.kind == kShifted ? range.width() : 0;  // Its levels reach beyond the range.
  mapping.bounds = {range.low - slack, range.high + slack};
  range.StoreAt(context, 1, channel);
  return mapping;
}

void QuantizeToRange::Run(RunContext& context) const {
  Map(context, scheme.axis, [&](int64_t channel) { return MappingAt(context, channel); });
}

void DequantizeFromRange::Infer(InferContext& context) const {
  context.ExpectInputs(3);
  ExpectLevels(context.input(0).dtype);
  ExpectRange(context, 1, SplitAt(context.input(0).shape, scheme.axis).length);
  context.SetOutput(0, DType::kF32, context.input(0).shape);
}

LevelMapping DequantizeFromRange::MappingAt(const RunContext& context, int64_t channel) const {
  const Levels levels = Levels::Of(context.input(0).dtype);
  const auto least = static_cast<float>(levels.least);
  const Interval range = Interval::At(context, 1, channel);
  LevelMapping mapping{.rounds = false, .step = static_cast<float>(range.width() / levels.steps())};
  if (scheme.kind == kSpanning) {
    mapping.offset = -least;
    mapping.base = range.low;
  } else if (scheme.kind == kShifted) {
    const float low = mapping.step == 0 ? range.low : std::round(range.low / mapping.step) * mapping.step;
    mapping.base = low - least * mapping.step;
  } else {
    mapping.step = range.high / static_cast<float>(levels.most);
    if (least < 0) mapping.step = std::max(mapping.step, range.low / (scheme.narrow ? least + 1 : least));
  }
  return mapping;
}

void DequantizeFromRange::Run(RunContext& context) const {
  Map(context, scheme.axis, [&](int64_t channel) { return MappingAt(context, channel); });
}

void ChangeRange::Infer(InferContext& context) const {
  context.ExpectInputs(5);
  for (const DType type : {context.input(0).dtype, context.output().dtype}) ExpectLevels(type);
  for (const int i : {1, 3}) ExpectRange(context, i);
  context.SetOutput(0, context.output().dtype, context.input(0).shape);
}

ChangeRange::Shrinking ChangeRange::ShrinkingOf(const RunContext& context) {
  const Interval from = Interval::At(context, 1);
  const Interval to = Interval::At(context, 3).Checked();
  const double scale = to.width() == 0 ? 0 : 255.0 / to.width();
  return {Whole(0x1p16 * scale * from.width()),
          Whole((from.low + from.high) / 2 * static_cast<float>(scale) * 0x1p16F) -
              Whole(std::round(0x1p16 * scale * to.low)) + 0x8000};
}

void ChangeRange::Run(RunContext& context) const {
  const Tensor& x = context.input(0);
  const Tensor& y = context.output();
  const Interval from = Interval::At(context, 1);
  const Interval to = Interval::At(context, 3).Checked();
  if (x.dtype == DType::kI32 && y.dtype == DType::kU8) return Shrink(context, ShrinkingOf(context));
  if (x.dtype == y.dtype && from.low == to.low && from.high == to.high) return CopyBytes(y.data, x.data, y.bytes());
  const Levels old_levels = Levels::Of(x.dtype);
  const Levels new_levels = Levels::Of(y.dtype);
  const auto change = [real_of = RealsIn(old_levels, from), level_of = LevelsIn(new_levels, to)](double level) {
    return level_of(real_of(level));
  };
  double block[kNumberBlock];
  if (x.dtype == DType::kU8 && (y.dtype == DType::kU8 || y.dtype == DType::kI32) && x.count() > 256) {
    int32_t table[256];
    for (int level = 0; level < 256; ++level)
      block[level] = std::clamp(change(level), new_levels.least, new_levels.most);
    NumberFormat(DType::kI32).Store(block, 256, table);
    const auto look_up = [&]<class T>(T* result) {
      std::transform(x.as<uint8_t>(), x.as<uint8_t>() + x.count(), result,
                     [&](uint8_t level) { return static_cast<T>(table[level]); });
    };
    return y.dtype == DType::kU8 ? look_up(y.as<uint8_t>()) : look_up(y.as<int32_t>());
  }
  ForBlocks(x.count(), [&](int64_t first, int64_t count) {
    NumberFormat(x.dtype).Load(ElementAddress(x, first), count, block);
    std::transform(block, block + count, block, change);
    NumberFormat(y.dtype).Store(block, count, ElementAddress(y, first));
  });
}

void RealOfLevel::Infer(InferContext& context) const {
  context.ExpectInputs(3);
  ExpectLevels(context.input(0, 0).dtype);
  ExpectRange(context, 1);
  context.SetOutput(0, DType::kF32, {});
}

void RealOfLevel::Run(RunContext& context) const {
  const Tensor& level = context.input(0);
  *context.output().as<float>() =
      RealsIn(Levels::Of(level.dtype), Interval::At(context, 1))(static_cast<double>(level.IntegerAt(0)));
}

void LevelInRange::Infer(InferContext& context) const {
  context.ExpectInputs(2);
  ExpectLevels(stored);
  ExpectRange(context, 0);
  context.SetOutput(0, DType::kF32, {});
}

void LevelInRange::Run(RunContext& context) const {
  *context.output().as<float>() =
      static_cast<float>(LevelsIn(Levels::Of(stored), Interval::At(context, 0).Checked())(real));
}

void RoundInRange::Infer(InferContext& context) const {
  context.ExpectInputs(3);
  context.ExpectType(0, DType::kF32);
  Require(bits >= 2 && bits <= 16, "the number of bits is {}, expected 2 to 16", bits);
  ExpectRange(context, 1, context.input(1).count() == 1 ? 1 : context.input(0).shape.back());
  context.SetOutput(0, DType::kF32, context.input(0).shape);
}

void RoundInRange::Run(RunContext& context) const {
  const Levels levels = Levels::Of(bits, false).Narrowed(narrow);
  const auto least = static_cast<float>(levels.least);
  const auto most = static_cast<float>(levels.most);
  Map(context, context.input(1).count() == 1 ? -1 : context.input(0).rank() - 1, [&](int64_t channel) {
    const Interval range = Interval::At(context, 1, channel);
    if (range.low == 0 && range.high == 0) return LevelMapping{.bounds = {0, 0}};
    const float step = range.width() / (most - least);
    const float zero = std::round(std::clamp(least - range.low / step, least, most));
    const Clamp bounds{(least - zero) * step, (most - zero) * step};
    return LevelMapping{true, bounds, bounds.low, (most - least) / range.width(), zero - least, Tie::kUp, 0, step};
  });
}

void RoundSymmetrically::Infer(InferContext& context) const {
  context.ExpectInputs(2, 4);
  context.ExpectType(0, DType::kF32);
  const int64_t count = SplitAt(context.input(0).shape, axis).length;
  if (context.has_input(2)) ExpectRange(context, 2, count);
  context.SetOutput(0, DType::kF32, context.input(0).shape);
}

void RoundSymmetrically::Run(RunContext& context) const {
  const Tensor& x = context.input(0);
  const int64_t bits = ScalarOf(context.input(1));
  Require(bits >= 1 && bits < 63, "the number of bits is {}, expected 1 to 62", bits);
  const Levels levels = Levels::Of(bits, is_signed).Narrowed(narrow && is_signed);
  const AxisSplit split = SplitAt(x.shape, axis);
  Map(context, axis, [&](int64_t channel) {
    Interval range = context.has_input(2) ? Interval::At(context, 2, channel).Checked() : Interval{FLT_MAX, -FLT_MAX};
    for (int64_t outer = 0; !context.has_input(2) && outer < split.outer; ++outer)
      Widen(x.as<float>() + (outer * split.length + channel) * split.inner, split.inner, range);
    LevelMapping mapping{.scale = SymmetricScale(levels, range), .tie = tie};
    const bool low_decides = mapping.scale < SymmetricScale(levels, {0, range.high});
    mapping.step =
        low_decides ? range.low / static_cast<float>(levels.least) : range.high / static_cast<float>(levels.most);
    if (!context.has_input(2)) return mapping;
    mapping.bounds = low_decides ? Clamp{range.low, static_cast<float>(levels.most) * mapping.step}
                                 : Clamp{static_cast<float>(levels.least) * mapping.step, range.high};
    return mapping;
  });
}

}  // namespace tl
