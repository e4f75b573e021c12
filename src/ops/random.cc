#include "ops/random.h"

#include <array>
#include <cmath>
#include <limits>
#include <numbers>
#include <random>

#include "base/checked.h"
#include "ops/variable.h"

namespace tl {
namespace {

using Block = std::array<uint32_t, 4>;

uint32_t Low(uint64_t x) { return static_cast<uint32_t>(x); }
uint32_t High(uint64_t x) { return static_cast<uint32_t>(x >> 32); }

struct Philox {
  uint64_t key = 0;
  uint64_t stream = 0;
  uint64_t position = 0;

  Block Next() {
    Block x = {Low(position), High(position), Low(stream), High(stream)};
    ++position;
    for (uint32_t round = 0; round < 10; ++round) {
      const uint64_t first = uint64_t{0xD2511F53} * x[0];
      const uint64_t second = uint64_t{0xCD9E8D57} * x[2];
      x = {High(second) ^ x[1] ^ (Low(key) + round * 0x9E3779B9), Low(second),
           High(first) ^ x[3] ^ (High(key) + round * 0xBB67AE85), Low(first)};
    }
    return x;
  }
};

struct Generator final : Resource {
  bool seeded = false;
  Philox philox;
};

Philox& GeneratorOf(const RandomStream& stream, const RunContext& context) {
  auto& generator = ResourceNamed<Generator>(stream.name, context);
  if (generator.seeded) return generator.philox;
  generator.philox = {static_cast<uint64_t>(stream.seed), static_cast<uint64_t>(stream.seed2)};
  if (stream.seed == 0 && stream.seed2 == 0) {
    std::random_device device;
    std::uniform_int_distribution<uint64_t> any;
    generator.philox = {any(device), any(device)};
  }
  generator.seeded = true;
  return generator.philox;
}

// The low bits become the fraction of a number in [0, 1).
float ToFloat(uint32_t bits) { return static_cast<float>(bits & 0x7FFFFF) * 0x1p-23F; }
double ToDouble(uint32_t high, uint32_t low) {
  return static_cast<double>(uint64_t{high & 0xFFFFF} << 32 | low) * 0x1p-52;
}

// The Box-Muller transform.
void MakeNormal(float& first, float& second) {
  const float radius = std::sqrt(-2 * std::log(std::max(first, 1e-7F)));
  const auto angle = static_cast<float>(2 * std::numbers::pi * second);
  first = radius * std::sin(angle);
  second = radius * std::cos(angle);
}

// Running totals of the odds. A logit that is not finite has none.
void AccumulateOdds(std::span<const float> logits, std::vector<double>& totals) {
  float largest = std::numeric_limits<float>::lowest();
  for (const float logit : logits) {
    if (std::isfinite(logit)) largest = std::max(largest, logit);
  }
  totals.clear();
  double total = 0;
  for (const float logit : logits) {
    if (std::isfinite(logit)) total += std::exp(double{logit} - largest);
    totals.push_back(total);
  }
}

}  // namespace

void RandomFill::Infer(InferContext& context) const {
  context.ExpectInputs(1);
  Require(context.input(0, 1).count() <= kMaxRank, "a shape has {} dimensions", context.input(0).count());
  context.SetOutput(0, DType::kF32, Shape(context.input_value(0).Integers()));
}

void RandomFill::Run(RunContext& context) const {
  Philox& philox = GeneratorOf(stream, context);
  const int64_t count = context.output().count();
  for (int64_t i = 0; i < count; i += 4) {
    std::array<float, 4> numbers{};
    std::ranges::transform(philox.Next(), numbers.begin(), ToFloat);
    if (distribution == Distribution::kNormal) {
      MakeNormal(numbers[0], numbers[1]);
      MakeNormal(numbers[2], numbers[3]);
    }
    std::copy_n(numbers.begin(), std::min<int64_t>(4, count - i), context.output().as<float>() + i);
  }
}

void Multinomial::Infer(InferContext& context) const {
  context.ExpectInputs(2);
  context.ExpectType(0, DType::kF32);
  const Shape& logits = context.input(0, 2).shape;
  Require(logits[1] > 0, "there are no classes to draw from");
  Require(context.input(1).count() == 1, "the number of samples has shape {}", context.input(1).shape);
  const DType dtype = context.output().dtype == DType::kI32 ? DType::kI32 : DType::kI64;
  context.SetOutput(0, dtype, {logits[0], context.input_value(1).IntegerAt(0)});
}

void Multinomial::Run(RunContext& context) const {
  const Tensor& output = context.output();
  const int64_t classes = context.input(0).shape[1];
  const int64_t samples = output.shape[1];
  Philox& shared = GeneratorOf(stream, context);
  Philox philox = shared;
  // TensorFlow sets aside far more of the stream than it uses.
  shared.position += static_cast<uint64_t>(output.shape[0] * RoundUp(samples, 4)) * 512;
  std::vector<double> totals;
  Block block{};
  for (int64_t i = 0; i < output.count(); ++i) {
    if (i % samples == 0) {
      AccumulateOdds({context.input(0).as<float>() + i / samples * classes, static_cast<size_t>(classes)}, totals);
    }
    if (i % 2 == 0) block = philox.Next();
    const double draw = ToDouble(block[i % 2 * 2], block[i % 2 * 2 + 1]) * totals.back();
    const int64_t chosen = std::ranges::upper_bound(totals, draw) - totals.begin();
    if (output.dtype == DType::kI32) {
      output.as<int32_t>()[i] = static_cast<int32_t>(chosen);
    } else {
      output.as<int64_t>()[i] = chosen;
    }
  }
}

}  // namespace tl
