// Reads the tensors of a checkpoint without a graph.
#ifndef TENSORFLOW_CORE_UTIL_TENSOR_BUNDLE_TENSOR_BUNDLE_H_
#define TENSORFLOW_CORE_UTIL_TENSOR_BUNDLE_TENSOR_BUNDLE_H_

#include "tensorflow/core/framework/tensor.h"
#include "tensorflow/core/platform/env.h"

namespace tensorflow {

class BundleReader {
 public:
  // `prefix` is the path without ".index".
  BundleReader(Env*, StringPiece prefix) : reader_(nullptr, TF_DeleteCheckpointReader), keys_(1), position_(0) {
    const ::tensorling::compat::CallStatus status;
    reader_.reset(TF_NewCheckpointReader(prefix.ToString().c_str(), status));
    status_ = status.Get();
    for (int i = 0; status_.ok() && i < TF_CheckpointReaderSize(reader_.get()); ++i) {
      keys_.push_back(TF_CheckpointReaderGetVariable(reader_.get(), i));
    }
  }

  Status status() const { return status_; }
  bool Contains(StringPiece name) const {
    return !name.empty() && std::binary_search(keys_.begin(), keys_.end(), name.ToString());
  }

  Status LookupDtypeAndShape(StringPiece name, DataType* type, TensorShape* shape) const {
    TF_RETURN_IF_ERROR(status_);
    if (!Contains(name)) return errors::NotFound("The checkpoint has no tensor '", name, "'");
    const string key = name.ToString();
    const int rank = TF_CheckpointReaderGetVariableNumDims(reader_.get(), key.c_str());
    std::vector<int64> sizes(static_cast<size_t>(rank));
    const ::tensorling::compat::CallStatus call;
    TF_CheckpointReaderGetVariableShape(reader_.get(), key.c_str(), sizes.data(), rank, call);
    TF_RETURN_IF_ERROR(call.Get());
    *type = static_cast<DataType>(TF_CheckpointReaderGetVariableDataType(reader_.get(), key.c_str()));
    return TensorShape::BuildTensorShape(sizes, shape);
  }
  Status LookupTensorShape(StringPiece name, TensorShape* shape) const {
    DataType type = DT_INVALID;
    return LookupDtypeAndShape(name, &type, shape);
  }
  Status Lookup(StringPiece name, Tensor* tensor) const {
    TF_RETURN_IF_ERROR(status_);
    const ::tensorling::compat::CallStatus call;
    const Tensor::Handle handle(TF_CheckpointReaderGetTensor(reader_.get(), name.ToString().c_str(), call),
                                TF_DeleteTensor);
    if (call.ok()) *tensor = Tensor(handle);
    return call.Get();
  }

  // These walk over the names in order. The first is that of the header, which is empty.
  void Seek(StringPiece name) {
    position_ = static_cast<size_t>(std::lower_bound(keys_.begin(), keys_.end(), name.ToString()) - keys_.begin());
  }
  void Next() { ++position_; }
  bool Valid() const { return position_ < keys_.size(); }
  StringPiece key() const { return keys_.at(position_); }
  Status ReadCurrent(Tensor* tensor) const { return Lookup(key(), tensor); }

 private:
  std::unique_ptr<TF_CheckpointReader, void (*)(TF_CheckpointReader*)> reader_;
  Status status_;
  std::vector<string> keys_;
  size_t position_;
};

const char* const kHeaderEntryKey = "";

}  // namespace tensorflow

#endif
