// Pooling and resizing: their definitions by example, and the fast kernels against the portable ones.
#include <limits>

#include "op_harness.h"
#include "ops/patches.h"
#include "ops/pool.h"
#include "ops/resize.h"

namespace tl::test {
namespace {

using enum Pool::Kind;

constexpr int64_t kChannels[] = {1, 2, 3, 4, 7, 16, 21, 67, 260};

PoolWindow Square(int64_t size, int64_t stride, bool same) {
  const Window window{.stride = stride, .same = same};
  return {window, window, size, size};
}

PoolWindow RandomWindow() {
  const bool same = RandomInt(0, 1) == 1;
  return {{.stride = RandomInt(1, 3), .same = same},
          {.stride = RandomInt(1, 4), .same = same},
          RandomInt(1, 6),
          RandomInt(1, 6)};
}

void CheckImage(const Op& op, DType dtype, const Shape& shape, const std::vector<Operand>& operands = {}) {
  const bool real = dtype == DType::kF32;
  std::vector<Operand> inputs = {real ? Random(dtype, shape, -1, 2) : Quantized(Random(dtype, shape), 0.05F, 3)};
  inputs.insert(inputs.end(), operands.begin(), operands.end());
  CheckOp({inputs[0].tensor.ToString(), op, inputs, {real ? Like(dtype) : Like(dtype, 0.05F, 3)}});
}

void CheckPools(const PoolWindow& window, const Shape& shape, const Clamp& clamp = {}) {
  for (const DType dtype : {DType::kF32, DType::kI8, DType::kU8}) {
    for (const Pool::Kind kind : {kMax, kAverage}) CheckImage(Pool{kind, window, clamp}, dtype, shape);
  }
  CheckImage(Pool{kL2, window, clamp}, DType::kF32, shape);
  CheckImage(Pool{kAverage, window, clamp}, DType::kI16, shape);
}

TEST(Pool, Examples) {
  const double nan = std::numeric_limits<double>::quiet_NaN();
  const PoolWindow pair{{}, {.stride = 2, .same = true}, 1, 2};
  const OpCase cases[] = {
      {"padding does not count",
       Pool{kAverage, pair},
       {Floats({1, 1, 3, 1}, {1, 2, 5})},
       {Floats({1, 1, 2, 1}, {1.5, 5})}},
      {"halves round away from zero",
       Pool{kAverage, pair},
       {Values(DType::kI8, {1, 1, 4, 1}, {2, 3, -2, -3})},
       {Values(DType::kI8, {1, 1, 2, 1}, {3, -3})}},
      {"NaN is passed over",
       Pool{kMax, pair},
       {Floats({1, 1, 4, 1}, {nan, 2, 3, nan})},
       {Floats({1, 1, 2, 1}, {2, 3})}},
      {"only padding",
       Pool{kMax, {{.pad_before = 1}, {}, 1, 1}},
       {Floats({1, 1, 1, 1}, {1})},
       {Like(DType::kF32)},
       "only padding"},
      {"a tie",
       MaxPoolWithArgmax{Square(2, 2, false)},
       {Floats({1, 2, 2, 1}, {0, 7, 7, 1})},
       {Floats({1, 1, 1, 1}, {7}), Floats({1, 1, 1, 1}, {2})}},
      {"unpool",
       MaxUnpool{2, 2},
       {Floats({1, 1, 1, 1}, {7}), Floats({1, 1, 1, 1}, {2.1})},
       {Floats({1, 2, 2, 1}, {0, 0, 7, 0})}},
  };
  for (const OpCase& c : cases) CheckOp(c);
}

TEST(Pool, RandomWindows) {
  for (const int64_t channels : kChannels) {
    CheckPools(RandomWindow(), {2, RandomInt(1, 9), RandomInt(1, 9), channels});
    CheckPools(RandomWindow(), {1, RandomInt(6, 9), RandomInt(20, 30), channels}, {0.25, 1});
  }
}

TEST(Pool, LargeWindows) {
  for (const int64_t channels : {3, 70}) {
    CheckPools(Square(9, 1, true), {1, 10, 13, channels}, {0.25, 1.5});
    CheckPools(Square(12, 12, false), {2, 12, 12, channels});
    CheckPools(Square(9, 2, true), {1, 11, 40, channels});
  }
  CheckPools(Square(181, 1, false), {1, 181, 181, 4});
  CheckPools(Square(3, 2, true), {1, 60, 60, 24});
}

TEST(Pool, ArgmaxAndUnpool) {
  for (const int64_t channels : kChannels) {
    const Shape shape = {2, 7, 9, channels};
    CheckOp({"argmax",
             MaxPoolWithArgmax{RandomWindow()},
             {Random(DType::kF32, shape)},
             {Like(DType::kF32), Like(DType::kF32)},
             "",
             0});
    const std::vector<int64_t> few = Random(DType::kI32, shape, 0, 3).Integers();
    CheckOp({"offsets",
             MaxPoolWithOffsets{RandomWindow(), RandomInt(0, 1) == 1},
             {Floats(shape, {few.begin(), few.end()})},
             {Like(DType::kF32), Like(DType::kI64)}});
    CheckImage(MaxUnpool{2, 3}, DType::kF32, shape, {Random(DType::kF32, shape, -1, 7)});
  }
}

TEST(Resize, Examples) {
  const Tensor x = Floats({1, 1, 2, 1}, {0, 12});
  const Operand size = Constant(Ints({1, 4}));
  CheckOp({"plain", Resize{}, {x, size}, {Floats({1, 1, 4, 1}, {0, 6, 12, 12})}});
  CheckOp({"corners", Resize{.align_corners = true}, {x, size}, {Floats({1, 1, 4, 1}, {0, 4, 8, 12})}});
  CheckOp({"centres", Resize{.half_pixel_centers = true}, {x, size}, {Floats({1, 1, 4, 1}, {0, 3, 9, 12})}});
  CheckOp({"nearest", Resize{Resize::Mode::kNearest}, {x, size}, {Floats({1, 1, 4, 1}, {0, 0, 12, 12})}});
}

TEST(Resize, RandomSizes) {
  for (const int64_t channels : kChannels) {
    for (const DType dtype : {DType::kF32, DType::kI8, DType::kU8}) {
      for (const Resize::Mode mode : {Resize::Mode::kBilinear, Resize::Mode::kNearest}) {
        const int64_t kind = RandomInt(0, 2);
        CheckImage(Resize{mode, kind == 1, kind == 2}, dtype, {2, RandomInt(1, 12), RandomInt(1, 20), channels},
                   {Constant(Random(DType::kI32, {2}, 1, channels < 30 ? 60 : 12))});
      }
    }
  }
}

}  // namespace
}  // namespace tl::test
