// TF_Tensor, and the way between it and the engine's tensors.
#pragma once

#include <memory>

#include "api/tensorflow/status.h"
#include "import/tensorflow/types.h"

// Copies share the data.
struct TF_Tensor {
  tl::tf::DataType type;
  tl::Tensor elements;  // For strings, its data is an array of TF_TString.
  size_t bytes;
  bool borrowed = false;  // The caller allocated the data.
};

namespace tl::tf_api {

tf::DataType TypeOf(const TF_DataType& type);
TF_DataType ToC(tf::DataType type);  // 0 for a number that the enum does not have.

// A negative rank is unknown.
tf::PartialShape PartialShapeOf(const int64_t* dims, int rank);

// Numbers are uninitialised. Strings are empty, and are freed with it.
TF_Tensor Allocated(tf::DataType type, const Shape& shape);
TF_Tensor CopyOf(const Tensor& tensor, tf::DataType type);

// It lasts as long as `tensor` stays as it is.
Tensor ViewOf(const TF_Tensor& tensor);

}  // namespace tl::tf_api
