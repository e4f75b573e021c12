// One more path by which programs include this.
#include "tensorflow/core/example/example.pb.h"
