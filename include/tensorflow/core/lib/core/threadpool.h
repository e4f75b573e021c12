// Programs include this and use only what it brings in. Its own class is not here.
#include "tensorflow/core/platform/env.h"
