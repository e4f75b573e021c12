#include "import/tflite/converters.h"

namespace tl::tflite {

std::span<const Converter> ArrayConverters() { return {}; }

}  // namespace tl::tflite
