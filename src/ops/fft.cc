#include "ops/fft.h"

#include <bit>
#include <numbers>
#include <vector>

// Eigen is slow to compile, so no other file includes it.
#define EIGEN_DONT_VECTORIZE
#define EIGEN_NO_IO
#include <unsupported/Eigen/FFT>

namespace tl {
namespace {

// Eigen takes time in proportion to the length times its largest prime factor.
bool HasLargeFactor(size_t length) {
  constexpr size_t kLargestFactor = 31;
  for (size_t factor = 2; factor <= kLargestFactor; ++factor) {
    while (length % factor == 0) length /= factor;
  }
  return length > 1;
}

}  // namespace

struct Fft::Library {
  Eigen::FFT<double> fft;
  std::vector<Complex> chirp;  // exp(-pi i k^2 / length)
  std::vector<Complex> chirp_spectrum;
  std::vector<Complex> signal;
  std::vector<Complex> spectrum;

  template <class T>
  void Transform(std::span<const T> input, Complex* bins, size_t bin_count) {
    if (input.size() == 1) {  // Eigen cannot do this length.
      bins[0] = input[0];
    } else if (!HasLargeFactor(input.size())) {
      fft.fwd(bins, input.data(), static_cast<Eigen::Index>(input.size()));
    } else {
      if (chirp.size() != input.size()) PrepareChirp(input.size());
      std::fill(signal.begin(), signal.end(), 0);
      for (size_t k = 0; k < input.size(); ++k) signal[k] = input[k] * chirp[k];
      Convolve(bins, bin_count);
    }
  }

  void Forward(const std::vector<Complex>& from, std::vector<Complex>& to) {
    to.resize(from.size());
    fft.fwd(to.data(), from.data(), static_cast<Eigen::Index>(from.size()));
  }

  // Bluestein's algorithm makes any transform a convolution, which a power of two can compute.
  void PrepareChirp(size_t length) {
    chirp.resize(length);
    signal.assign(std::bit_ceil(2 * length - 1), 0);
    for (size_t k = 0; k < length; ++k) {
      const auto turns = static_cast<double>(uint64_t{k} * k % (2 * length));
      chirp[k] = std::polar(1.0, -std::numbers::pi * turns / static_cast<double>(length));
      signal[k] = signal[(signal.size() - k) % signal.size()] =
          std::conj(chirp[k]) / static_cast<double>(signal.size());
    }
    Forward(signal, chirp_spectrum);
  }

  void Convolve(Complex* bins, size_t bin_count) {
    Forward(signal, spectrum);
    for (size_t k = 0; k < signal.size(); ++k) signal[k] = std::conj(spectrum[k] * chirp_spectrum[k]);
    Forward(signal, spectrum);
    for (size_t k = 0; k < bin_count; ++k) bins[k] = std::conj(spectrum[k]) * chirp[k];
  }
};

Fft::Fft() : library_(std::make_unique<Library>()) { library_->fft.SetFlag(Eigen::FFT<double>::HalfSpectrum); }
Fft::~Fft() = default;

void Fft::Transform(std::span<const double> input, Complex* bins) {
  library_->Transform(input, bins, input.size() / 2 + 1);
}
void Fft::Transform(std::span<const Complex> input, Complex* bins) { library_->Transform(input, bins, input.size()); }

}  // namespace tl
