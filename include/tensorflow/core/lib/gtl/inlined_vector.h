// One more path by which programs include this.
#include "tensorflow/core/lib/gtl/array_slice.h"
