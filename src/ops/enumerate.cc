#include "ops/enumerate.h"

#include <bit>
#include <cmath>
#include <cstring>
#include <deque>
#include <unordered_map>
#include <utility>

#include "ops/integer_list.h"
#include "ops/reduce.h"
#include "ops/strided_copy.h"

namespace tl {
namespace {

template <class T>
int64_t RangeLength(T start, T limit, T step) {
  Require((step > 0 && start <= limit) || (step < 0 && start >= limit), "steps of {} do not lead from {} to {}", step,
          start, limit);
  const auto checked = [&](auto length) {
    Require(static_cast<double>(length) < 0x1p48, "the range from {} to {} in steps of {} is too long", start, limit,
            step);
    return static_cast<int64_t>(length);
  };
  if constexpr (std::is_floating_point_v<T>) {
    return checked(std::ceil(std::abs((limit - start) / step)));
  } else {
    const uint64_t distance =
        static_cast<uint64_t>(std::max(start, limit)) - static_cast<uint64_t>(std::min(start, limit));
    const uint64_t stride = step > 0 ? static_cast<uint64_t>(step) : 0 - static_cast<uint64_t>(step);
    return checked(distance / stride + (distance % stride != 0 ? 1 : 0));
  }
}

// Calls visit(i) for each element of a real or bool tensor that is not zero.
template <class Visit>
void ForEachNonZero(const Tensor& x, const Visit& visit) {
  const int64_t size = SizeOf(x.dtype);
  const int64_t bytes = x.bytes();
  const uint64_t element =
      ~uint64_t{0} >> (64 - 8 * size + (IsFloat(x.dtype) ? 1 : 0));  // A float's sign does not count.
  uint64_t mask = 0;
  for (int64_t at = 0; at < 8; at += size) mask |= element << (8 * at);
  const int shift = std::countr_zero(static_cast<uint64_t>(8 * size));
  for (int64_t at = 0; at < bytes; at += 8) {
    uint64_t word = 0;
    if (bytes - at >= 8) {
      std::memcpy(&word, x.as<std::byte>() + at, 8);
    } else {
      CopyBytes(&word, x.as<std::byte>() + at, bytes - at);
    }
    for (word &= mask; word != 0;) {
      const int lane = std::countr_zero(word) >> shift;
      visit((8 * at >> shift) + lane);
      word &= ~(element << (lane << shift));
    }
  }
}

// 0 and -0 are equal.
std::string_view KeyAt(const Tensor& x, int64_t i) {
  if (x.dtype == DType::kString) return x.as<StringRef>()[i].view();
  const int64_t size = SizeOf(x.dtype);
  const std::string_view bytes(x.as<char>() + i * size, static_cast<size_t>(size));
  const bool zero = IsFloat(x.dtype) && (bytes.back() & 0x7f) == 0 && bytes.find_first_not_of('\0') >= bytes.size() - 1;
  return zero ? "" : bytes;
}

std::string SliceKeyAt(const Tensor& x, const AxisSplit& split, int64_t index) {
  std::string key;
  for (int64_t i = 0; i < split.outer * split.inner; ++i) {
    const std::string_view part = KeyAt(x, (i / split.inner * split.length + index) * split.inner + i % split.inner);
    key.append(std::to_string(part.size())).append(":").append(part);
  }
  return key;
}

// Output 0 gets these slices of input 0.
void TakeSlices(RunContext& context, int axis, const std::vector<int64_t>& indices) {
  const Tensor& x = context.input(0);
  const auto [outer, length, inner] = AxisSplit::At(x.shape, axis);
  Shape shape = x.shape;
  shape[axis] = std::ssize(indices);
  const Tensor& y = context.AllocateOutput(0, shape);
  for (int64_t i = 0; inner > 0 && i < outer * shape[axis]; ++i) {
    CopyElements(y, i * inner, x, (i / shape[axis] * length + indices[i % shape[axis]]) * inner, inner);
  }
}

void StoreList(RunContext& context, int output, const std::vector<int64_t>& list) {
  const Tensor& y = context.AllocateOutput(output, {std::ssize(list)});
  for (int64_t i = 0; i < std::ssize(list); ++i) StoreIndex(y, i, list[i]);
}

}  // namespace

void Range::Infer(InferContext& context) const {
  context.ExpectInputs(3);
  const DType dtype = context.input(0).dtype;
  for (int i = 0; i < 3; ++i) ExpectElement(context, i);
  const auto length = [&]<class T>(T) {
    return RangeLength(*context.input_value(0).as<T>(), *context.input_value(1).as<T>(),
                       *context.input_value(2).as<T>());
  };
  if (dtype == DType::kF32) return context.SetOutput(0, dtype, {length(float{})});
  if (dtype == DType::kF64) return context.SetOutput(0, dtype, {length(double{})});
  context.SetOutput(0, dtype, {IndexType(context.input(0)) == DType::kI32 ? length(int32_t{}) : length(int64_t{})});
}

void Range::Run(RunContext& context) const {
  const Tensor& y = context.output();
  const auto count_up = [&]<class T>(T* values) {
    values[0] = *context.input(0).as<T>();
    const T step = *context.input(2).as<T>();
    const bool exact = std::is_floating_point_v<T> && multiplies;
    for (int64_t i = 1; i < y.count(); ++i)
      values[i] = exact ? values[0] + static_cast<T>(i) * step : values[i - 1] + step;
  };
  if (y.dtype == DType::kF32) return count_up(y.as<float>());
  if (y.dtype == DType::kF64) return count_up(y.as<double>());
  y.dtype == DType::kI32 ? count_up(y.as<int32_t>()) : count_up(y.as<int64_t>());
}

void Where::Infer(InferContext& context) const {
  context.ExpectInputs(1);
  const DType dtype = context.input(0).dtype;
  if (dtype > DType::kBool) Unsupported("the condition is {}, expected bool or real numbers", dtype);
  context.SetDynamicOutput(0, DType::kI64);
}

void Where::Run(RunContext& context) const {
  const Tensor& x = context.input(0);
  int64_t count = 0;
  ForEachNonZero(x, [&](int64_t /*i*/) { ++count; });
  int64_t* position = context.AllocateOutput(0, {count, x.rank()}).as<int64_t>();
  if (x.rank() == 0) return;
  Shape place = Shape::Filled(x.rank(), 0);
  int64_t last = 0;
  ForEachNonZero(x, [&, rank = x.rank()](int64_t i) {
    int64_t carry = i - std::exchange(last, i);
    for (int axis = rank - 1; axis >= 0; --axis) {
      const int64_t index = place[axis] + carry;
      carry = index < x.shape[axis] ? 0 : index / x.shape[axis];
      position[axis] = place[axis] = index - carry * x.shape[axis];
    }
    position += rank;
  });
}

void Unique::Infer(InferContext& context) const {
  context.ExpectInputs(1, 2);
  const TensorType& x = context.input(0);
  const Shape axes = context.has_input(1) && context.input(1).count() > 0 ? ListOf(context.input_value(1)) : Shape{};
  Require(axes.rank() <= 1, "it has {} axes, expected one or none", axes.rank());
  const int axis = axes.rank() == 1 ? x.shape.Axis(axes[0]) : context.input(0, 1).shape.Axis(0);
  context.SetDynamicOutput(0, x.dtype);
  context.SetOutput(1, IndexType(context.output(1)), {x.shape[axis]});
  if (context.output_count() > 2) context.SetDynamicOutput(2, IndexType(context.output(2)));
}

void Unique::Run(RunContext& context) const {
  const Tensor& x = context.input(0);
  const int axis = x.rank() > 1 ? x.shape.Axis(ScalarOf(context.input(1))) : 0;
  const auto split = AxisSplit::At(x.shape, axis);
  std::deque<std::string> slice_keys;
  std::unordered_map<std::string_view, int64_t> numbers;
  std::vector<int64_t> firsts;
  std::vector<int64_t> counts;
  for (int64_t i = 0; i < split.length; ++i) {
    const std::string_view key = x.rank() == 1 ? KeyAt(x, i) : slice_keys.emplace_back(SliceKeyAt(x, split, i));
    const auto [entry, is_new] = numbers.try_emplace(key, std::ssize(firsts));
    if (is_new) {
      firsts.push_back(i);
      counts.push_back(0);
    }
    ++counts[entry->second];
    StoreIndex(context.output(1), i, entry->second);
  }
  TakeSlices(context, axis, firsts);
  if (context.output_count() > 2) StoreList(context, 2, counts);
}

void ListDifference::Infer(InferContext& context) const {
  context.ExpectInputs(2);
  Require(context.input(0, 1).dtype == context.input(1, 1).dtype, "the lists are {} and {}", context.input(0).dtype,
          context.input(1).dtype);
  context.SetDynamicOutput(0, context.input(0).dtype);
  context.SetDynamicOutput(1, IndexType(context.output(1)));
}

void ListDifference::Run(RunContext& context) const {
  const Tensor& x = context.input(0);
  std::unordered_map<std::string_view, int64_t> unwanted;
  for (int64_t i = 0; i < context.input(1).count(); ++i) unwanted.try_emplace(KeyAt(context.input(1), i), i);
  std::vector<int64_t> kept;
  for (int64_t i = 0; i < x.count(); ++i) {
    if (!unwanted.contains(KeyAt(x, i))) kept.push_back(i);
  }
  TakeSlices(context, 0, kept);
  StoreList(context, 1, kept);
}

}  // namespace tl
