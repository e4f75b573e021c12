#include "caffe/detail/boost.hpp"
