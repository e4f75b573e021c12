#include "ops/product.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/checked.h"
#include "ops/convolution.h"
#include "ops/fixed_point.h"

namespace tl {
namespace {

constexpr int64_t kBlock = 64;  // The output channels that are summed together.
constexpr int kLanes = 8;       // Loops of this fixed length become vector code at -O2.

void CheckWeights(const TensorType& weights, int channel_axis) {
  const Quantization* quantization = weights.quantization.get();
  if (quantization == nullptr) Invalid("the {} weights have no quantisation parameters", weights.dtype);
  if (quantization->per_tensor()) return;
  Require(quantization->axis == channel_axis && std::ssize(quantization->scales) == weights.shape[channel_axis],
          "weights of shape {} have {} scales along axis {}, expected one for each index of axis {}", weights.shape,
          quantization->scales.size(), quantization->axis, channel_axis);
}

void CheckBias(const TensorType& bias, DType input, int64_t channels) {
  const DType expected = input == DType::kF32 ? DType::kF32 : DType::kI32;
  Require(bias.dtype == expected || (input == DType::kI16 && bias.dtype == DType::kI64),
          "the bias is {}, expected {} for a {} input", bias.dtype, expected, input);
  Require(bias.count() == channels, "the bias has shape {}, expected {} elements", bias.shape, channels);
}

template <class Stored, class Real>
void Center(const Stored* stored, int64_t count, int32_t zero_point, Real scale, Real* result) {
  for (int64_t i = 0; i < count; ++i) result[i] = static_cast<Real>(stored[i] - zero_point) * scale;
}

// The numbers to multiply: real ones as floats, and stored ones less their zero points as doubles. Those hold integer
// sums exactly, and let one kernel serve every format.
template <class Real>
Tensor Factors(const Tensor& tensor, bool raw) {
  if (tensor.dtype == DType::kF32) return tensor;
  constexpr bool kScaled = std::is_same_v<Real, float>;
  Tensor result = Tensor::Allocate({kScaled ? DType::kF32 : DType::kF64, tensor.shape, nullptr});
  const Quantization plain{{1}, {0}};
  const Quantization& quantization = raw ? plain : *tensor.quantization;
  const int64_t run = tensor.shape.Count(quantization.per_tensor() ? 0 : quantization.axis + 1, tensor.rank());
  const int64_t count = tensor.count();
  for (int64_t at = 0, channel = 0; at < count; at += run) {
    const auto center = [&](const auto* stored) {
      Center(stored + at, run, quantization.zero_points[channel], Real{kScaled ? quantization.scales[channel] : 1},
             result.as<Real>() + at);
    };
    if (tensor.dtype == DType::kI8) center(tensor.as<int8_t>());
    if (tensor.dtype == DType::kU8) center(tensor.as<uint8_t>());
    if (tensor.dtype == DType::kI16) center(tensor.as<int16_t>());
    if (++channel == std::ssize(quantization.scales)) channel = 0;
  }
  return result;
}

template <class Real>
Tensor MoveChannelsLast(const Tensor& input, int64_t channels, int64_t pixels) {
  Tensor result = Tensor::Allocate(input);
  const int64_t count = input.count();
  for (int64_t i = 0; i < count; ++i) {
    const int64_t within = i % (channels * pixels);
    result.as<Real>()[i] = input.as<Real>()[i - within + within % channels * pixels + within / channels];
  }
  return result;
}

// Adds the bias to sums, and stores them in the output's format.
class Finisher {
 public:
  Finisher(const RunContext& context, int64_t channels, const Clamp& clamp) : output_(context.output()), clamp_(clamp) {
    const Tensor& input = context.input(0);
    const Tensor* bias = context.has_input(2) ? &context.input(2) : nullptr;
    if (input.dtype == DType::kF32) {
      real_bias_ = bias != nullptr ? bias->as<float>() : nullptr;
      return;
    }
    if (output_.dtype == DType::kI32) return;
    range_ = QuantizedRange::Of(output_, clamp);
    bias_ = bias != nullptr ? bias->Integers() : std::vector<int64_t>(static_cast<size_t>(channels));
    wide_ = bias == nullptr || bias->dtype == DType::kI64;
    for (int64_t channel = 0; channel < channels; ++channel) {
      if (input.dtype == DType::kI16) {
        multipliers_.push_back(FixedMultiplier::Of(ExactScale(input, context.input(1), output_, channel)));
      } else {
        scales_.push_back(ProductScale(input, context.input(1), output_, channel));
      }
    }
  }

  void Store(float sum, int64_t channel, int64_t at) const {
    output_.as<float>()[at] = clamp_(real_bias_ != nullptr ? sum + real_bias_[channel] : sum);
  }

  void Store(double sum, int64_t channel, int64_t at) const {
    const auto exact = static_cast<int64_t>(std::clamp(sum, -0x1p62, 0x1p62));
    if (output_.dtype == DType::kI32) {
      output_.as<int32_t>()[at] = static_cast<int32_t>(exact);
    } else if (output_.dtype == DType::kI16) {
      output_.as<int16_t>()[at] = static_cast<int16_t>(Requantize(exact, channel));
    } else {
      output_.as<uint8_t>()[at] = static_cast<uint8_t>(Requantize(exact, channel));
    }
  }

 private:
  int32_t Requantize(int64_t sum, int64_t channel) const {
    const auto total = static_cast<int64_t>(static_cast<uint64_t>(sum) + static_cast<uint64_t>(bias_[channel]));
    if (multipliers_.empty()) return range_.Round(static_cast<float>(static_cast<int32_t>(total)) * scales_[channel]);
    const FixedMultiplier& multiplier = multipliers_[channel];
    const int64_t steps = wide_ ? multiplier.ApplyWide(total) : multiplier.Apply(Saturate<int32_t>(total));
    return static_cast<int32_t>(std::clamp<int64_t>(steps + range_.zero_point, range_.low, range_.high));
  }

  const Tensor& output_;
  Clamp clamp_;
  const float* real_bias_ = nullptr;
  QuantizedRange range_;
  bool wide_ = false;
  std::vector<int64_t> bias_;
  std::vector<float> scales_;
  std::vector<FixedMultiplier> multipliers_;
};

// Calls body(i, lane) for each i below `count`.
template <class Body>
void ForLanes(int64_t count, const Body& body) {
  int64_t i = 0;
  for (; i + kLanes <= count; i += kLanes) {
#ifdef __GNUC__
#pragma GCC unroll 8
#endif
    for (int lane = 0; lane < kLanes; ++lane) body(i + lane, lane);
  }
  for (; i < count; ++i) body(i, 0);
}

template <class Real>
Real Dot(const Real* a, const Real* b, int64_t count) {
  if (count < kLanes) return std::inner_product(a, a + count, b, Real{0});
  Real sums[kLanes] = {};
  ForLanes(count, [&](int64_t i, int lane) { sums[lane] += a[i] * b[i]; });
  return ((sums[0] + sums[4]) + (sums[2] + sums[6])) + ((sums[1] + sums[5]) + (sums[3] + sums[7]));
}

template <class Real>
class ProductKernel {
 public:
  ProductKernel(const PortableProduct& product, const RunContext& context)
      : p_(product),
        input_(Factors<Real>(context.input(0), context.output().dtype == DType::kI32)),
        weights_(Factors<Real>(context.input(1), context.output().dtype == DType::kI32)),
        finisher_(context, product.output_channels, product.clamp) {
    for (const WindowAxis& axis : p_.axes) {
      taps_ *= axis.kernel;
      input_pixels_ *= SourceSize(axis);
      output_pixels_ *= TargetSize(axis);
    }
    if (p_.channels_first) input_ = MoveChannelsLast<Real>(input_, p_.input_channels, input_pixels_);
  }

  void Run(ThreadPool& pool) const {
    const int64_t blocks = CeilDiv(p_.output_channels, kBlock);
    const int64_t cost = std::min(kBlock, p_.output_channels) * (taps_ * depth_ + 1);
    pool.ForRanges(p_.batch * output_pixels_ * blocks, cost, [&](int64_t begin, int64_t end, int /*thread*/) {
      for (int64_t task = begin; task < end; ++task) ComputeBlock(task / blocks, task % blocks * kBlock);
    });
  }

 private:
  struct Block {
    int64_t first = 0;
    int64_t count = 0;
    Real sums[kBlock] = {};
  };

  int64_t SourceSize(const WindowAxis& axis) const { return p_.transposed ? axis.output : axis.input; }
  int64_t TargetSize(const WindowAxis& axis) const { return p_.transposed ? axis.input : axis.output; }

  // Calls body(tap, source) for each tap that joins an input position to `target`.
  template <class Body>
  void ForTaps(const WindowAxis& axis, int64_t target, const Body& body) const {
    for (int64_t tap = 0; tap < axis.kernel; ++tap) {
      int64_t source = p_.transposed ? target - axis.Source(0, tap) : axis.Source(target, tap);
      if (p_.transposed) source = source % axis.stride == 0 ? source / axis.stride : -1;
      if (source >= 0 && source < SourceSize(axis)) body(tap, source);
    }
  }

  void AddTap(const Real* __restrict x, const Real* __restrict weights, int64_t tap, Block& block) const {
    const int64_t outputs = p_.output_channels;
    const int64_t per_group = outputs / p_.groups;
    const int64_t first = block.first;
    Real* __restrict sums = block.sums;
    if (p_.layout == PortableProduct::Layout::kTIO) {
      for (int64_t k = 0; k < depth_; ++k) {
        const Real* row = weights + (tap * depth_ + k) * outputs + first;
        if (p_.groups == 1) {
          ForLanes(block.count, [&](int64_t i, int) { sums[i] += x[k] * row[i]; });
        } else {
          for (int64_t i = 0; i < block.count; ++i) sums[i] += x[(first + i) / per_group * depth_ + k] * row[i];
        }
      }
    } else if (p_.layout == PortableProduct::Layout::kDepthwiseTO) {
      const Real* row = weights + tap * outputs + first;
      if (per_group == 1) {
        ForLanes(block.count, [&](int64_t i, int) { sums[i] += x[first + i] * row[i]; });
      } else {
        for (int64_t i = 0; i < block.count; ++i) sums[i] += x[(first + i) / per_group] * row[i];
      }
    } else {
      for (int64_t o = first; o < first + block.count; ++o) {
        const int64_t row = p_.layout == PortableProduct::Layout::kOTI ? o * taps_ + tap : tap * outputs + o;
        sums[o - first] += Dot(p_.groups == 1 ? x : x + o / per_group * depth_, weights + row * depth_, depth_);
      }
    }
  }

  void AddWindow(int64_t pixel, Block& block) const {
    const int64_t item = pixel / output_pixels_;
    const int64_t input_item = p_.input_items.empty() ? item : p_.input_items[item];
    const int64_t weight_item = p_.weight_items.empty() ? 0 : p_.weight_items[item];
    const Real* input = input_.as<Real>() + input_item * input_pixels_ * p_.input_channels;
    const Real* weights = weights_.as<Real>() + weight_item * taps_ * depth_ * p_.output_channels;
    const WindowAxis& rows = p_.axes[1];
    const WindowAxis& columns = p_.axes[2];
    const int64_t line = pixel % output_pixels_ / TargetSize(columns);
    const int64_t column = pixel % TargetSize(columns);
    ForTaps(p_.axes[0], line / TargetSize(rows), [&](int64_t tap_z, int64_t z) {
      ForTaps(rows, line % TargetSize(rows), [&](int64_t tap_y, int64_t y) {
        ForTaps(columns, column, [&](int64_t tap_x, int64_t x) {
          const int64_t source = (z * SourceSize(rows) + y) * SourceSize(columns) + x;
          const int64_t tap = (tap_z * rows.kernel + tap_y) * columns.kernel + tap_x;
          AddTap(input + source * p_.input_channels, weights, tap, block);
        });
      });
    });
  }

  void ComputeBlock(int64_t pixel, int64_t first) const {
    Block block{first, std::min(kBlock, p_.output_channels - first)};
    if (depth_ > 0) AddWindow(pixel, block);
    for (int64_t i = 0; i < block.count; ++i) {
      finisher_.Store(block.sums[i], first + i, pixel * p_.output_channels + first + i);
    }
  }

  const PortableProduct& p_;
  Tensor input_;
  Tensor weights_;
  Finisher finisher_;
  int64_t depth_ = p_.input_channels / p_.groups;
  int64_t taps_ = 1;
  int64_t input_pixels_ = 1;
  int64_t output_pixels_ = 1;
};

}  // namespace

void InferProduct(InferContext& context, int channel_axis, const Shape& output, bool may_widen) {
  const TensorType& input = context.input(0);
  const TensorType& weights = context.input(1);
  const bool real = input.dtype == DType::kF32;
  const bool known = real                         ? weights.dtype == DType::kF32 || Is8Bit(weights.dtype)
                     : input.dtype == DType::kI16 ? weights.dtype == DType::kI8 || weights.dtype == DType::kI16
                                                  : Is8Bit(input.dtype) && Is8Bit(weights.dtype);
  if (!known) Unsupported("a {} input with {} weights is not supported", input.dtype, weights.dtype);
  if (weights.dtype != DType::kF32) CheckWeights(weights, channel_axis);
  if (context.has_input(2)) CheckBias(context.input(2), input.dtype, weights.shape[channel_axis]);
  const bool widens = may_widen && Is8Bit(input.dtype) && context.output().dtype == DType::kI16;
  context.SetOutput(0, widens ? DType::kI16 : input.dtype, output);
  if (real) return;
  const std::vector<float>& scales = weights.quantization->scales;
  const int64_t largest = std::ranges::max_element(scales) - scales.begin();
  FixedMultiplier::Of(ExactScale(input, weights, context.output(), largest));
  Require(std::isfinite(ProductScale(input, weights, context.output(), largest)), "its scales are too large");
}

void PortableProduct::Run(RunContext& context) const {
  if (context.input(0).dtype == DType::kF32) {
    ProductKernel<float>(*this, context).Run(context.environment().pool());
  } else {
    ProductKernel<double>(*this, context).Run(context.environment().pool());
  }
}

}  // namespace tl
