#include "ops/window.h"

#include <algorithm>

#include "base/checked.h"

namespace tl {

WindowAxis Window::Place(int64_t input, int64_t kernel) const {
  constexpr int64_t kLimit = (int64_t{1} << 31) - 1;
  Require(stride >= 1 && stride <= kLimit, "the stride is {}, expected 1 or more", stride);
  Require(dilation >= 1 && dilation <= kLimit, "the dilation is {}, expected 1 or more", dilation);
  Require(kernel >= 1 && kernel <= kLimit, "the kernel size is {}, expected 1 or more", kernel);
  Require(std::min(pad_before, pad_after) >= 0 && std::max(pad_before, pad_after) <= kLimit,
          "the padding is {} and {}, expected 0 or more", pad_before, pad_after);
  WindowAxis axis{input, 0, kernel, stride, dilation, pad_before};
  if (same) {
    axis.output = CeilDiv(input, stride);
    axis.pad_before = std::max<int64_t>(0, (axis.output - 1) * stride + axis.extent() - input) / 2;
  } else if (const int64_t room = input + pad_before + pad_after - axis.extent(); room >= 0) {
    axis.output = room / stride + 1;
  }
  return axis;
}

}  // namespace tl
