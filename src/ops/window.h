// How a kernel slides over a spatial axis. Convolutions and pooling share it.
#pragma once

#include <cstdint>

namespace tl {

// A window placed on an input. Output `o` reads the inputs o * stride - pad_before + tap * dilation.
struct WindowAxis {
  int64_t input = 1;
  int64_t output = 1;
  int64_t kernel = 1;
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t pad_before = 0;

  int64_t extent() const { return (kernel - 1) * dilation + 1; }
  int64_t Source(int64_t o, int64_t tap) const { return o * stride - pad_before + tap * dilation; }
};

struct Window {
  int64_t stride = 1;
  int64_t dilation = 1;
  bool same = false;  // TensorFlow's SAME: pads, the odd one after, so that the output is input / stride rounded up.
  int64_t pad_before = 0;  // Without `same`.
  int64_t pad_after = 0;

  // Checks every number. A kernel that does not fit gives an empty output.
  WindowAxis Place(int64_t input, int64_t kernel) const;
};

}  // namespace tl
