// Pooling over the rows and columns of NHWC tensors.
#pragma once

#include "graph/op.h"
#include "ops/clamp.h"
#include "ops/window.h"

namespace tl {

struct PoolGeometry {
  int64_t batch = 1;
  WindowAxis rows;
  WindowAxis columns;
  int64_t channels = 1;

  Shape output() const { return {batch, rows.output, columns.output, channels}; }
};

// The inputs [begin, end) that lie under the window of an output.
struct Covered {
  Covered(const WindowAxis& axis, int64_t output)
      : begin(std::max<int64_t>(axis.Source(output, 0), 0)),
        end(std::min(axis.Source(output, axis.kernel), axis.input)) {}

  int64_t size() const { return end - begin; }

  int64_t begin;
  int64_t end;
};

// It has no dilation, and covers at least one input wherever it stands.
struct PoolWindow {
  Window rows;
  Window columns;
  int64_t height = 1;
  int64_t width = 1;

  PoolGeometry Geometry(const Shape& input) const;
};

// Float32, or int8, uint8 or int16. Padding takes no part, not even in an average's count. Integers are pooled as they
// are stored, and their average is rounded half away from zero. The maximum passes over NaN.
struct Pool {
  static constexpr std::string_view kName = "Pool";
  enum class Kind {
    kMax,
    kAverage,
    kL2,  // The root of the mean square. Only float32.
  };

  Kind kind = Kind::kMax;
  PoolWindow window;
  Clamp clamp;

  PoolGeometry Geometry(const Shape& input) const { return window.Geometry(input); }
  QuantizedRange StoredRange(const TensorType& output) const;  // What `clamp` allows of an integer type.
  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// Float32. Outputs: the maximum of each window, and, as float32 too, its place there: row * width + column.
// Of equal elements the leftmost wins, and then the highest.
struct MaxPoolWithArgmax {
  static constexpr std::string_view kName = "MaxPoolWithArgmax";

  PoolWindow window;

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// Float32. Inputs: the outputs of MaxPoolWithArgmax. Each value goes to its place in a window of zeros; windows adjoin.
// A value whose place is outside the window is dropped.
struct MaxUnpool {
  static constexpr std::string_view kName = "MaxUnpool";

  int64_t height = 1;
  int64_t width = 1;

  PoolWindow window() const { return {{.stride = height}, {.stride = width}, height, width}; }  // On the output.
  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

}  // namespace tl
