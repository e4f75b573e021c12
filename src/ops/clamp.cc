#include "ops/clamp.h"

namespace tl {

QuantizedRange QuantizedRange::Of(const TensorType& type, const Clamp& clamp) {
  if (!Is8Bit(type.dtype) && type.dtype != DType::kI16) Unsupported("{} is not a quantised type", type.dtype);
  const float span = type.dtype == DType::kI16 ? 65536 : 256;
  const float least = type.dtype == DType::kU8 ? 0 : -span / 2;
  const auto store = [&](float real) {
    const float stored = static_cast<float>(type.zero_point()) + std::round(real / type.scale());
    return static_cast<int32_t>(std::clamp(stored, least, least + span - 1));
  };
  return {type.zero_point(), store(clamp.low), store(clamp.high)};
}

}  // namespace tl
