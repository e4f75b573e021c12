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
