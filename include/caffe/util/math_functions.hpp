// The arithmetic on arrays that programs use around a net. These are plain loops: the net itself uses none of them.
#ifndef CAFFE_UTIL_MATH_FUNCTIONS_H_
#define CAFFE_UTIL_MATH_FUNCTIONS_H_

#include "caffe/common.hpp"

// A program with a cblas.h of its own includes that first. These are the guards of OpenBLAS and Netlib, and of MKL.
#if !defined(CBLAS_H) && !defined(__MKL_CBLAS_H__)
enum CBLAS_TRANSPOSE { CblasNoTrans = 111, CblasTrans = 112 };
#endif

namespace caffe {

template <class Dtype>
void caffe_copy(int n, const Dtype* from, Dtype* to) {
  if (n > 0 && from != to) std::memmove(to, from, sizeof(Dtype) * size_t(n));
}

inline void caffe_memset(size_t bytes, int value, void* to) { std::memset(to, value, bytes); }

// Does `statement` for each i below n. The other arguments are the parameters after n.
#define TL_CAFFE_LOOP(name, statement, ...) \
  template <class Dtype>                    \
  void name(int n, __VA_ARGS__) {           \
    for (int i = 0; i < n; ++i) statement;  \
  }

template <class Dtype>
int8_t caffe_sign(Dtype x) {
  return static_cast<int8_t>(x > 0 ? 1 : x < 0 ? -1 : 0);
}

// clang-format off
TL_CAFFE_LOOP(caffe_set, y[i] = value, const Dtype value, Dtype* y)
TL_CAFFE_LOOP(caffe_add_scalar, y[i] += value, const Dtype value, Dtype* y)
TL_CAFFE_LOOP(caffe_scal, y[i] *= a, const Dtype a, Dtype* y)
TL_CAFFE_LOOP(caffe_cpu_scale, y[i] = a * x[i], const Dtype a, const Dtype* x, Dtype* y)
TL_CAFFE_LOOP(caffe_axpy, y[i] += a * x[i], const Dtype a, const Dtype* x, Dtype* y)
TL_CAFFE_LOOP(caffe_cpu_axpby, y[i] = a * x[i] + (b == 0 ? 0 : b * y[i]),
              const Dtype a, const Dtype* x, const Dtype b, Dtype* y)
TL_CAFFE_LOOP(caffe_add, y[i] = a[i] + b[i], const Dtype* a, const Dtype* b, Dtype* y)
TL_CAFFE_LOOP(caffe_sub, y[i] = a[i] - b[i], const Dtype* a, const Dtype* b, Dtype* y)
TL_CAFFE_LOOP(caffe_mul, y[i] = a[i] * b[i], const Dtype* a, const Dtype* b, Dtype* y)
TL_CAFFE_LOOP(caffe_div, y[i] = a[i] / b[i], const Dtype* a, const Dtype* b, Dtype* y)
TL_CAFFE_LOOP(caffe_powx, y[i] = std::pow(x[i], power), const Dtype* x, const Dtype power, Dtype* y)
TL_CAFFE_LOOP(caffe_sqr, y[i] = x[i] * x[i], const Dtype* x, Dtype* y)
TL_CAFFE_LOOP(caffe_sqrt, y[i] = std::sqrt(x[i]), const Dtype* x, Dtype* y)
TL_CAFFE_LOOP(caffe_exp, y[i] = std::exp(x[i]), const Dtype* x, Dtype* y)
TL_CAFFE_LOOP(caffe_log, y[i] = std::log(x[i]), const Dtype* x, Dtype* y)
TL_CAFFE_LOOP(caffe_abs, y[i] = std::fabs(x[i]), const Dtype* x, Dtype* y)
TL_CAFFE_LOOP(caffe_cpu_fabs, y[i] = std::fabs(x[i]), const Dtype* x, Dtype* y)
TL_CAFFE_LOOP(caffe_cpu_sign, y[i] = caffe_sign(x[i]), const Dtype* x, Dtype* y)
// clang-format on
#undef TL_CAFFE_LOOP

template <class Dtype>
Dtype caffe_cpu_strided_dot(int n, const Dtype* x, int x_step, const Dtype* y, int y_step) {
  double sum = 0;
  for (ptrdiff_t i = 0; i < n; ++i) sum += double(x[i * x_step]) * y[i * y_step];
  return Dtype(sum);
}

template <class Dtype>
Dtype caffe_cpu_dot(int n, const Dtype* x, const Dtype* y) {
  return caffe_cpu_strided_dot(n, x, 1, y, 1);
}

template <class Dtype>
Dtype caffe_cpu_asum(int n, const Dtype* x) {
  double sum = 0;
  for (int i = 0; i < n; ++i) sum += std::fabs(x[i]);
  return Dtype(sum);
}

// c = alpha a b + beta c, in row-major order. Untransposed, a is m x k and b is k x n.
template <class Dtype>
void caffe_cpu_gemm(int transpose_a, int transpose_b, int m, int n, int k, const Dtype alpha, const Dtype* a,
                    const Dtype* b, const Dtype beta, Dtype* c) {
  const bool plain_a = transpose_a == CblasNoTrans;
  const bool plain_b = transpose_b == CblasNoTrans;
  for (ptrdiff_t i = 0; i < m; ++i) {
    for (ptrdiff_t j = 0; j < n; ++j, ++c) {
      const Dtype sum = caffe_cpu_strided_dot(k, a + (plain_a ? i * k : i), plain_a ? 1 : m, b + (plain_b ? j : j * k),
                                              plain_b ? n : 1);
      *c = alpha * sum + (beta == 0 ? 0 : beta * *c);
    }
  }
}

// y = alpha a x + beta y, where a is m x n as it is stored.
template <class Dtype>
void caffe_cpu_gemv(int transpose, int m, int n, const Dtype alpha, const Dtype* a, const Dtype* x, const Dtype beta,
                    Dtype* y) {
  const bool plain = transpose == CblasNoTrans;
  caffe_cpu_gemm(transpose, CblasNoTrans, plain ? m : n, 1, plain ? n : m, alpha, a, x, beta, y);
}

inline unsigned caffe_rng_rand() { return detail::Random(); }

template <class Dtype>
void caffe_rng_uniform(int n, const Dtype low, const Dtype high, Dtype* y) {
  for (int i = 0; i < n; ++i) y[i] = Dtype(low + (high - low) * (caffe_rng_rand() / 4294967295.0));
}

template <class Dtype>
void caffe_rng_gaussian(int n, const Dtype mean, const Dtype deviation, Dtype* y) {
  for (int i = 0; i < n; ++i) {
    double u[2];
    caffe_rng_uniform(2, 1e-10, 1.0, u);
    y[i] = Dtype(mean + deviation * std::sqrt(-2 * std::log(u[0])) * std::cos(6.283185307179586 * u[1]));
  }
}

}  // namespace caffe

#endif  // CAFFE_UTIL_MATH_FUNCTIONS_H_
