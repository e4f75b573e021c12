#include "ops/fourier.h"

#include "ops/fft.h"
#include "ops/numbers.h"
#include "ops/reduce.h"

namespace tl {

std::vector<Fourier::Pass> Fourier::Passes(const Shape& shape, const Tensor* lengths, const Tensor* axes) const {
  const int64_t count = axes != nullptr ? axes->count() : dimensions;
  Require(count >= 1 && count <= shape.rank(), "its input has shape {}, expected rank {} or more", shape,
          std::max<int64_t>(count, 1));
  if (lengths != nullptr) {
    Require(lengths->shape == Shape{count}, "it has {} lengths, expected {}", lengths->count(), count);
  }
  std::vector<Pass> passes;
  AxisSet seen;
  int64_t points = 1;
  for (int64_t i = 0; i < count; ++i) {
    const int axis = shape.Axis(axes != nullptr ? axes->IntegerAt(i) : i - count);
    Require(!seen[axis], "axis {} is given twice", axis);
    seen.set(axis);
    const int64_t length = lengths != nullptr ? lengths->IntegerAt(i) : shape[axis];
    Require(length >= 0 && length <= Fft::kMaxLength / points, "a length is {}, expected up to {} points in all",
            length, Fft::kMaxLength);
    points *= std::max<int64_t>(length, 1);
    passes.insert(inverse ? passes.end() : passes.begin(), {axis, length, real && i == count - 1});
  }
  return passes;
}

namespace {

using Pass = Fourier::Pass;

// The inverse is the conjugate of the transform of the conjugate.
class LineTransform {
 public:
  LineTransform(const Pass& pass, bool inverse)
      : pass_(pass),
        inverse_(inverse),
        input_(static_cast<size_t>(pass.length)),
        output_(input_.size()),
        reals_(pass.real && !inverse ? input_.size() : 0) {}

  int64_t input_count() const { return inverse_ ? pass_.bins() : pass_.length; }

  // What lies beyond `count` is 0.
  Complex* Run(const Tensor& x, int64_t first, int64_t stride, int64_t count) {
    if (!reals_.empty()) {
      Gather(x, first, stride, count, reals_.data());
      fft_.Transform(reals_, output_.data());
      return output_.data();
    }
    Gather(x, first, stride, count, input_.data());
    if (inverse_) {
      for (int64_t i = pass_.bins(); i < pass_.length; ++i) input_[i] = input_[pass_.length - i];
      for (int64_t i = 0; i < count; ++i) input_[i] = std::conj(input_[i]);
    }
    fft_.Transform(input_, output_.data());
    if (inverse_) {
      for (Complex& point : output_) point = std::conj(point) * (1 / static_cast<double>(pass_.length));
    }
    return output_.data();
  }

 private:
  template <class Wide>
  static void Gather(const Tensor& x, int64_t first, int64_t stride, int64_t count, Wide* to) {
    const NumberFormat format(x.dtype);
    const int64_t run = stride == 1 ? count : 1;
    for (int64_t i = 0; i < count; i += run) format.Load(ElementAddress(x, first + i * stride), run, to + i);
  }

  Pass pass_;
  bool inverse_;
  Fft fft_;
  std::vector<Complex> input_;
  std::vector<Complex> output_;
  std::vector<double> reals_;
};

void RunPass(const Pass& pass, bool inverse, const Tensor& x, const Tensor& y, Environment& environment) {
  LineTransform transform(pass, inverse);
  const AxisSplit from = AxisSplit::At(x.shape, pass.axis);
  const int64_t count = y.shape[pass.axis];
  const int64_t run = from.inner == 1 ? count : 1;
  const NumberFormat format(y.dtype);
  for (int64_t outer = 0; outer < from.outer; ++outer) {
    for (int64_t inner = 0; inner < from.inner; ++inner) {
      environment.CheckCancelled();
      Complex* line = transform.Run(x, outer * from.length * from.inner + inner, from.inner,
                                    std::min(from.length, transform.input_count()));
      for (int64_t i = 0; i < count; i += run) {
        format.Store(line + i, run, ElementAddress(y, (outer * count + i) * from.inner + inner));
      }
    }
  }
}

}  // namespace

void Fourier::Infer(InferContext& context) const {
  context.ExpectInputs(dimensions == 0 ? 3 : 1 + (real ? 1 : 0), dimensions == 0 ? 3 : 2);
  const TensorType& x = context.input(0);
  const bool wide = x.dtype == DType::kF64 || x.dtype == DType::kC128;
  const DType spectrum = wide ? DType::kC128 : DType::kC64;
  const DType reals = wide ? DType::kF64 : DType::kF32;
  const DType signal = real ? reals : spectrum;
  context.ExpectType(0, inverse ? spectrum : signal);
  const Tensor* lengths = real || context.has_input(1) ? &context.input_value(1) : nullptr;
  Shape shape = x.shape;
  for (const Pass& pass : Passes(x.shape, lengths, dimensions == 0 ? &context.input_value(2) : nullptr)) {
    shape[pass.axis] = inverse ? pass.length : pass.bins();
  }
  context.SetOutput(0, inverse ? signal : spectrum, shape);
}

void Fourier::Run(RunContext& context) const {
  Tensor x = context.input(0);
  const std::vector<Pass> passes = Passes(x.shape, context.has_input(1) ? &context.input(1) : nullptr,
                                          dimensions == 0 ? &context.input(2) : nullptr);
  if (x.count() == 0) {
    std::fill_n(context.output().as<char>(), context.output().bytes(), 0);
    return;
  }
  for (const Pass& pass : passes) {
    TensorType type = {DType::kC128, x.shape, nullptr};
    type.shape[pass.axis] = context.output().shape[pass.axis];
    const Tensor y = &pass == &passes.back() ? context.output() : Tensor::Allocate(type);
    RunPass(pass, inverse, x, y, context.environment());
    x = y;
  }
}

}  // namespace tl
