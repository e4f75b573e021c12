#include "import/tflite/converters.h"

namespace tl::tflite {

std::span<const Converter> LayerConverters() { return {}; }

}  // namespace tl::tflite
