// The ops that move data: their definitions by example, and the fast copies against the portable ones.
#include "op_harness.h"
#include "ops/concat.h"
#include "ops/diagonal.h"
#include "ops/gather.h"
#include "ops/pad.h"
#include "ops/reshape.h"
#include "ops/slice.h"
#include "ops/tile.h"
#include "ops/transpose.h"

namespace tl::test {
namespace {

constexpr DType kSizes[] = {DType::kU8, DType::kI16, DType::kF32, DType::kI64};

Operand List(const std::vector<double>& values) { return Constant(Ints(values)); }
Operand Pairs(const std::vector<double>& values) {
  return Constant(Values(DType::kI32, {std::ssize(values) / 2, 2}, values));
}

// Runs `op` on random data of each element size, followed by `operands`.
void CheckSizes(const Op& op, const Shape& shape, const std::vector<Operand>& operands, int outputs = 1) {
  for (const DType dtype : kSizes) {
    std::vector<Operand> inputs = {Random(dtype, shape, -1e6, 1e6)};
    inputs.insert(inputs.end(), operands.begin(), operands.end());
    CheckOp({.name = inputs[0].tensor.ToString(),
             .op = op,
             .inputs = inputs,
             .outputs = std::vector(outputs, Like(dtype)),
             .tolerance = 0});
  }
}

Shape RandomShape(int64_t largest) {
  Shape shape;
  for (int64_t rank = RandomInt(1, 5); rank > 0; --rank) shape.Append(RandomInt(1, shape.count() > 200 ? 3 : largest));
  return shape;
}

TEST(Copies, Examples) {
  const Tensor x = Iota(DType::kF32, {2, 3});
  const OpCase cases[] = {
      {"transpose", Transpose{}, {x, List({1, 0})}, {Floats({3, 2}, {0, 3, 1, 4, 2, 5})}},
      {"reflect", Pad{Pad::Mode::kReflect}, {Iota(DType::kF32, {3}), Pairs({2, 1})}, {Floats({6}, {2, 1, 0, 1, 2, 1})}},
      {"symmetric",
       Pad{Pad::Mode::kSymmetric},
       {Iota(DType::kF32, {3}), Pairs({2, 1})},
       {Floats({6}, {1, 0, 0, 1, 2, 2})}},
      {"zero point",
       Pad{},
       {Quantized(Iota(DType::kI8, {2}), 1, -5), Pairs({1, 1})},
       {Quantized(Values(DType::kI8, {4}, {-5, 0, 1, -5}), 1, -5)}},
      {"pad nothing", Pad{}, {Floats({0}, {}), Pairs({1, 1}), Floats({}, {7})}, {Floats({2}, {7, 7})}},
      {"backwards",
       StridedSlice{.end_mask = 2, .shrink_mask = 1},
       {x, List({-1, 2}), List({0, 0}), List({1, -2})},
       {Floats({2}, {5, 3})}},
      {"fed begin", Slice{}, {x, Ints({1, 1}), List({1, 2})}, {Floats({1, 2}, {4, 5})}},
      {"depth", DepthToSpace{2}, {Iota(DType::kF32, {1, 1, 2, 4})}, {Floats({1, 2, 4, 1}, {0, 1, 4, 5, 2, 3, 6, 7})}},
      {"fixed size", Reshape{}, {x, List({4, 2})}, {Like(DType::kF32)}, "[2, 3] to [4, 2]"},
  };
  for (const OpCase& c : cases) CheckOp(c);
}

TEST(Copies, RunsOfEveryLength) {
  for (const int64_t width : {1, 2, 3, 5, 8, 15, 16, 17, 31, 33, 64, 65, 128, 129, 300, 4100}) {
    CheckSizes(Slice{}, {3, width + 2}, {List({0, 1}), List({3, static_cast<double>(width)})});
    CheckSizes(Pad{}, {3, 2}, {Pairs({0, 1, static_cast<double>(width), 1})});
  }
}

TEST(Copies, TransposesMatrices) {
  for (const int64_t side : {2, 3, 4, 5, 8, 13, 16, 37, 64, 131}) {
    CheckSizes(Transpose{}, {2, side, 150}, {List({0, 2, 1})});
    CheckSizes(Transpose{}, {2, 150, side}, {List({0, 2, 1})});
  }
  CheckSizes(Transpose{}, {3, 101, 230}, {List({1, 2, 0})});
  CheckSizes(Transpose{}, {5, 70, 301}, {List({2, 1, 0})});
}

TEST(Copies, RandomShapes) {
  for (int trial = 0; trial < 25; ++trial) {
    const Shape shape = RandomShape(20);
    std::vector<double> permutation;
    std::vector<double> margins;
    std::vector<double> multiples;
    for (int axis = 0; axis < shape.rank(); ++axis) {
      permutation.insert(permutation.begin() + RandomInt(0, axis), axis);
      for (int side = 0; side < 2; ++side) margins.push_back(static_cast<double>(RandomInt(0, 1)));
      multiples.push_back(static_cast<double>(RandomInt(1, 2)));
    }
    CheckSizes(Transpose{}, shape, {List(permutation)});
    CheckSizes(Reverse{}, shape, {List({permutation[0]})});
    CheckSizes(Pad{trial % 2 == 0 ? Pad::Mode::kConstant : Pad::Mode::kSymmetric}, shape, {Pairs(margins)});
    CheckSizes(Tile{}, shape, {List(multiples)});
  }
}

TEST(Copies, ShareLargeTensorsAmongThreads) {
  const Shape image = {1, 96, 90, 12};
  CheckSizes(Pad{}, image, {Pairs({0, 0, 1, 2, 0, 3, 0, 5})});
  CheckSizes(Pad{Pad::Mode::kReflect}, image, {Pairs({0, 0, 4, 4, 4, 4, 0, 0})});
  CheckSizes(Split{}, image, {List({3}), List({1, -1, 4})}, 3);
  CheckSizes(Split{}, image, {List({1})}, 2);
  CheckSizes(DepthToSpace{2}, image, {});
  CheckSizes(SpaceToBatch{}, image, {List({2, 4}), Pairs({0, 2, 1, 1})});
  CheckSizes(BroadcastTo{}, {3000, 1}, {List({2, 3000, 21})});
  CheckSizes(MatrixDiag{}, {3, 200}, {});
  for (const int64_t axis : {0, 3}) {
    CheckOp({"concat", Concat{axis}, {Random(DType::kF32, image), Random(DType::kF32, image)}, {Like(DType::kF32)}});
  }
}

TEST(Gather, RowsOfEverySize) {
  for (const int64_t inner : {1, 3, 16, 70, 1100}) {
    CheckSizes(Gather{.axis = 1}, {3, 7, inner}, {Random(DType::kI32, {2, 11}, 0, 6)});
    CheckSizes(Gather{.axis = 2, .batch_dims = 1}, {2, 3, 7, inner}, {Random(DType::kI64, {2, 9}, 0, 6)});
  }
}

TEST(Gather, ChecksAllOfAWideIndex) {
  CheckOp({"2^32",
           Gather{},
           {Iota(DType::kF32, {3}), Values(DType::kI64, {1}, {0x1p32})},
           {Like(DType::kF32)},
           "index 4294967296"});
}

}  // namespace
}  // namespace tl::test
