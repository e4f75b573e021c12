#pragma once

#include "tensorflow/lite/c/common.h"

namespace tl::lite {

// The threads that an XNNPACK delegate asks for; below 1 if it leaves that open. Any other delegate is an Error.
int ThreadsOfDelegate(const TfLiteDelegate* delegate);

}  // namespace tl::lite
