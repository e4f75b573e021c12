// The base of all layers. A program's own layers can be set up and run by themselves, but not as part of a net.
#ifndef CAFFE_LAYER_H_
#define CAFFE_LAYER_H_

#include "caffe/blob.hpp"

namespace caffe {

template <class Dtype>
class Layer {
 public:
  explicit Layer(const LayerParameter& param) : layer_param_(param), phase_(param.phase()) {
    for (const BlobProto& proto : param.blobs()) {
      blobs_.push_back(shared_ptr<Blob<Dtype>>(new Blob<Dtype>()));
      blobs_.back()->FromProto(proto);
    }
  }
  virtual ~Layer() {}

  virtual const char* type() const { return ""; }
  const LayerParameter& layer_param() const { return layer_param_; }
  vector<shared_ptr<Blob<Dtype>>>& blobs() { return blobs_; }

  void SetUp(const vector<Blob<Dtype>*>& bottom, const vector<Blob<Dtype>*>& top) {
    LayerSetUp(bottom, top);
    Reshape(bottom, top);
  }
  virtual void LayerSetUp(const vector<Blob<Dtype>*>&, const vector<Blob<Dtype>*>&) {}
  virtual void Reshape(const vector<Blob<Dtype>*>& bottom, const vector<Blob<Dtype>*>& top) = 0;

  // Gives the loss.
  Dtype Forward(const vector<Blob<Dtype>*>& bottom, const vector<Blob<Dtype>*>& top) {
    Reshape(bottom, top);
    Forward_cpu(bottom, top);
    Dtype sum = 0;
    for (size_t i = 0; i < top.size() && i < loss_.size(); ++i) {
      if (loss_[i] != 0) sum += caffe_cpu_strided_dot(top[i]->count(), top[i]->cpu_data(), 1, &loss_[i], 0);
    }
    return sum;
  }

  Dtype loss(int top) const { return size_t(top) < loss_.size() ? loss_[size_t(top)] : 0; }
  void set_loss(int top, Dtype weight) {
    if (size_t(top) >= loss_.size()) loss_.resize(size_t(top) + 1);
    loss_.at(size_t(top)) = weight;
  }

  virtual void ToProto(LayerParameter* param, bool write_diff = false) {
    *param = layer_param_;
    param->clear_blobs();
    for (const auto& blob : blobs_) blob->ToProto(param->add_blobs(), write_diff);
  }

  // For programs' own layers to override.
  virtual int ExactNumBottomBlobs() const { return -1; }
  virtual int MinBottomBlobs() const { return -1; }
  virtual int MaxBottomBlobs() const { return -1; }
  virtual int ExactNumTopBlobs() const { return -1; }
  virtual int MinTopBlobs() const { return -1; }
  virtual int MaxTopBlobs() const { return -1; }

 protected:
  virtual void Forward_cpu(const vector<Blob<Dtype>*>& bottom, const vector<Blob<Dtype>*>& top) = 0;

  // These are never called.
  virtual void Forward_gpu(const vector<Blob<Dtype>*>&, const vector<Blob<Dtype>*>&) {}
  virtual void Backward_cpu(const vector<Blob<Dtype>*>&, const vector<bool>&, const vector<Blob<Dtype>*>&) {}
  virtual void Backward_gpu(const vector<Blob<Dtype>*>&, const vector<bool>&, const vector<Blob<Dtype>*>&) {}

  LayerParameter layer_param_;
  Phase phase_;
  vector<shared_ptr<Blob<Dtype>>> blobs_;
  vector<bool> param_propagate_down_;
  vector<Dtype> loss_;

  DISABLE_COPY_AND_ASSIGN(Layer);
};

}  // namespace caffe

#endif  // CAFFE_LAYER_H_
