#include "ops/elementwise.h"

#include <cmath>
#include <cstring>
#include <limits>

#include "base/machine.h"
#include "cpu/pointwise.h"
#include "cpu/span_kernels.h"
#include "cpu/weight_cache.h"
#include "op_harness.h"
#include "ops/ranged.h"

namespace tl::test {
namespace {

using enum DType;
using U = Unary::Kind;
using B = Binary::Kind;

constexpr double kInf = std::numeric_limits<double>::infinity();
constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();
constexpr B kVectorBinaries[] = {B::kAdd,  B::kSub, B::kMul, B::kDiv, B::kMaximum, B::kMinimum, B::kSquaredDifference,
                                 B::kPrelu};

std::vector<Unary> RealUnaries() {
  std::vector<Unary> ops;
  for (int kind = 0; kind <= static_cast<int>(U::kRound); ++kind)
    ops.push_back({static_cast<U>(kind), {-0.5F, 6}, 0.2F});
  return ops;
}

template <class Kind>
std::string Title(Kind kind, const Shape& a = {}, const Shape& b = {}) {
  return fmt::format("kind {} on {} and {}", static_cast<int>(kind), a, b);
}

int32_t RandomZero(DType dtype) { return static_cast<int32_t>(RandomInt(0, 255)) - (dtype == kI8 ? 128 : 0); }
float RandomScale() { return static_cast<float>(RandomInt(20, 400)) / 4000; }
Tensor RandomOf(DType dtype, const Shape& shape) {
  return Is8Bit(dtype) ? Quantized(Random(dtype, shape), RandomScale(), RandomZero(dtype))
                       : Random(dtype, shape, -9, 9);
}
Tensor OutputOf(DType dtype) { return Is8Bit(dtype) ? Like(dtype, RandomScale(), RandomZero(dtype)) : Like(dtype); }

std::vector<std::pair<Shape, Shape>> BroadcastCases() {
  return {{{131}, {131}},          {{3}, {}},
          {{1}, {2, 700}},         {{9, 41, 3}, {3}},
          {{16}, {5, 7, 16}},      {{30, 67}, {1, 67}},
          {{3, 1300}, {1300}},     {{700, 3}, {700, 1}},
          {{5, 1}, {5, 1100}},     {{37, 1}, {1, 45}},
          {{3, 50, 9}, {3, 1, 9}}, {{2, 1, 3, 1, 5, 1}, {4, 1, 6, 1, 7}},
          {{0, 3}, {3}},           {{3, 5, 70}, {3, 5, 1}},
          {{3, 5, 70}, {5, 1}},    {{6, 2, 33}, {6, 1, 1}},
          {{40, 70, 24}, {24}}};
}

TEST(Unary, VectorFunctionsAreAccurateAtEveryMagnitude) {
  const FloatMode mode;
  std::vector<double> arguments = {0, kInf, -kInf, kNaN, 88.7, 88.8, -87.3, 3e38, -3e38, 0.5, 1.5, 2.5, -0.5};
  for (double x = 1e-30; x<1e30; x *= x> 1e-2 && x < 1e4 ? 1.003 : 1.7) arguments.insert(arguments.end(), {x, -x});
  const Tensor x = Floats({std::ssize(arguments)}, arguments);
  const Tensor wide = Evaluate(Cast{}, {{&x}}, {{TensorType{kF64}}})[0];
  const Tensor y = Tensor::Allocate(x);
  for (const Unary& op : RealUnaries()) {
    const Tensor exact = Evaluate(op, {{&wide}}, {{TensorType{kF64}}})[0];
    // These pass through 0 away from the origin, or fall off faster than their argument is known.
    const bool absolute = op.kind == U::kGelu || op.kind == U::kGeluTanh || op.kind == U::kHardSwish ||
                          op.kind == U::kErfc || op.kind == U::kSin || op.kind == U::kCos;
    for (const cpu::Isa isa : cpu::SupportedIsas()) {
      cpu::SelectWordKernels(isa).unary(op.kind)({{x.data}, y.data, x.count()}, {op.clamp, op.alpha});
      for (int64_t i = 0; i < x.count(); ++i) {
        const auto want = static_cast<float>(exact.as<double>()[i]);
        const float got = y.as<float>()[i];
        const double allowed = 1e-6 * std::max(std::abs(want), absolute ? 0.5F : 1e-29F);
        ASSERT_TRUE(std::isfinite(want) ? std::abs(got - want) <= allowed
                                        : got == want || (std::isnan(got) && std::isnan(want)))
            << Title(op.kind) << " of " << x.as<float>()[i] << " is " << got << ", expected " << want << " on "
            << NameOf(isa);
      }
    }
  }
}

TEST(Unary, FastKernels) {
  for (const Unary& op : RealUnaries()) {
    for (const DType dtype : {kF32, kI8, kU8}) {
      CheckOp({Title(op.kind), op, {RandomOf(dtype, {RandomInt(1, 900)})}, {OutputOf(dtype)}});
    }
  }
  CheckOp({"threads", Unary{U::kTanh}, {RandomOf(kF32, {70001})}, {Like(kF32)}});
}

TEST(Binary, FastKernels) {
  for (const B kind : kVectorBinaries) {
    for (const auto& [a, b] : BroadcastCases()) {
      for (const DType dtype : {kF32, RandomInt(0, 1) == 0 ? kI8 : kU8}) {
        Operand second = RandomOf(dtype, b);
        second.constant = RandomInt(0, 1) == 0;
        const Binary op{kind, RandomInt(0, 2) == 0 ? Clamp{-1, 6} : Clamp{}};
        CheckOp({Title(kind, a, b), op, {RandomOf(dtype, a), second}, {OutputOf(dtype)}});
      }
    }
  }
}

TEST(Binary, FastKernelsOfOtherTypes) {
  for (const auto& [a, b] : BroadcastCases()) {
    for (const B kind : {B::kAdd, B::kSub, B::kMul}) {
      CheckOp({Title(kind, a, b),
               Binary{kind},
               {Quantized(Random(kI16, a), 1e-4F, 0), Quantized(Random(kI16, b), 3e-5F, 7)},
               {Like(kI16, 9e-5F, -3)}});
    }
    for (const B kind : {B::kMaximum, B::kMinimum}) {
      CheckOp({Title(kind, a, b),
               Binary{kind},
               {Quantized(Random(kI8, a), 0.3F, 5), Quantized(Random(kI8, b), 0.3F, 5)},
               {Like(kI8, 0.3F, 5)}});
      CheckOp({Title(kind, a, b), Binary{kind}, {Random(kU8, a), Random(kU8, b)}, {Like(kU8)}});
    }
    for (const B kind : {B::kLogicalAnd, B::kLogicalOr}) {
      CheckOp({Title(kind, a, b), Binary{kind}, {Random(kBool, a), Random(kBool, b)}, {Like(kBool)}});
    }
  }
  for (const double exponent : {1.0, 3.0, 8.0, 2.5}) {
    CheckOp({"power", Binary{B::kPow}, {Random(kF32, {70}, -3, 3), Constant(Floats({}, {exponent}))}, {Like(kF32)}});
  }
}

TEST(Binary, SpecialValuesAgreeOnEveryPath) {
  const std::vector<double> values = {kNaN, kInf, -kInf, 0, -2, 3};
  for (const B kind : kVectorBinaries) {
    CheckOp({Title(kind), Binary{kind, {-1, 6}}, {Floats({6, 1}, values), Floats({6}, values)}, {Like(kF32)}});
  }
  for (int kind = 0; kind < 6; ++kind) {
    CheckOp({Title(kind),
             Compare{static_cast<Compare::Kind>(kind)},
             {Floats({6, 1}, values), Floats({6}, values)},
             {Like(kBool)}});
  }
}

TEST(Binary, QuantizedSumsAtExtremeScales) {
  for (const float scale : {1e-4F, 1e-3F, 0.5F, 255.9F, 256.0F, 1e6F}) {
    for (const B kind : {B::kAdd, B::kSub}) {
      CheckOp({fmt::format("scale {}", scale),
               Binary{kind},
               {Quantized(Random(kI8, {999}), scale, -128), Quantized(Random(kI8, {999}), scale, 127)},
               {Like(kI8, 1, 3)}});
    }
  }
}

TEST(Binary, Integers) {
  const double least = std::numeric_limits<int32_t>::min();
  const double greatest = std::numeric_limits<int32_t>::max();
  const Tensor a = Ints({7, -7, 7, least});
  const Tensor b = Ints({2, 2, -2, -1});
  const Tensor longs = Values(kI64, {1}, {-0x1p63});
  const OpCase cases[] = {
      {"add wraps", Binary{B::kAdd}, {a, b}, {Ints({9, -5, 5, greatest})}},
      {"mul wraps", Binary{B::kMul}, {a, b}, {Ints({14, -14, -14, least})}},
      {"max", Binary{B::kMaximum}, {a, b}, {Ints({7, 2, 7, -1})}},
      {"clamped", Binary{B::kSub, {0, 6}}, {a, b}, {Ints({5, 0, 6, 0})}},
      {"div", Binary{B::kDiv}, {a, b}, {Ints({3, -3, -3, least})}},
      {"floor div", Binary{B::kFloorDiv}, {a, b}, {Ints({3, -4, -4, least})}},
      {"floor mod", Binary{B::kFloorMod}, {a, b}, {Ints({1, 1, -1, 0})}},
      {"least int64", Binary{B::kDiv}, {longs, Values(kI64, {1}, {-1})}, {longs}},
      {"by zero", Binary{B::kDiv}, {a, Ints({0})}, {Like(kI32)}, "divided by 0"},
  };
  for (const OpCase& c : cases) CheckOp(c);
}

TEST(CompareAndSelect, FastKernels) {
  for (const auto& [a, b] : BroadcastCases()) {
    const Compare op{static_cast<Compare::Kind>(RandomInt(0, 5))};
    CheckOp({Title(op.kind, a, b), op, {Random(kF32, a), Random(kF32, b)}, {Like(kBool)}});
    CheckOp({Title(op.kind, a, b), op, {Random(kI32, a), Random(kI32, b)}, {Like(kBool)}});
    CheckOp({Title(0, a, b), Select{}, {Random(kBool, a), Random(kF32, b), Random(kF32, a)}, {Like(kF32)}});
  }
  for (int kind = 0; kind < 6; ++kind) {
    const Compare op{static_cast<Compare::Kind>(kind)};
    const Tensor x = Quantized(Random(kI8, {3, 200}), 0.1F, -7);
    const Operand limit = Constant(Quantized(Values(kI8, {}, {12}), 0.2F, 2));
    CheckOp({"with a constant", op, {x, limit}, {Like(kBool)}});
    CheckOp({"of a constant", op, {limit, x}, {Like(kBool)}});
  }
  CheckOp({"by rows", Select{true}, {Random(kBool, {9}), Random(kF32, {9, 9}), Random(kF32, {9, 9})}, {Like(kF32)}});
}

TEST(ConvertAndCast, FastKernels) {
  const Tensor wild = Floats({10}, {kNaN, kInf, -kInf, 3e9, -3e9, 300.7, -300.7, 0.5, 1.5, -2.5});
  for (const DType to : {kF32, kI8, kU8, kI32}) {
    for (const DType from : {kF32, kI8, kU8, kI32}) {
      const std::string name = fmt::format("{} to {}", from, to);
      CheckOp({name, Cast{}, {Random(from, {333}, -400, 400)}, {Like(to)}});
      if (from != kI32 && to != kI32) CheckOp({name, Convert{}, {RandomOf(from, {333})}, {OutputOf(to)}});
    }
    CheckOp({"bools", Cast{}, {Random(kBool, {77})}, {Like(to)}});
    CheckOp({"longs", Cast{}, {Random(kI64, {77}, -1e12, 1e12)}, {Like(to)}});
    CheckOp({"wild cast", Cast{}, {wild}, {Like(to)}});
  }
  CheckOp({"wild",
           Convert{},
           {wild},
           {Quantized(Values(kI8, {10}, {-128, 127, -128, 127, -128, 127, -128, 1, 3, -1}), 1, 1)}});
  CheckOp({"to int16", Convert{}, {RandomOf(kF32, {99})}, {Like(kI16, 2e-4F, 5)}});
  CheckOp({"from int16", Convert{}, {Quantized(Random(kI16, {99}), 2e-4F, 5)}, {Like(kF32)}, "", 0});
  CheckOp({"sign only", Convert{}, {Quantized(Random(kU8, {99}), 0.5F, 130)}, {Like(kI8, 0.5F, 2)}});
}

TEST(Convert, WidensEveryFloat16) {
  const FloatMode mode;
  std::vector<uint16_t> halves;
  std::vector<double> reals;
  for (int bits = 0; bits < 65536; ++bits) {
    const int exponent = (bits >> 10) & 31;
    const int mantissa = bits & 1023;
    const double finite = exponent == 0 ? std::ldexp(mantissa, -24) : std::ldexp(1024 + mantissa, exponent - 25);
    halves.push_back(static_cast<uint16_t>(bits));
    reals.push_back((bits >= 32768 ? -1 : 1) * (exponent < 31 ? finite : mantissa == 0 ? kInf : kNaN));
  }
  CheckOp({"all", Convert{}, {Tensor::Of(kF16, {65536}, halves)}, {Floats({65536}, reals)}, "", 0});
}

// Runs a Binary in place, a few pixels at a time, with x as input number `operand`.
void CheckPointwise(const Binary& op, int operand, DType dtype, const Shape& shape, const Shape& other_shape,
                    bool constant) {
  SCOPED_TRACE(Title(op.kind, shape, other_shape));
  const Tensor original = RandomOf(dtype, shape);
  PlanValue x{original};
  PlanValue other{RandomOf(dtype, other_shape), constant};
  const Node source{op};
  PlanNode node{&source, {&x, &other}};
  if (operand == 1) std::swap(node.inputs[0], node.inputs[1]);
  PlanValue y{Evaluate(op, {{node.inputs[0], node.inputs[1]}}, {{OutputOf(dtype)}})[0]};
  node.outputs = {&y};
  ThreadPool pool(1);
  cpu::WeightCache weights;
  for (const cpu::Isa isa : cpu::SupportedIsas()) {
    const cpu::Pointwise pointwise = MakePointwise(node, operand, cpu::Context{isa, pool, weights});
    ASSERT_TRUE(pointwise.apply);
    ASSERT_EQ(pointwise.other, other_shape == shape ? &other : nullptr);
    const Tensor data = original.Clone();
    for (int64_t pixel = 0, pixels = 1; pixel < shape[0]; pixel += pixels, pixels *= 3) {
      const int64_t offset = pixel * shape[1] * SizeOf(dtype);
      const void* second = pointwise.other != nullptr ? other.as<char>() + offset : nullptr;
      pointwise.apply(data.as<char>() + offset, second, data.as<char>() + offset, std::min(pixels, shape[0] - pixel));
    }
    EXPECT_EQ(std::memcmp(data.data, y.data, y.bytes()), 0) << NameOf(isa);
  }
}

TEST(Ranged, MatchesThePortableKernels) {
  const auto end = [](double real) { return Constant(Floats({}, {real})); };
  for (int i = 0; i < 27; ++i) {
    const Shape shape{RandomInt(1, 300)};
    const LevelScheme scheme{static_cast<LevelScheme::Kind>(i % 3)};
    const double low = -0.5 * static_cast<double>(RandomInt(0, 255));
    std::vector<double> quarters(shape[0]);  // Steps of a half make ties of the odd ones.
    for (double& x : quarters) x = static_cast<double>(RandomInt(-600, 600)) / 4;
    quarters[0] = std::numeric_limits<double>::quiet_NaN();
    CheckOp({"quantize",
             QuantizeToRange{scheme, static_cast<Tie>(i / 3 % 3)},
             {Floats(shape, quarters), end(low), end(low + 127.5)},
             {Like(kU8), Like(kF32), Like(kF32)}});
    CheckOp({"dequantize", DequantizeFromRange{scheme}, {Random(kU8, shape), end(low), end(3)}, {Like(kF32)}});
    const double wide = std::ldexp(1.37, i - 3);
    const double most = std::min(2e9, 4e9 / wide);
    CheckOp({"shrink",
             ChangeRange{},
             {Random(kI32, shape, -most, most), end(-wide), end(wide), end(low / 50), end(1.5)},
             {Like(kU8)}});
  }
}

TEST(Pointwise, RunsInPlaceOnAnyPixels) {
  for (const int64_t channels : {1, 3, 8, 16, 24, 37, 600}) {
    for (const DType dtype : {kF32, kI8}) {
      for (const Shape& other : {Shape{}, Shape{1, channels}, Shape{100, channels}}) {
        for (int form = 0; form < 4; ++form) {
          CheckPointwise(Binary{kVectorBinaries[RandomInt(0, 7)]}, form % 2, dtype, {100, channels}, other, form >= 2);
        }
      }
    }
  }
}

}  // namespace
}  // namespace tl::test
