#include "ops/spectrum.h"

#include "op_harness.h"
#include "ops/elementwise.h"
#include "ops/fourier.h"

namespace tl::test {
namespace {

using enum DType;

TEST(Fourier, FastKernels) {
  for (const int64_t length : {4, 8, 64, 512}) {
    for (const Shape& shape : {Shape{1, length}, Shape{37, 1, length - 1}, Shape{2, 8, 1, length + 3}}) {
      CheckOp({shape.ToString(),
               Fourier{.real = true, .dimensions = 2},
               {Random(kF32, shape), Constant(Ints({1, static_cast<double>(length)}))},
               {Like(kC64)},
               "",
               1e-6});
    }
  }
}

TEST(Fourier, EveryKindAndFactor) {
  for (const double length : {1, 2, 6, 15, 14, 143, 400, 34}) {
    for (const int64_t more : {-1, 2}) {
      for (const auto& [real, inverse] : {std::pair(true, false), {true, true}, {false, false}, {false, true}}) {
        const Shape shape = {3, 7,
                             std::max<int64_t>(static_cast<int64_t>(length) / (real && inverse ? 2 : 1) + more, 1)};
        Tensor x = Random(kF32, {shape.count(), real && !inverse ? 1 : 2});
        x.dtype = real && !inverse ? kF32 : kC64;
        x.shape = shape;
        CheckOp({fmt::format("{} of {}, real {}, inverse {}", length, shape, real, inverse),
                 Fourier{.real = real, .inverse = inverse, .dimensions = 3},
                 {x, Constant(Ints({more < 0 ? 4.0 : 1.0, 6, length}))},
                 {Like(real && inverse ? kF32 : kC64)},
                 "",
                 1e-6});
      }
    }
  }
}

TEST(Spectrogram, FastKernels) {
  for (const int64_t window : {2, 3, 64, 400}) {
    const Spectrogram op = {.window = window, .stride = 37, .squared = window % 2 == 1};
    CheckOp({fmt::format("{}", window), op, {Random(kF32, {1000, 2})}, {Like(kF32)}, "", 1e-6});
  }
}

TEST(ComplexPart, MagnitudesOfEverySize) {
  for (const double size : {0.0, 1e-25, 1.0, 1e25}) {
    Tensor z = Random(kF32, {37, 2}, -size, size);
    z.dtype = kC64;
    z.shape = {37};
    CheckOp({fmt::format("{}", size), ComplexPart{ComplexPart::Kind::kMagnitude}, {z}, {Like(kF32)}, "", 1e-6});
  }
}

}  // namespace
}  // namespace tl::test
