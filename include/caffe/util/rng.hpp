// Programs for inference include this, and use nothing that is particular to it.
#include "caffe/caffe.hpp"
