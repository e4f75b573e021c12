// A real row is transformed as half as many complex numbers, whose bins are then separated.
#include "cpu/fft_kernels.h"
// clang-format off
#include "cpu/simd/lanes.h"
// clang-format on

TL_BEGIN_KERNELS

// A complex number from each row.
struct Point {
  static HWY_INLINE Point Load(const float* points, int64_t i) {
    return {hn::LoadU(kFloats, points + 2 * i * kWordLanes), hn::LoadU(kFloats, points + (2 * i + 1) * kWordLanes)};
  }
  HWY_INLINE void Store(float* points, int64_t i) const {
    hn::StoreU(real, kFloats, points + 2 * i * kWordLanes);
    hn::StoreU(imaginary, kFloats, points + (2 * i + 1) * kWordLanes);
  }

  HWY_INLINE Point Plus(const Point& z) const { return {hn::Add(real, z.real), hn::Add(imaginary, z.imaginary)}; }
  HWY_INLINE Point Minus(const Point& z) const { return {hn::Sub(real, z.real), hn::Sub(imaginary, z.imaginary)}; }
  HWY_INLINE Point Conjugate() const { return {real, hn::Neg(imaginary)}; }
  HWY_INLINE Point Halved() const { return {hn::Mul(real, Splat(0.5F)), hn::Mul(imaginary, Splat(0.5F))}; }
  HWY_INLINE Point Times(float a, float b) const {
    return {hn::NegMulAdd(imaginary, Splat(b), hn::Mul(real, Splat(a))),
            hn::MulAdd(imaginary, Splat(a), hn::Mul(real, Splat(b)))};
  }

  Floats real;
  Floats imaginary;
};

HWY_INLINE void Butterflies(const RowFft& fft, float* points) {
  const int64_t count = fft.length / 2;
  const float* roots = fft.roots;
  for (int64_t span = 1, step = fft.length; span < count; span *= 2, step /= 2) {
    for (int64_t first = 0; first < count; first += 2 * span) {
      for (int64_t k = 0; k < span; ++k) {
        const Point even = Point::Load(points, first + k);
        const Point odd = Point::Load(points, first + span + k).Times(roots[k * step], roots[k * step + 1]);
        even.Plus(odd).Store(points, first + k);
        even.Minus(odd).Store(points, first + span + k);
      }
    }
  }
}

HWY_INLINE void Separate(const RowFft& fft, float* points) {
  const int64_t count = fft.length / 2;
  Point::Load(points, 0).Store(points, count);
  for (int64_t k = 0; k <= count / 2; ++k) {
    const Point low = Point::Load(points, k).Halved();
    const Point high = Point::Load(points, count - k).Conjugate().Halved();
    const Point even = low.Plus(high);
    const Point odd = low.Minus(high).Times(fft.roots[2 * k + 1], -fft.roots[2 * k]);
    even.Plus(odd).Store(points, k);
    even.Minus(odd).Conjugate().Store(points, count - k);
  }
}

void Transform(const RowFft& fft, const float* x, int64_t rows, float* scratch, float* y) {
  const int64_t samples = HWY_MIN(fft.width, fft.length);
  const int64_t width = fft.width;
  for (int64_t i = 0; i < fft.length; ++i) {
    float* lanes = scratch + (2 * int64_t{fft.reversed[i / 2]} + i % 2) * kWordLanes;
    hn::StoreU(Splat(0), kFloats, lanes);
    for (int64_t row = 0; row < rows && i < samples; ++row) lanes[row] = x[row * width + i];
  }
  Butterflies(fft, scratch);
  Separate(fft, scratch);
  const int64_t parts = fft.length + 2;
  for (int64_t row = 0; row < rows; ++row) {
    for (int64_t i = 0; i < parts; ++i) y[row * parts + i] = scratch[i * kWordLanes + row];
  }
}

TL_END_KERNELS

TL_EXPORT_KERNELS(FftKernels, {.lanes = kWordLanes, .transform = Transform})
