// Compare and Select.
#include <compare>
#include <cstring>
#include <functional>

#include "ops/elementwise.h"
#include "ops/fixed_point.h"
#include "ops/operand_blocks.h"

namespace tl {
namespace {

using enum Compare::Kind;

bool Holds(Compare::Kind kind, std::partial_ordering order) {
  // clang-format off
  switch (kind) {
    case kEqual: return std::is_eq(order);
    case kNotEqual: return std::is_neq(order);
    case kLess: return std::is_lt(order);
    case kLessEqual: return std::is_lteq(order);
    case kGreater: return std::is_gt(order);
    default: return std::is_gteq(order);
  }
  // clang-format on
}

// Compares a_key(a) with b_key(b).
template <class Wide, class Key = std::identity>
void CompareNumbers(Compare::Kind kind, const RunContext& context, const Key& a_key = {}, const Key& b_key = {}) {
  const NumberFormat stored(context.input(0).dtype);
  MapPairs<Wide>(context, {stored, stored, NumberFormat(DType::kBool)}, [&](Wide* a, const Wide* b, int64_t count) {
    for (int64_t i = 0; i < count; ++i) a[i] = Holds(kind, a_key(a[i]) <=> b_key(b[i])) ? 1 : 0;
  });
}

auto In256ths(const TensorType& type) {
  return [multiplier = FixedMultiplier::Of(type.scale()), zero_point = type.zero_point()](int64_t stored) {
    return multiplier.Apply(static_cast<int32_t>(stored - zero_point) * 256);
  };
}

void CompareStrings(Compare::Kind kind, const RunContext& context) {
  const Tensor& y = context.output();
  OperandBlocks left(context.input(0), y.shape);
  OperandBlocks right(context.input(1), y.shape);
  ForBlocks(y.count(), [&](int64_t first, int64_t count) {
    const auto* a = left.Read<StringRef>(first, count);
    const auto* b = right.Read<StringRef>(first, count);
    uint8_t* holds = y.as<uint8_t>() + first;
    if (kind > kNotEqual) {
      for (int64_t i = 0; i < count; ++i) holds[i] = Holds(kind, a[i].view() <=> b[i].view()) ? 1 : 0;
    } else {
      // Lengths decide most of these, with no call to compare characters.
      for (int64_t i = 0; i < count; ++i) holds[i] = (a[i].view() == b[i].view()) == (kind == kEqual) ? 1 : 0;
    }
  });
}

template <size_t kSize>
void Choose(const uint8_t* condition, const std::byte* yes, const std::byte* no, int64_t count, std::byte* to) {
  for (int64_t i = 0; i < count; ++i) std::memcpy(to + i * kSize, (condition[i] != 0 ? yes : no) + i * kSize, kSize);
}

}  // namespace

bool Compare::Mismatches(const Shape& a, const Shape& b) const {
  for (int back = 1; any_shapes && back <= std::min(a.rank(), b.rank()); ++back) {
    const int64_t left = a[a.rank() - back];
    const int64_t right = b[b.rank() - back];
    if (left != right && left != 1 && right != 1) return true;
  }
  return false;
}

void Compare::Infer(InferContext& context) const {
  context.ExpectInputs(2);
  const TensorType& a = context.input(0);
  const TensorType& b = context.input(1);
  if (a.dtype != DType::kString) ExpectTypes(a, kReals | kBools);
  context.ExpectType(1, a.dtype);
  ExpectSameFamily(a, b);
  context.SetOutput(0, DType::kBool, Mismatches(a.shape, b.shape) ? Shape{} : Broadcast(a.shape, b.shape));
}

void Compare::Run(RunContext& context) const {
  const Tensor& a = context.input(0);
  if (Mismatches(a.shape, context.input(1).shape)) {
    *context.output().as<uint8_t>() = kind == kNotEqual ? 1 : 0;
    return;
  }
  if (a.dtype == DType::kString) return CompareStrings(kind, context);
  if (IsQuantized(a)) return CompareNumbers<int64_t>(kind, context, In256ths(a), In256ths(context.input(1)));
  IsFloat(a.dtype) ? CompareNumbers<double>(kind, context) : CompareNumbers<int64_t>(kind, context);
}

Shape Select::ConditionShape(const Shape& condition, const Shape& values) const {
  if (!by_rows || condition.rank() != 1 || values.rank() <= 1) return condition;
  Shape column = Shape::Filled(values.rank(), 1);
  column[0] = condition[0];
  return column;
}

void Select::Infer(InferContext& context) const {
  context.ExpectInputs(3);
  context.ExpectType(0, DType::kBool);
  const Shape& condition = context.input(0).shape;
  const TensorType& yes = context.input(1);
  const TensorType& no = context.input(2);
  context.ExpectType(2, yes.dtype);
  const bool single = condition.count() == 1 && yes.count() == 1 && no.count() == 1;
  if (by_rows && !single) {
    Require(yes.shape == no.shape, "the choices have shapes {} and {}, expected one shape", yes.shape, no.shape);
    Require(condition == yes.shape || condition == yes.shape.Part(0, std::min({condition.rank(), yes.rank(), 1})),
            "the condition has shape {}, expected {}, its first dimension or a scalar", condition, yes.shape);
  }
  context.SetOutput(0, yes.dtype, Broadcast(ConditionShape(condition, yes.shape), Broadcast(yes.shape, no.shape)));
}

void Select::Run(RunContext& context) const {
  const Tensor& y = context.output();
  OperandBlocks condition(context.input(0), ConditionShape(context.input(0).shape, y.shape), y.shape);
  OperandBlocks yes(context.input(1), y.shape);
  OperandBlocks no(context.input(2), y.shape);
  const int64_t size = SizeOf(y.dtype);
  const auto choose = size == 1   ? Choose<1>
                      : size == 2 ? Choose<2>
                      : size == 4 ? Choose<4>
                      : size == 8 ? Choose<8>
                                  : Choose<16>;
  ForBlocks(y.count(), [&](int64_t first, int64_t count) {
    choose(condition.Read<uint8_t>(first, count), yes.Read(first, count), no.Read(first, count), count,
           ElementAddress(y, first));
  });
}

}  // namespace tl
