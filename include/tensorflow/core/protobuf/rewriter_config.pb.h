// One more path by which programs include this.
#include "tensorflow/core/protobuf/config.pb.h"
