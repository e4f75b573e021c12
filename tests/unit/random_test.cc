#include "ops/random.h"

#include "op_harness.h"

namespace tl::test {
namespace {

TEST(RandomFill, FastKernels) {
  const Tensor key = Tensor::Of<uint64_t>(DType::kU64, {1}, {0xFEDCBA98'F6543210});
  // The first and the second word of the counter carry into the next.
  for (const uint64_t position : {uint64_t{0}, uint64_t{UINT32_MAX - 3}, UINT64_MAX - 3}) {
    const Tensor counter = Tensor::Of<uint64_t>(DType::kU64, {2}, {position, 0x1'FFFFFFFF});
    for (const double count : {1, 64, 131, 50001}) {
      CheckOp({fmt::format("{} from {}", count, position),
               RandomFill{},
               {Constant(Ints({count})), key, counter, Values(DType::kI32, {}, {1})},
               {Like(DType::kF32)},
               "",
               0});
    }
  }
}

}  // namespace
}  // namespace tl::test
