// Softmax and the other ops that scale a row by a function of its elements.
#include "cpu/reduce_kernels.h"
// clang-format off
#include "cpu/simd/functions.h"
// clang-format on

TL_BEGIN_KERNELS

// A softmax in three passes, on any arrangement of rows in lanes. What Weigh gives is stored until Finish.
template <bool kLog>
struct SoftmaxPasses {
  HWY_INLINE Floats Weigh(Floats x) {
    const Floats logarithm = hn::Mul(hn::Sub(x, peak), beta);
    const Floats weight = ExpOfNegative(logarithm);
    sum = hn::Add(sum, weight);
    return kLog ? logarithm : weight;
  }
  static HWY_INLINE Floats Normalizer(Floats total) { return kLog ? Log(total) : hn::Div(Splat(1), total); }
  static HWY_INLINE Floats Finish(Floats v, Floats normalizer) {
    return kLog ? hn::Sub(v, normalizer) : hn::Mul(v, normalizer);
  }

  Floats beta;
  Floats peak;
  Floats sum;
};

// The last vector stays in a register, since reading back part of one is slow.
template <bool kLog>
HWY_INLINE void SoftmaxOfRow(const float* x, int64_t width, float beta, float* y) {
  const int64_t whole = (width - 1) / kWordLanes * kWordLanes;
  const Place<false> end{whole, static_cast<size_t>(width - whole)};
  const Floats last = end.Or(end.Load(kFloats, x), Splat(-kInfinity));
  Floats peak = last;
  for (int64_t i = 0; i < whole; i += kWordLanes) peak = hn::Max(peak, hn::LoadU(kFloats, x + i));

  SoftmaxPasses<kLog> passes{Splat(beta), hn::MaxOfLanes(kFloats, peak), Splat(0)};
  Floats total = Splat(0);
  // A long row is summed in parts, so that small weights are not lost.
  for (int64_t i = 0; i < whole; total = hn::Add(total, passes.sum), passes.sum = Splat(0)) {
    for (const int64_t stop = HWY_MIN(whole, i + 64 * kWordLanes); i < stop; i += kWordLanes) {
      hn::StoreU(passes.Weigh(hn::LoadU(kFloats, x + i)), kFloats, y + i);
    }
  }
  const Floats weighed = passes.Weigh(last);

  const Floats normalizer = passes.Normalizer(hn::SumOfLanes(kFloats, hn::Add(total, passes.sum)));
  for (int64_t i = 0; i < whole; i += kWordLanes)
    hn::StoreU(passes.Finish(hn::LoadU(kFloats, y + i), normalizer), kFloats, y + i);
  end.Store(passes.Finish(weighed, normalizer), y);
}

template <bool kLog>
HWY_FLATTEN void FloatSoftmax(const Matrix& x, float beta, float* y) {
  const auto* data = static_cast<const float*>(x.data);
  int64_t row = 0;
  if constexpr (!kLog) {
    row = ForNarrowRows(data, x.rows, x.width, [&](int64_t first, auto& columns) HWY_ATTR {
      SoftmaxPasses<kLog> passes{Splat(beta), columns[0], Splat(0)};
      TL_UNROLL for (const Floats& column : columns) passes.peak = hn::Max(passes.peak, column);
      TL_UNROLL for (Floats& column : columns) column = passes.Weigh(column);
      const Floats normalizer = passes.Normalizer(passes.sum);
      TL_UNROLL for (Floats& column : columns) column = passes.Finish(column, normalizer);
      StoreColumns(columns, y + first * x.width);
    });
  }
  for (; row < x.rows; ++row) SoftmaxOfRow<kLog>(data + row * x.width, x.width, beta, y + row * x.width);
}

HWY_FLATTEN void SoftmaxOfBytes(const Matrix& x, const int32_t* peaks, const ByteSoftmax& op, int32_t* scratch,
                                uint8_t* y) {
  const int64_t rows = x.rows;
  const int64_t width = x.width;
  const uint32_t flip = x.flip;
  const auto* data = static_cast<const uint8_t*>(x.data);
  float factors[RowKernels::kRowsAtOnce];
  for (int64_t row = 0; row < rows; ++row) {
    const int32_t* weights = op.weights.data() + peaks[row];
    int64_t sum = 0;
    // Plain loads are quicker than a vector's gather.
    for (int64_t i = row * width; i < (row + 1) * width; ++i) {
      sum += scratch[i] = *(weights - (data[i] ^ flip));
    }
    factors[row] = 1 / (static_cast<float>(sum) * op.output_scale);
  }
  const Rounder<> round(op.range);
  for (int64_t row = 0; row < rows; ++row, scratch += width, y += width) {
    ForVectors(width, [&](auto at) HWY_ATTR {
      at.Store(round(hn::Mul(hn::ConvertTo(kFloats, at.Load(kInts, scratch)), Splat(factors[row]))), y);
    });
  }
}

HWY_FLATTEN void L2Norm(const Matrix& x, float epsilon, float* y) {
  const auto* data = static_cast<const float*>(x.data);
  for (int64_t row = 0; row < x.rows; ++row, data += x.width, y += x.width) {
    Floats squares = Splat(0);
    ForVectors(x.width, [&](auto at) HWY_ATTR {
      const Floats v = at.Load(kFloats, data);
      squares = hn::MulAdd(v, v, squares);
    });
    const Floats factor = hn::Div(Splat(1), AtLeast(hn::Sqrt(hn::SumOfLanes(kFloats, squares)), Splat(epsilon)));
    ForVectors(x.width, [&](auto at) HWY_ATTR { at.Store(hn::Mul(at.Load(kFloats, data), factor), y); });
  }
}

// The centred row is itself summed, which makes up for the rounding of a mean that is far from 0.
HWY_FLATTEN void LayerNorm(const Matrix& x, float epsilon, const float* scale, const float* offset, float* y) {
  const auto* data = static_cast<const float*>(x.data);
  const int64_t width = x.width;
  const Floats share = Splat(1 / static_cast<float>(width));
  const auto mean_of = [&](Floats sums) HWY_ATTR { return hn::Mul(hn::SumOfLanes(kFloats, sums), share); };
  for (int64_t row = 0; row < x.rows; ++row, data += width, y += width) {
    Floats sums = Splat(0);
    ForVectors(width, [&](auto at) HWY_ATTR { sums = hn::Add(sums, at.Load(kFloats, data)); });
    const Floats mean = mean_of(sums);
    Floats squares = sums = Splat(0);
    ForVectors(width, [&](auto at) HWY_ATTR {
      const Floats centered = at.Or(hn::Sub(at.Load(kFloats, data), mean), Splat(0));
      sums = hn::Add(sums, centered);
      squares = hn::MulAdd(centered, centered, squares);
    });
    const Floats error = mean_of(sums);
    const Floats variance = AtLeast(hn::NegMulAdd(error, error, mean_of(squares)), Splat(0));
    const Floats factor = hn::Div(Splat(1), hn::Sqrt(hn::Add(variance, Splat(epsilon))));
    ForVectors(width, [&](auto at) HWY_ATTR {
      const Floats standard = hn::Mul(hn::Sub(hn::Sub(at.Load(kFloats, data), mean), error), factor);
      at.Store(hn::MulAdd(standard, at.Load(kFloats, scale), at.Load(kFloats, offset)), y);
    });
  }
}

// base^-beta. Nearly all models have one of the two exponents that roots give.
HWY_INLINE Floats InversePower(Floats base, float beta) {
  if (beta != 0.5F && beta != 0.75F) return Exp(hn::Mul(Log(base), Splat(-beta)));
  const Floats root = hn::Sqrt(base);
  return hn::Div(Splat(1), beta == 0.5F ? root : hn::Mul(root, hn::Sqrt(root)));
}

HWY_FLATTEN void LocalResponse(const Matrix& x, const LocalResponseNormalize& op, float* scratch, float* y) {
  const auto* data = static_cast<const float*>(x.data);
  const int64_t radius = op.radius;
  for (int64_t i = 0; i < radius; ++i) scratch[i] = scratch[radius + x.width + i] = 0;
  for (int64_t row = 0; row < x.rows; ++row, data += x.width, y += x.width) {
    ForVectors(x.width, [&](auto at) HWY_ATTR {
      const Floats v = at.Load(kFloats, data);
      at.Store(hn::Mul(v, v), scratch + radius);
    });
    ForVectors(x.width, [&](auto at) HWY_ATTR {
      Floats squares = Splat(0);
      for (int64_t i = 0; i <= 2 * radius; ++i) squares = hn::Add(squares, at.Load(kFloats, scratch + i));
      at.Store(hn::Mul(at.Load(kFloats, data), InversePower(Polynomial(squares, op.bias, op.alpha), op.beta)), y);
    });
  }
}

TL_END_KERNELS

TL_EXPORT_KERNELS(RowKernels, {.softmax = FloatSoftmax<false>,
                               .log_softmax = FloatSoftmax<true>,
                               .byte_softmax = SoftmaxOfBytes,
                               .l2_normalize = L2Norm,
                               .layer_norm = LayerNorm,
                               .local_response = LocalResponse})
