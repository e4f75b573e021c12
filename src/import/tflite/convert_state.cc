#include "import/tflite/converters.h"

namespace tl::tflite {

std::span<const Converter> StateConverters() { return {}; }

Op LoadVariableTensor(const std::string& /*name*/, const TensorType& /*type*/) {
  Unsupported("variable tensors are not supported");
}
Op StoreVariableTensor(const std::string& /*name*/) { Unsupported("variable tensors are not supported"); }

}  // namespace tl::tflite
