// One more path by which programs include this.
#include "tensorflow/core/util/command_line_flags.h"
