#pragma once

#include <vector>

#include "graph/op.h"

namespace tl {

// A discrete Fourier transform over some axes. Inputs: x; a length for each axis, to which it is cut or padded with
// zeros (a complex transform may leave these out); and, if `dimensions` is 0, the axes. The output has the precision
// of x. An inverse transform divides by the number of points.
struct Fourier {
  static constexpr std::string_view kName = "Fourier";

  // The transform along one axis.
  struct Pass {
    int axis;
    int64_t length;
    bool real;

    int64_t bins() const { return real && length > 0 ? length / 2 + 1 : length; }
  };

  bool real = false;  // The signal is real, and the spectrum has only length / 2 + 1 bins along the last of the axes.
  bool inverse = false;
  int dimensions = 1;  // The last axes.

  // In the order in which they run. An input that is left out is null.
  std::vector<Pass> Passes(const Shape& shape, const Tensor* lengths, const Tensor* axes) const;
  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

}  // namespace tl
