// One more path by which programs include this.
#include "tensorflow/core/graph/graph.h"
