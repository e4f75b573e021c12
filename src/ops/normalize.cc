#include "ops/normalize.h"

#include <cmath>

#include "ops/rows.h"

namespace tl {

void L2Normalize::Infer(InferContext& context) const {
  context.ExpectInputs(1);
  const TensorType& x = context.input(0);
  ExpectTypes(x, kFloats | kQuantized);
  context.SetOutput(0, x.dtype, x.shape);
  ExpectSameFamily(x, context.output());
}

void L2Normalize::Run(RunContext& context) const {
  RowPasses passes(context.input(0), context.output());
  for (int64_t row = 0; row < passes.rows(); ++row) {
    double squares = 0;
    passes.Read(row, [&](double x) { squares += x * x; });
    const double factor = 1 / std::max<double>(std::sqrt(squares), epsilon);
    passes.Write(row, [&](double x) { return x * factor; });
  }
}

void LocalResponseNormalize::Infer(InferContext& context) const {
  context.ExpectInputs(1);
  context.ExpectType(0, DType::kF32);
  Require(radius >= 0, "the radius is {}, expected 0 or more", radius);
  context.SetOutput(0, DType::kF32, context.input(0).shape);
}

void LocalResponseNormalize::Run(RunContext& context) const {
  const int64_t channels = context.input(0).shape.back();
  const int64_t reach = std::min(radius, channels);
  for (int64_t row = 0; row < context.input(0).count(); row += channels) {
    const float* x = context.input(0).as<float>() + row;
    float* y = context.output().as<float>() + row;
    for (int64_t c = 0; c < channels; ++c) {
      float squares = 0;
      for (int64_t i = std::max<int64_t>(0, c - reach); i < std::min(channels, c + reach + 1); ++i)
        squares += x[i] * x[i];
      y[c] = x[c] * std::pow(bias + alpha * squares, -beta);
    }
  }
}

}  // namespace tl
