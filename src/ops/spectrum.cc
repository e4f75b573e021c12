#include "ops/spectrum.h"

#include <bit>
#include <cmath>
#include <numbers>

#include "ops/fft.h"

namespace tl {
namespace {

constexpr int64_t kMaxMelBands = 4096;

template <class T>
std::vector<T> Zeros(int64_t count) {
  return std::vector<T>(static_cast<size_t>(count));
}

int64_t PaddedLength(int64_t window) { return static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(window))); }

double Mel(double hertz) { return 1127 * std::log1p(hertz / 700); }

// Triangular bands, evenly spaced in mels. Each reaches from the peak of the one below to the peak of the one above.
class MelBands {
 public:
  MelBands(const Mfcc& op, int64_t bins, int64_t rate) : sums_(Zeros<double>(op.bands + 2)) {
    Require(rate > 0, "the sample rate is {}", rate);
    const double hertz_per_bin = 0.5 * static_cast<double>(rate) / static_cast<double>(bins - 1);
    const double last = std::floor(op.highest_hertz / hertz_per_bin);
    Require(last < static_cast<double>(bins), "the upper limit of {} Hz is above half the sample rate of {} Hz",
            op.highest_hertz, rate);
    const double low = Mel(op.lowest_hertz);
    const double spacing = (Mel(op.highest_hertz) - low) / static_cast<double>(op.bands + 1);
    Require(spacing > 0, "its range of frequencies is empty");
    const auto first = static_cast<int64_t>(1.5 + op.lowest_hertz / hertz_per_bin);
    for (int64_t bin = first; bin <= static_cast<int64_t>(last); ++bin) {
      const double place = (Mel(static_cast<double>(bin) * hertz_per_bin) - low) / spacing;
      const double below = std::clamp(std::floor(place), 0.0, static_cast<double>(op.bands));
      shares_.push_back({bin, static_cast<int64_t>(below), place - below});
    }
  }

  // The logarithm of each band's magnitude. It lasts until the next call.
  std::span<const double> Measure(const float* squared) {
    std::ranges::fill(sums_, 0);
    for (const auto& [bin, peak_below, upward] : shares_) {
      const double magnitude = std::sqrt(double{squared[bin]});
      sums_[peak_below] += magnitude * (1 - upward);
      sums_[peak_below + 1] += magnitude * upward;
    }
    for (double& sum : sums_) sum = std::log(std::max(sum, 1e-12));
    return std::span(sums_).subspan(1, sums_.size() - 2);
  }

 private:
  struct Share {
    int64_t bin;
    int64_t peak_below;
    double upward;
  };

  std::vector<Share> shares_;
  std::vector<double> sums_;  // With one for each end of the range.
};

// The first rows of the DCT-II matrix.
std::vector<double> Cosines(int64_t rows, int64_t columns) {
  const auto length = static_cast<double>(columns);
  std::vector<double> matrix;
  for (int64_t row = 0; row < rows; ++row) {
    for (int64_t column = 0; column < columns; ++column) {
      const double angle = std::numbers::pi * static_cast<double>(row * (2 * column + 1)) / (2 * length);
      matrix.push_back(std::sqrt(2 / length) * std::cos(angle));
    }
  }
  return matrix;
}

}  // namespace

std::vector<double> Spectrogram::Weights() const {
  auto hann = Zeros<double>(window);
  for (int64_t i = 0; i < window; ++i) {
    hann[i] = 0.5 - 0.5 * std::cos(2 * std::numbers::pi * static_cast<double>(i) / static_cast<double>(window));
  }
  return hann;
}

void Spectrogram::Infer(InferContext& context) const {
  context.ExpectInputs(1);
  context.ExpectType(0, DType::kF32);
  Require(window >= 2 && window <= Fft::kMaxLength, "the window is {}, expected 2 to {}", window, Fft::kMaxLength);
  Require(stride >= 1, "the stride is {}, expected 1 or more", stride);
  const Shape& shape = context.input(0, 2).shape;
  const int64_t frames = shape[0] < window ? 0 : 1 + (shape[0] - window) / stride;
  context.SetOutput(0, DType::kF32, {shape[1], frames, PaddedLength(window) / 2 + 1});
}

void Spectrogram::Run(RunContext& context) const {
  const Shape& shape = context.output().shape;
  const int64_t channels = shape[0];
  const std::vector<double> hann = Weights();
  Fft fft;
  auto windowed = Zeros<double>(PaddedLength(window));
  auto bins = Zeros<Fft::Complex>(shape[2]);
  auto* output = context.output().as<float>();
  for (int64_t channel = 0; channel < channels; ++channel) {
    for (int64_t frame = 0; frame < shape[1]; ++frame) {
      context.environment().CheckCancelled();
      const float* samples = context.input(0).as<float>() + frame * stride * channels + channel;
      for (int64_t i = 0; i < window; ++i) windowed[i] = samples[i * channels] * hann[i];
      fft.Transform(windowed, bins.data());
      for (const Fft::Complex& bin : bins) {
        const auto power = static_cast<float>(bin.real() * bin.real() + bin.imag() * bin.imag());
        *output++ = squared ? power : std::sqrt(power);
      }
    }
  }
}

void Mfcc::Infer(InferContext& context) const {
  context.ExpectInputs(2);
  context.ExpectType(0, DType::kF32);
  context.ExpectType(1, DType::kI32);
  const Shape& shape = context.input(0, 3).shape;
  Require(shape[2] >= 2, "the spectrogram has {} bins, expected 2 or more", shape[2]);
  Require(context.input(1).count() == 1, "the sample rate has shape {}", context.input(1).shape);
  Require(lowest_hertz >= 0 && highest_hertz > lowest_hertz, "its frequencies go from {} to {} Hz", lowest_hertz,
          highest_hertz);
  Require(bands <= kMaxMelBands, "it has {} bands, expected at most {}", bands, kMaxMelBands);
  Require(coefficients >= 1 && coefficients <= bands, "it has {} coefficients of {} bands", coefficients, bands);
  context.SetOutput(0, DType::kF32, {shape[0], shape[1], coefficients});
}

void Mfcc::Run(RunContext& context) const {
  const Tensor& input = context.input(0);
  MelBands mel(*this, input.shape[2], context.input(1).IntegerAt(0));
  const std::vector<double> cosines = Cosines(coefficients, bands);
  for (int64_t frame = 0; frame < input.shape.Count(0, 2); ++frame) {
    context.environment().CheckCancelled();
    const std::span<const double> levels = mel.Measure(input.as<float>() + frame * input.shape[2]);
    for (int64_t i = 0; i < coefficients; ++i) {
      double sum = 0;
      for (int64_t band = 0; band < bands; ++band) sum += cosines[i * bands + band] * levels[band];
      context.output().as<float>()[frame * coefficients + i] = static_cast<float>(sum);
    }
  }
}

}  // namespace tl
