// One more path by which programs include this.
#include "tensorflow/core/framework/node_def_util.h"
