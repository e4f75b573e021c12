// One more path by which programs include this.
#include "tensorflow/core/framework/tensor.pb.h"
