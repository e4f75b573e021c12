// One more path by which programs include this.
#include "tensorflow/cc/saved_model/loader.h"
