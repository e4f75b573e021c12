// Decimation in time. The inverse is the conjugate of the transform of the conjugate.
#include "cpu/fft_kernels.h"
// clang-format off
#include "cpu/simd/lanes.h"
// clang-format on

TL_BEGIN_KERNELS

// A complex number from each line.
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
  HWY_INLINE Point Scaled(float a) const { return {hn::Mul(real, Splat(a)), hn::Mul(imaginary, Splat(a))}; }
  HWY_INLINE Point Times(float a, float b) const {
    return {hn::NegMulAdd(imaginary, Splat(b), hn::Mul(real, Splat(a))),
            hn::MulAdd(imaginary, Splat(a), hn::Mul(real, Splat(b)))};
  }

  Floats real;
  Floats imaginary;
};

static_assert(kWordLanes <= FftKernels::kMaxLanes);

// Joins transforms of `span` points, `factor` at a time. Terms j and factor - j are taken as a sum and a difference.
template <int kFactor>
HWY_INLINE void Butterflies(const LineFft& fft, int64_t span, int any_factor, float* points) {
  const int factor = kFactor != 0 ? kFactor : any_factor;
  const int64_t count = fft.points;
  const float* roots = fft.roots;
  const int64_t turn = 4 * count / factor;
  const int64_t step = turn / span;
  for (int64_t first = 0; first < count; first += factor * span) {
    for (int64_t k = 0; k < span; ++k) {
      const auto term = [&](int j) HWY_ATTR {
        return Point::Load(points, first + j * span + k).Times(roots[j * k * step], roots[j * k * step + 1]);
      };
      const auto store = [&](int j, const Point& z) HWY_ATTR { z.Store(points, first + j * span + k); };
      const Point zeroth = Point::Load(points, first + k);
      if constexpr (kFactor == 2) {
        const Point odd = term(1);
        store(0, zeroth.Plus(odd));
        store(1, zeroth.Minus(odd));
        continue;
      }
      Point sums[LineFft::kMaxFactor / 2 + 1];
      Point differences[LineFft::kMaxFactor / 2 + 1];
      Point total = zeroth;
      for (int j = 1; 2 * j < factor; ++j) {
        const Point low = term(j);
        const Point high = term(factor - j);
        sums[j] = low.Plus(high);
        differences[j] = low.Minus(high);
        total = total.Plus(sums[j]);
      }
      store(0, total);
      for (int bin = 1; 2 * bin < factor; ++bin) {
        Point even = zeroth;
        Point odd = {Splat(0), Splat(0)};
        for (int j = 1, at = bin; 2 * j < factor; ++j, at += at + bin < factor ? bin : bin - factor) {
          even = even.Plus(sums[j].Scaled(roots[at * turn]));
          odd = odd.Plus(differences[j].Scaled(roots[at * turn + 1]));
        }
        odd = {hn::Neg(odd.imaginary), odd.real};
        store(bin, even.Plus(odd));
        store(factor - bin, even.Minus(odd));
      }
    }
  }
}

// Between the bins of a real line and those of its pairs taken as complex numbers. It is the same either way.
HWY_INLINE void Separate(const LineFft& fft, float* points) {
  const int64_t count = fft.points;
  for (int64_t k = 0; k <= count / 2; ++k) {
    const int64_t low_at = fft.inverse ? fft.reversed[k] : k;
    const int64_t high_at = fft.inverse ? fft.reversed[count - k] : count - k;
    const Point low = Point::Load(points, low_at).Scaled(0.5F);
    const Point high = Point::Load(points, high_at).Conjugate().Scaled(0.5F);
    const Point even = low.Plus(high);
    const Point odd = low.Minus(high).Times(fft.roots[2 * k + 1], -fft.roots[2 * k]);
    even.Plus(odd).Store(points, low_at);
    even.Minus(odd).Conjugate().Store(points, high_at);
  }
}

HWY_INLINE void ReadLines(const LineFft& fft, const float* const* x, int64_t lines, float* points) {
  const bool halved = fft.real && fft.inverse;
  for (int64_t i = 0; i < 2 * fft.points + (halved ? 2 : 0); ++i) {
    float* lanes = points + (2 * int64_t{fft.reversed[i / 2]} + i % 2) * kWordLanes;
    hn::StoreU(Splat(0), kFloats, lanes);
    // The first and the last bin of a real line are real.
    if (i >= fft.input_parts || (halved && (i == 1 || i == 2 * fft.points + 1))) continue;
    const int64_t at = i / 2 * fft.step + i % 2;
    const float sign = fft.inverse && i % 2 == 1 ? -1 : 1;
    for (int64_t line = 0; line < lines; ++line) lanes[line] = sign * x[line][at];
  }
}

void Transform(const LineFft& fft, const float* const* x, int64_t lines, float* scratch, float* const* y) {
  ReadLines(fft, x, lines, scratch);
  if (fft.real && fft.inverse) Separate(fft, scratch);
  int64_t span = 1;
  for (const int32_t factor : fft.factors) {
    factor == 2 ? Butterflies<2>(fft, span, factor, scratch) : Butterflies<0>(fft, span, factor, scratch);
    span *= factor;
  }
  int64_t count = fft.points;
  if (fft.inverse) {
    const float scale = 1 / static_cast<float>(count);
    for (int64_t i = 0; i < count; ++i) Point::Load(scratch, i).Conjugate().Scaled(scale).Store(scratch, i);
  } else if (fft.real) {
    Point::Load(scratch, 0).Store(scratch, count++);
    Separate(fft, scratch);
  }
  // Neighbouring lines share cache lines unless each is contiguous.
  const int64_t step = fft.step;
  const int64_t run = step == 2 ? count : 1;
  for (int64_t first = 0; first < count; first += run) {
    for (int64_t line = 0; line < lines; ++line) {
      float* to = y[line] + first * step;
      for (int64_t i = 0; i < 2 * run; ++i) to[i] = scratch[(2 * first + i) * kWordLanes + line];
    }
  }
}

TL_END_KERNELS

TL_EXPORT_KERNELS(FftKernels, {.lanes = kWordLanes, .transform = Transform})
