// One more path by which programs include this.
#include "tensorflow/core/protobuf/meta_graph.pb.h"
