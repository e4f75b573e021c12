#include "caffe/caffe.hpp"
