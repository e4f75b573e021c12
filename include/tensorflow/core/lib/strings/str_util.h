// One more path by which programs include this.
#include "tensorflow/core/platform/str_util.h"
