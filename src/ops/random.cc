#include "ops/random.h"

#include <limits>
#include <numeric>
#include <random>

#include "base/checked.h"
#include "ops/integer_list.h"
#include "ops/numbers.h"
#include "ops/reshape.h"
#include "ops/strided_copy.h"
#include "ops/variable.h"

namespace tl {
namespace {

using Distribution = RandomFill::Distribution;

uint32_t Low(uint64_t x) { return static_cast<uint32_t>(x); }
uint32_t High(uint64_t x) { return static_cast<uint32_t>(x >> 32); }
uint64_t JoinWords(uint32_t low, uint32_t high) { return uint64_t{high} << 32 | low; }

struct Generator final : Resource {
  bool seeded = false;
  Philox philox;
};

void CheckAlgorithm(const Tensor& algorithm) {
  constexpr int64_t kPhilox = 1;
  constexpr int64_t kAny = 3;
  const int64_t number = ScalarOf(algorithm);
  if (number != kPhilox && number != kAny) Unsupported("it asks for algorithm {}, and only Philox is known", number);
}

void WriteKeyAndCounter(const Philox& philox, const Tensor& key, const Tensor& counter) {
  *key.as<uint64_t>() = philox.key;
  counter.as<uint64_t>()[0] = philox.position;
  counter.as<uint64_t>()[1] = philox.stream;
}

void FillIntegers(const RunContext& context, bool bounded, RandomWords words) {
  const Tensor& y = context.output();
  const bool wide = SizeOf(y.dtype) == 8;
  const int64_t least = bounded ? ScalarOf(context.input(1)) : 0;
  const int64_t limit = bounded ? ScalarOf(context.input(2)) : 1;
  Require(least < limit || y.count() == 0, "the range from {} to {} is empty", least, limit);
  const uint64_t range = static_cast<uint64_t>(limit) - static_cast<uint64_t>(least);
  for (int64_t i = 0; i < y.count(); ++i) {
    uint64_t bits = words.Next();
    if (wide) bits = JoinWords(Low(bits), words.Next());
    if (bounded) bits = static_cast<uint64_t>(least) + bits % range;
    if (wide) {
      y.as<uint64_t>()[i] = bits;
    } else {
      y.as<uint32_t>()[i] = Low(bits);
    }
  }
}

// It has as many bits as the fraction of `dtype`.
double Uniform(DType dtype, RandomWords& words) {
  if (dtype == DType::kF64) return words.Double();
  if (dtype == DType::kF32) return words.Float();
  return dtype == DType::kF16 ? (words.Next() & 0x3FF) * 0x1p-10 : (words.Next() & 0x7F) * 0x1p-7;
}

// Each group of numbers has a part of the stream to itself.
void FillTruncated(const Philox& start, bool wide, int64_t first, int64_t count, double* numbers) {
  const int64_t group = wide ? 2 : 4;
  for (int64_t i = 0; i < count; i += group) {
    RandomWords words(start.Skipped(static_cast<uint64_t>(first + i) * RandomStream::kBlocksPerNumber / 4));
    for (int64_t found = 0; found < group;) {
      for (const double x : words.Normals(wide)) {
        if (std::abs(x) < 2 && found < group) numbers[i + found++] = x;
      }
    }
  }
}

// Turns logits into running totals of the odds. A logit that is not finite has none.
void AccumulateOdds(std::vector<double>& logits) {
  double largest = std::numeric_limits<double>::lowest();
  for (const double logit : logits) {
    if (std::isfinite(logit)) largest = std::max(largest, logit);
  }
  double total = 0;
  for (double& logit : logits) {
    if (std::isfinite(logit)) total += std::exp(logit - largest);
    logit = total;
  }
}

}  // namespace

Philox Philox::Unpredictable() {
  std::random_device device;
  std::uniform_int_distribution<uint64_t> any;
  return {any(device), any(device)};
}

Philox::Block Philox::Next() {
  Block x = {Low(position), High(position), Low(stream), High(stream)};
  *this = Skipped(1);
  for (uint32_t round = 0; round < kRounds; ++round) {
    const uint64_t first = uint64_t{kMultipliers[0]} * x[0];
    const uint64_t second = uint64_t{kMultipliers[1]} * x[2];
    x = {High(second) ^ x[1] ^ (Low(key) + round * kKeySteps[0]), Low(second),
         High(first) ^ x[3] ^ (High(key) + round * kKeySteps[1]), Low(first)};
  }
  return x;
}

void RandomStream::ExpectInputs(const InferContext& context, int count) const {
  context.ExpectInputs(name.empty() ? count + 3 : count);
  if (!name.empty()) return;
  context.ExpectType(count, DType::kU64);
  context.ExpectType(count + 1, DType::kU64);
  Require(context.input(count, 1).count() == 1 && context.input(count + 1, 1).count() >= 2,
          "the key and the counter have shapes {} and {}, expected [1] and [2]", context.input(count).shape,
          context.input(count + 1).shape);
}

Philox RandomStream::Take(const RunContext& context, uint64_t blocks) const {
  if (name.empty()) {
    const int key = context.input_count() - 3;
    CheckAlgorithm(context.input(key + 2));
    const uint64_t* counter = context.input(key + 1).as<uint64_t>();
    return {*context.input(key).as<uint64_t>(), counter[1], counter[0]};
  }
  auto& generator = ResourceNamed<Generator>(name, context);
  if (!std::exchange(generator.seeded, true)) {
    generator.philox = seed == 0 && seed2 == 0 ? Philox::Unpredictable()
                                               : Philox{static_cast<uint64_t>(seed), static_cast<uint64_t>(seed2)};
  }
  return std::exchange(generator.philox, generator.philox.Skipped(blocks));
}

Shape GivenShape(const InferContext& context) {
  Require(context.input(0, 1).count() <= kMaxRank, "a shape has {} dimensions", context.input(0).count());
  return Shape(context.input_value(0).Integers());
}

Philox RandomFill::Start(const RunContext& context) const {
  const auto count = static_cast<uint64_t>(context.output().count());
  return stream.Take(context, contiguous ? (count + 3) / 4 : count * RandomStream::kBlocksPerNumber);
}

void RandomFill::Infer(InferContext& context) const {
  stream.ExpectInputs(context, distribution == Distribution::kIntegers ? 3 : 1);
  const DType dtype = context.output().dtype;
  const bool integers = distribution >= Distribution::kBits;
  if (integers ? !IsInteger(dtype) || SizeOf(dtype) < 4 : !IsFloat(dtype)) Unsupported("it cannot make {}", dtype);
  context.SetOutput(0, dtype, GivenShape(context));
}

void RandomFill::Run(RunContext& context) const {
  const Tensor& y = context.output();
  const Philox start = Start(context);
  RandomWords words(start);
  if (!IsFloat(y.dtype)) return FillIntegers(context, distribution == Distribution::kIntegers, words);
  const bool wide = y.dtype == DType::kF64;
  ForBlocks(y.count(), [&](int64_t first, int64_t count) {
    double numbers[kNumberBlock];
    if (distribution == Distribution::kUniform) {
      for (int64_t i = 0; i < count; ++i) numbers[i] = Uniform(y.dtype, words);
    } else if (distribution == Distribution::kNormal) {
      for (int64_t i = 0; i < count; i += 2) std::ranges::copy(words.Normals(wide), numbers + i);
    } else {
      FillTruncated(start, wide, first, count, numbers);
    }
    NumberFormat(y.dtype).Store(numbers, count, ElementAddress(y, first));
  });
}

void Multinomial::Infer(InferContext& context) const {
  stream.ExpectInputs(context, 2);
  ExpectTypes(context.input(0), kFloats);
  const Shape& logits = context.input(0, 2).shape;
  Require(logits[1] > 0, "there are no classes to draw from");
  Require(context.input(1).count() == 1, "the number of samples has shape {}", context.input(1).shape);
  const DType dtype = context.output().dtype == DType::kI32 ? DType::kI32 : DType::kI64;
  context.SetOutput(0, dtype, {logits[0], context.input_value(1).IntegerAt(0)});
}

void Multinomial::Run(RunContext& context) const {
  const Tensor& logits = context.input(0);
  const Tensor& output = context.output();
  if (output.count() == 0) return;
  const int64_t classes = logits.shape[1];
  const int64_t samples = output.shape[1];
  const auto doubles = static_cast<uint64_t>(output.shape[0] * RoundUp(samples, 4));
  RandomWords words(stream.Take(context, 2 * doubles * RandomStream::kBlocksPerNumber));
  std::vector<double> totals(static_cast<size_t>(classes));
  for (int64_t i = 0; i < output.count(); ++i) {
    if (i % samples == 0) {
      NumberFormat(logits.dtype).Load(ElementAddress(logits, i / samples * classes), classes, totals.data());
      AccumulateOdds(totals);
    }
    StoreIndex(output, i, std::ranges::upper_bound(totals, words.Double() * totals.back()) - totals.begin());
  }
}

void Shuffle::Infer(InferContext& context) const {
  stream.ExpectInputs(context, 1);
  const TensorType& x = context.input(0);
  if (x.rank() > 0 && x.count() > 0) CheckedCast<int32_t>(x.shape[0]);
  context.SetOutput(0, x.dtype, x.shape);
}

void Shuffle::Run(RunContext& context) const {
  const Tensor& x = context.input(0);
  if (x.count() <= 1) return CopyWhole(context);
  const auto rows = static_cast<uint32_t>(x.shape[0]);
  const int64_t width = x.count() / rows;
  RandomWords words(stream.Take(context, static_cast<uint64_t>(CeilDiv(rows - 1, 4))));
  std::vector<uint32_t> order(rows);
  std::iota(order.begin(), order.end(), 0);
  for (uint32_t i = 0; i < rows; ++i) {
    std::swap(order[i], order[i + words.Next() % (rows - i)]);
    CopyElements(context.output(), i * width, x, order[i] * width, width);
  }
}

void ScrambleSeed::Infer(InferContext& context) const {
  context.ExpectInputs(1);
  Require(context.input(0).shape == Shape{2}, "the seed has shape {}, expected [2]", context.input(0).shape);
  context.SetOutput(0, DType::kU64, {1});
  context.SetOutput(1, DType::kU64, {2});
}

void ScrambleSeed::Run(RunContext& context) const {
  const auto seed = [&](int i) { return static_cast<uint64_t>(context.input(0).IntegerAt(i)); };
  const Philox::Block mixed = Philox{0x02461E29'3EC8F720, seed(1), seed(0)}.Next();
  WriteKeyAndCounter({JoinWords(mixed[0], mixed[1]), JoinWords(mixed[2], mixed[3])}, context.output(0),
                     context.output(1));
}

void AdvanceRandomState::Infer(InferContext& context) const {
  context.ExpectInputs(3);
  context.ExpectType(0, DType::kI64);
  context.ExpectType(2, DType::kI64);
  const TensorType& state = context.input(0, 1);
  Require(state.count() >= 3, "the generator's state has {} elements, expected 3 or more", state.count());
  context.SetOutput(0, DType::kI64, state.shape);
  context.SetOutput(1, DType::kU64, {1});
  context.SetOutput(2, DType::kU64, {2});
  context.SetOutput(3, DType::kI64, {3});
}

void AdvanceRandomState::Run(RunContext& context) const {
  CheckAlgorithm(context.input(1));
  const uint64_t* state = context.input(0).as<uint64_t>();
  const Philox before = {state[2], state[1], state[0]};
  uint64_t blocks = RandomStream::kBlocksPerNumber;
  for (const int64_t factor : context.input(2).Integers()) blocks *= static_cast<uint64_t>(factor);
  const Philox after = before.Skipped(blocks);
  CopyWhole(context);
  context.output(0).as<uint64_t>()[0] = after.position;
  context.output(0).as<uint64_t>()[1] = after.stream;
  WriteKeyAndCounter(before, context.output(1), context.output(2));
  std::copy_n(state, 3, context.output(3).as<uint64_t>());
}

}  // namespace tl
