// The scalar functions that the seam names, for device code and host code alike.
#pragma once

#include <cmath>

#include "device/seam.h"

#ifdef __CUDACC__
#define TLD_INLINE __device__ __forceinline__
#define TLD_OUTLINE __device__ __noinline__
#else
#define TLD_INLINE inline
#define TLD_OUTLINE inline
#endif

namespace tl::device {

// NaN passes through.
TLD_INLINE float Clamp(float x, float low, float high) { return x < low ? low : (x > high ? high : x); }

TLD_OUTLINE float Apply(TldFunction function, float x, float alpha) {
  switch (function) {
    case TLD_IDENTITY:
      return x;
    case TLD_ABS:
      return fabsf(x);
    case TLD_CEIL:
      return ceilf(x);
    case TLD_COS:
      return cosf(x);
    case TLD_ELU:
      return x < 0 ? expm1f(x) : x;
    case TLD_EXP:
      return expf(x);
    case TLD_FLOOR:
      return floorf(x);
    case TLD_GELU:
      return 0.5f * x * erfcf(x * -0.70710678f);
    case TLD_GELU_TANH:
      return 0.5f * x * (1 + tanhf(0.79788456f * (x + 0.044715f * x * x * x)));
    case TLD_HARD_SWISH:
      return x * Clamp(x + 3, 0, 6) * (1.0f / 6);
    case TLD_LEAKY_RELU:
      return x < 0 ? alpha * x : x;
    case TLD_LOG:
      return logf(x);
    case TLD_NEG:
      return -x;
    case TLD_ROUND:
      return rintf(x);
    case TLD_RSQRT:
      return 1 / sqrtf(x);
    case TLD_SIGMOID:
      return 1 / (1 + expf(-x));
    case TLD_SIGN:
      return x > 0 ? 1.0f : (x < 0 ? -1.0f : x);
    case TLD_SIN:
      return sinf(x);
    case TLD_SQRT:
      return sqrtf(x);
    case TLD_SQUARE:
      return x * x;
    case TLD_SWISH:
      return x / (1 + expf(-x));
    case TLD_TANH:
      return tanhf(x);
  }
  return x;
}

TLD_OUTLINE float Power(float a, float b) { return powf(a, b); }

TLD_INLINE float Combine(TldCombiner combiner, float a, float b) {
  switch (combiner) {
    case TLD_FIRST:
      return a;
    case TLD_ADD:
      return a + b;
    case TLD_SUBTRACT:
      return a - b;
    case TLD_MULTIPLY:
      return a * b;
    case TLD_DIVIDE:
      return a / b;
    case TLD_MINIMUM:
      return a < b ? a : b;
    case TLD_MAXIMUM:
      return a > b ? a : b;
    case TLD_POWER:
      return Power(a, b);
    case TLD_SQUARED_DIFFERENCE:
      return (a - b) * (a - b);
    case TLD_PRELU:
      return a < 0 ? a * b : a;
  }
  return a;
}

// The value that a reduction by `combiner` starts from.
TLD_INLINE float Neutral(TldCombiner combiner) {
  if (combiner == TLD_MINIMUM) return INFINITY;
  if (combiner == TLD_MAXIMUM) return -INFINITY;
  return combiner == TLD_MULTIPLY ? 1.0f : 0.0f;
}

}  // namespace tl::device
