// Distributions that are sampled by rejection.
#include <limits>

#include "ops/numbers.h"
#include "ops/random.h"

namespace tl {
namespace {

using Law = RandomDraw::Distribution;
using Layout = RandomDraw::Layout;
constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();

// Each kind of number is made in pairs, of which the second is used first.
class Draws {
 public:
  explicit Draws(const Philox& philox) : words_(philox) {}

  double Uniform() {
    if (uniforms_used_++ % 2 == 0) uniforms_ = {words_.Double(), words_.Double()};
    return uniforms_[uniforms_used_ % 2];
  }

  double Normal() {
    if (normals_used_++ % 2 == 0) normals_ = words_.Normals(/*wide=*/true);
    return normals_[normals_used_ % 2];
  }

  double Exponential() { return -std::log1p(-Uniform()); }

 private:
  RandomWords words_;
  std::array<double, 2> uniforms_{};
  std::array<double, 2> normals_{};
  uint32_t uniforms_used_ = 0;
  uint32_t normals_used_ = 0;
};

// Marsaglia and Tsang, 2000.
double Gamma(double alpha, Draws& draws) {
  if (!(alpha > 0) || std::isinf(alpha)) return alpha >= 0 ? alpha : kNaN;
  if (alpha == 1) return draws.Exponential();
  const double d = alpha + (alpha < 1 ? 2.0 / 3 : -1.0 / 3);
  while (true) {
    const double x = draws.Normal();
    const double root = 1 + x / (3 * std::sqrt(d));
    if (root <= 0) continue;
    const double v = root * root * root;
    const double u = draws.Uniform();
    if (u >= 1 - 0.0331 * x * x * x * x && std::log(u) >= 0.5 * x * x + d * (1 - v + std::log(v))) continue;
    return alpha < 1 ? d * v * std::pow(draws.Uniform(), 1 / alpha) : d * v;
  }
}

// Products of uniform numbers for a low rate, and else the transformed rejection of Hoermann, 1993.
double Poisson(double rate, Draws& draws) {
  if (!std::isfinite(rate)) return rate;
  if (rate < 10) {
    const double limit = std::exp(-rate);
    int count = 0;
    for (double product = draws.Uniform(); product > limit; ++count) product *= draws.Uniform();
    return count;
  }
  const double b = 0.931 + 2.53 * std::sqrt(rate);
  const double a = -0.059 + 0.02483 * b;
  while (true) {
    const double u = draws.Uniform() - 0.5;
    const double v = draws.Uniform();
    const double margin = 0.5 - std::abs(u);
    const double k = std::floor((2 * a / margin + b) * u + rate + 0.43);
    if (margin >= 0.07 && v <= 0.9277 - 3.6224 / (b - 2)) return k;
    if (k < 0 || (margin < 0.013 && v > margin)) continue;
    const double hat = (1.1239 + 1.1328 / (b - 3.4)) / (a / (margin * margin) + b);
    if (std::log(v * hat) <= k * std::log(rate) - rate - std::lgamma(k + 1)) return k;
  }
}

// Counts the uniform numbers below `chance`, by drawing their median and keeping the half that is still in doubt.
double Binomial(double trials, double chance, Draws& draws) {
  if (!std::isfinite(trials) || std::isnan(chance)) return kNaN;
  double successes = 0;
  for (trials = std::floor(trials); trials > 0 && chance > 0;) {
    if (chance >= 1) return successes + trials;
    const double rank = std::ceil(trials / 2);
    const double below = Gamma(rank, draws);
    const double median = below / (below + Gamma(trials + 1 - rank, draws));
    if (median < chance) {
      successes += rank;
      trials -= rank;
      chance = (chance - median) / (1 - median);
    } else {
      trials = rank - 1;
      chance /= median;
    }
  }
  return successes;
}

// Robert, 1995: whichever of three proposals is accepted often.
double StandardNormalWithin(double low, double high, Draws& draws) {
  if (high <= 0 && low < 0) return -StandardNormalWithin(-high, -low, draws);
  if (low > 1e100) return low;
  const double nearest = std::max(low, 0.0);
  const double rate = (nearest + std::sqrt(nearest * nearest + 4)) / 2;
  while (true) {
    if ((high - low) * rate < 2) {
      const double x = low + (high - low) * draws.Uniform();
      if (2 * draws.Exponential() >= (x - nearest) * (x + nearest)) return x;
    } else if (low < 0) {
      if (const double x = draws.Normal(); x >= low && x <= high) return x;
    } else {
      const double x = low + draws.Exponential() / rate;
      if (x <= high && 2 * draws.Exponential() >= (x - rate) * (x - rate)) return x;
    }
  }
}

double BoundedNormal(const std::array<double, 4>& parameters, Draws& draws) {
  const auto [mean, deviation, least, greatest] = parameters;
  const double low = (least - mean) / deviation;
  const double high = (greatest - mean) / deviation;
  Require(deviation > 0 && low < high, "cannot draw between {} and {} with mean {} and deviation {}", least, greatest,
          mean, deviation);
  return std::clamp(mean + deviation * StandardNormalWithin(low, high, draws), least, greatest);
}

int ParameterCount(Law distribution) {
  if (distribution == Law::kBoundedNormal) return 4;
  return distribution == Law::kBinomial ? 2 : 1;
}

// The parameter of element `index` of an output.
double ParameterAt(const Tensor& parameter, Layout layout, const Shape& shape, int64_t index) {
  if (parameter.count() == 1) return *parameter.as<double>();
  if (layout == Layout::kByRows) return parameter.as<double>()[index / shape.Count(1, shape.rank())];
  int64_t offset = 0;
  int64_t stride = 1;
  for (int back = 1; back <= parameter.rank(); ++back) {
    const int64_t size = parameter.shape[parameter.rank() - back];
    offset += index % size * stride;
    stride *= size;
    index /= shape[shape.rank() - back];
  }
  return parameter.as<double>()[offset];
}

}  // namespace

void RandomDraw::Infer(InferContext& context) const {
  stream.ExpectInputs(context, 1 + ParameterCount(distribution));
  ExpectTypes(context.output(), kFloats | kIntegers);
  Shape shape = GivenShape(context);
  if (layout == Layout::kAppended) {
    for (const int64_t size : context.input(1).shape) shape.Append(size);
  }
  for (int i = 1; i <= ParameterCount(distribution); ++i) {
    context.ExpectType(i, DType::kF64);
    const Shape& parameter = context.input(i).shape;
    Require(layout == Layout::kByRows ? parameter.count() == 1 || (shape.rank() > 0 && parameter == Shape{shape[0]})
                                      : Broadcast(shape, parameter) == shape,
            "a parameter of shape {} does not fit the shape {}", parameter, shape);
  }
  context.SetOutput(0, context.output().dtype, shape);
}

void RandomDraw::Run(RunContext& context) const {
  const Tensor& y = context.output();
  const int64_t count = y.count();
  const int64_t variants = context.input(1).count();
  const Philox start = stream.Take(context, static_cast<uint64_t>(count) * RandomStream::kBlocksPerNumber);
  const auto draw = [&](int64_t index) {
    // The numbers of one parameter are neighbours in the stream.
    const auto place = static_cast<uint64_t>(index % variants * (count / variants) + index / variants);
    Draws draws(start.Skipped(place * RandomStream::kBlocksPerNumber));
    std::array<double, 4> parameters{};
    for (int i = 0; i < ParameterCount(distribution); ++i) {
      parameters[i] = ParameterAt(context.input(1 + i), layout, y.shape, index);
    }
    if (distribution == Law::kGamma) return Gamma(parameters[0], draws);
    if (distribution == Law::kPoisson) return Poisson(parameters[0], draws);
    if (distribution == Law::kBinomial) return Binomial(parameters[0], parameters[1], draws);
    return BoundedNormal(parameters, draws);
  };
  ForBlocks(count, [&](int64_t first, int64_t size) {
    context.environment().CheckCancelled();
    double numbers[kNumberBlock];
    for (int64_t i = 0; i < size; ++i) numbers[i] = draw(first + i);
    NumberFormat(y.dtype).Store(numbers, size, ElementAddress(y, first));
  });
}

}  // namespace tl
