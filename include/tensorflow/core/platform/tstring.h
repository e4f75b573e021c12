// One more path by which programs include this.
#include "tensorflow/core/platform/types.h"
