// Vector kernels for elementwise ops, on runs of adjacent elements.
#pragma once

#include <array>

#include "cpu/isa.h"
#include "ops/elementwise.h"

namespace tl::cpu {

// `y` may be the same array as an input.
struct Span {
  std::array<const void*, 3> inputs;
  void* y;
  int64_t count;

  // Of a kernel with two inputs, the one with this number starts over after each `period` elements.
  int periodic = -1;
  int64_t period = 0;
  bool held = false;  // Instead, the second input has one element for each period.
};

// Each kernel reads what it needs of these.
struct SpanSettings {
  Clamp clamp;
  float alpha = 0;
  QuantizedBinary quantized;  // Quantising and dequantising use its fields for `y` and for `a`.
  uint8_t flip = 0;           // XOR with it makes a stored byte unsigned: 0x80 for int8.
  std::array<uint8_t, 256> table{};
};

using SpanKernel = void (*)(const Span& span, const SpanSettings& settings);

// The functions give null where there is no kernel.
struct WordKernels {
  SpanKernel (*unary)(Unary::Kind);  // Float32.
  SpanKernel (*binary)(Binary::Kind, DType);
  SpanKernel (*compare)(Compare::Kind, DType);
  SpanKernel power;      // Float32 to the power `alpha`, a whole number above 0.
  SpanKernel select;     // Any elements of four bytes.
  SpanKernel magnitude;  // Of complex64.
};
TL_DECLARE_KERNELS(WordKernels);

struct ByteKernels {
  SpanKernel (*binary)(Binary::Kind, DType);  // In the float32 form of QuantizedBinary.
  SpanKernel sum;                             // In its integer form.
  SpanKernel (*order)(Binary::Kind);          // The maximum and minimum of stored bytes, and logic on bools.
  SpanKernel look_up;                         // table[x]
  SpanKernel flip;                            // x ^ flip
  SpanKernel (*quantize)(DType to);
  SpanKernel (*dequantize)(DType from);
  SpanKernel (*cast)(DType from, DType to);
};
TL_DECLARE_KERNELS(ByteKernels);

}  // namespace tl::cpu
