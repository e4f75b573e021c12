#include "cpu/winograd_kernels.h"
// Vector code comes last.
#include "cpu/simd/finish.h"

TL_BEGIN_KERNELS

HWY_INLINE FloatVector Times(float factor, FloatVector x) { return hn::Mul(hn::Set(FloatTag(), factor), x); }
HWY_INLINE FloatVector PlusTimes(FloatVector sum, float factor, FloatVector x) {
  return hn::MulAdd(hn::Set(FloatTag(), factor), x, sum);
}

// The filter as a polynomial, at +point and -point, times `weight`.
HWY_INLINE void Evaluate(const FloatVector* g, float point, float weight, FloatVector* at) {
  const FloatVector even = Times(weight, PlusTimes(g[0], point * point, g[2]));
  at[0] = PlusTimes(even, weight * point, g[1]);
  at[1] = PlusTimes(even, -weight * point, g[1]);
}

// At the points 0, 1, -1 and infinity.
struct TwoOutputs {
  static constexpr int kTile = 2;

  static HWY_INLINE void Weights(const FloatVector* g, FloatVector* u) {
    u[0] = hn::Neg(g[0]);
    Evaluate(g, 1, 0.5F, u + 1);
    u[3] = g[2];
  }
  static HWY_INLINE void Input(const FloatVector* d, FloatVector* v) {
    v[0] = hn::Sub(d[2], d[0]);
    v[1] = hn::Add(d[2], d[1]);
    v[2] = hn::Sub(d[2], d[1]);
    v[3] = hn::Sub(d[3], d[1]);
  }
  static HWY_INLINE void Output(const FloatVector* m, FloatVector* y) {
    y[0] = hn::Add(m[0], hn::Add(m[1], m[2]));
    y[1] = hn::Add(m[3], hn::Sub(m[1], m[2]));
  }
};

// At 0, a, -a, b, -b and infinity. With b = sqrt(2) = 1 / a the rounding error is half that of the usual 1 and 2.
struct FourOutputs {
  static constexpr int kTile = 4;
  static constexpr float kB = 1.41421356237309505F;
  static constexpr float kA = kB / 2;

  static HWY_INLINE void Weights(const FloatVector* g, FloatVector* u) {
    u[0] = g[0];
    Evaluate(g, kA, -2.0F / 3, u + 1);
    Evaluate(g, kB, 1.0F / 6, u + 3);
    u[5] = g[2];
  }
  static HWY_INLINE void Input(const FloatVector* d, FloatVector* v) {
    const FloatVector even_a = PlusTimes(d[4], -2, d[2]);
    const FloatVector odd_a = PlusTimes(d[3], -2, d[1]);
    const FloatVector even_b = PlusTimes(d[4], -0.5F, d[2]);
    const FloatVector odd_b = PlusTimes(d[3], -0.5F, d[1]);
    v[0] = PlusTimes(hn::Add(d[0], d[4]), -2.5F, d[2]);
    v[1] = PlusTimes(even_a, kA, odd_a);
    v[2] = PlusTimes(even_a, -kA, odd_a);
    v[3] = PlusTimes(even_b, kB, odd_b);
    v[4] = PlusTimes(even_b, -kB, odd_b);
    v[5] = PlusTimes(hn::Add(d[1], d[5]), -2.5F, d[3]);
  }
  static HWY_INLINE void Output(const FloatVector* m, FloatVector* y) {
    const FloatVector even_a = hn::Add(m[1], m[2]);
    const FloatVector odd_a = hn::Sub(m[1], m[2]);
    const FloatVector even_b = hn::Add(m[3], m[4]);
    const FloatVector odd_b = hn::Sub(m[3], m[4]);
    y[0] = hn::Add(m[0], hn::Add(even_a, even_b));
    y[1] = PlusTimes(Times(kA, odd_a), kB, odd_b);
    y[2] = PlusTimes(Times(0.5F, even_a), 2, even_b);
    y[3] = PlusTimes(PlusTimes(m[5], kA / 2, odd_a), 2 * kB, odd_b);
  }
};

// Applies a transform of kFrom values into kTo, down the columns of a square and then along its rows.
template <int kFrom, int kTo, void (*kTransform)(const FloatVector*, FloatVector*), class Load, class Store>
HWY_INLINE void BothWays(const Load& load, const Store& store) {
  FloatVector half[kTo][kFrom];
  TL_UNROLL
  for (int column = 0; column < kFrom; ++column) {
    FloatVector from[kFrom];
    FloatVector to[kTo];
    TL_UNROLL
    for (int row = 0; row < kFrom; ++row) from[row] = load(row * kFrom + column);
    kTransform(from, to);
    TL_UNROLL
    for (int row = 0; row < kTo; ++row) half[row][column] = to[row];
  }
  TL_UNROLL
  for (int row = 0; row < kTo; ++row) {
    FloatVector to[kTo];
    kTransform(half[row], to);
    TL_UNROLL
    for (int column = 0; column < kTo; ++column) store(row, column, to[column]);
  }
}

template <int kFrom, int kTo, void (*kTransform)(const FloatVector*, FloatVector*), class Load>
HWY_INLINE void ToPoints(const Load& load, float* points, ptrdiff_t stride) {
  BothWays<kFrom, kTo, kTransform>(load, [&](int row, int column, FloatVector v) HWY_ATTR {
    hn::StoreU(v, FloatTag(), points + (row * kTo + column) * stride);
  });
}

template <class F>
void TransformWeights(const float* filter, ptrdiff_t count, float* points, ptrdiff_t stride) {
  for (ptrdiff_t c = 0; c < count; c += kLanes) {
    const auto load = [&](int tap) HWY_ATTR { return hn::LoadU(FloatTag(), filter + tap * count + c); };
    ToPoints<3, F::kTile + 2, F::Weights>(load, points + c, stride);
  }
}

// Needs a vector of channels at least: the last overlaps the one before.
template <class F>
void TransformInput(const float* const* pixels, ptrdiff_t count, float* points, ptrdiff_t stride) {
  for (ptrdiff_t next = 0; next < count; next += kLanes) {
    const ptrdiff_t c = HWY_MIN(next, count - kLanes);
    const auto load = [&](int pixel) HWY_ATTR { return hn::LoadU(FloatTag(), pixels[pixel] + c); };
    ToPoints<F::kTile + 2, F::kTile + 2, F::Input>(load, points + c, stride);
  }
}

template <class F>
void TransformOutput(const float* points, ptrdiff_t stride, ptrdiff_t count, const float* bias, const Finish& finish,
                     const Grid& given, ptrdiff_t rows, ptrdiff_t columns) {
  const Finisher finisher(finish);
  const Grid tile = given;
  for (ptrdiff_t c = 0; c < count; c += kLanes) {
    const FloatVector offset = hn::LoadU(FloatTag(), bias + c);
    BothWays<F::kTile + 2, F::kTile, F::Output>(
        [&](int point) HWY_ATTR { return hn::LoadU(FloatTag(), points + point * stride + c); },
        [&](int row, int column, FloatVector y) HWY_ATTR {
          if (row >= rows || column >= columns) return;
          finisher.StoreReal(hn::Add(y, offset), tile.data + row * tile.row_stride + column * tile.pixel_stride + 4 * c,
                             count - c);
        });
  }
}

template <class F>
constexpr WinogradVariant kVariant{F::kTile, TransformWeights<F>, TransformInput<F>, TransformOutput<F>};

TL_END_KERNELS

TL_EXPORT_KERNELS(WinogradKernels, {{kVariant<TwoOutputs>, kVariant<FourOutputs>}})
