#include "import/tflite/converters.h"

namespace tl::tflite {

std::span<const Converter> MathConverters() { return {}; }

}  // namespace tl::tflite
