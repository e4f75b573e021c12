// One more path by which programs include this.
#include "tensorflow/core/framework/graph.pb.h"
