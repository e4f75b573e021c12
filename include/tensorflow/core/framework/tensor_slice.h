// Programs include this and use only what it brings in. Its own class is not here.
#include "tensorflow/core/framework/tensor_shape.h"
