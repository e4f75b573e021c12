// Forward Fourier transforms of any length, in double precision.
#pragma once

#include <complex>
#include <cstdint>
#include <memory>
#include <span>

namespace tl {

// Keeps the tables of the lengths that it has seen.
class Fft {
 public:
  using Complex = std::complex<double>;
  static constexpr int64_t kMaxLength = int64_t{1} << 24;

  Fft();
  ~Fft();
  Fft(const Fft&) = delete;
  Fft& operator=(const Fft&) = delete;

  // The input is not empty. A real one gives input.size() / 2 + 1 bins.
  void Transform(std::span<const double> input, Complex* bins);
  void Transform(std::span<const Complex> input, Complex* bins);

 private:
  struct Library;
  std::unique_ptr<Library> library_;
};

}  // namespace tl
