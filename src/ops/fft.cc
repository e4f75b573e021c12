#include "ops/fft.h"

// Eigen is slow to compile, so no other file includes it.
#define EIGEN_DONT_VECTORIZE
#define EIGEN_NO_IO
#include <unsupported/Eigen/FFT>

namespace tl {

struct Fft::Library {
  Eigen::FFT<double> fft;

  template <class T>
  void Transform(std::span<const T> input, Complex* bins) {
    if (input.size() == 1) {  // Eigen cannot do this length.
      bins[0] = input[0];
    } else {
      fft.fwd(bins, input.data(), static_cast<Eigen::Index>(input.size()));
    }
  }
};

Fft::Fft() : library_(std::make_unique<Library>()) { library_->fft.SetFlag(Eigen::FFT<double>::HalfSpectrum); }
Fft::~Fft() = default;

void Fft::Transform(std::span<const double> input, Complex* bins) { library_->Transform(input, bins); }
void Fft::Transform(std::span<const Complex> input, Complex* bins) { library_->Transform(input, bins); }

}  // namespace tl
