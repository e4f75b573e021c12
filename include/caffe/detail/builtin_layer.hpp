// A layer that the library implements. In a net it only describes; by itself it runs as a net of one layer.
#ifndef CAFFE_DETAIL_BUILTIN_LAYER_HPP_
#define CAFFE_DETAIL_BUILTIN_LAYER_HPP_

#include "caffe/layer.hpp"

namespace caffe {
namespace detail {

template <class Dtype>
class BuiltinLayer : public Layer<Dtype> {
 public:
  BuiltinLayer(const LayerParameter& param, const char* name) : Layer<Dtype>(param), type_(name) {}

  const char* type() const override { return type_.c_str(); }

  void Reshape(const vector<Blob<Dtype>*>& bottom, const vector<Blob<Dtype>*>& top) override {
    if (IsFed(bottom)) return;
    if (!net_ || net_->input_blobs().size() != bottom.size() || tops_.size() != top.size()) MakeNet(bottom, top.size());
    for (size_t i = 0; i < bottom.size(); ++i) net_->input_blobs()[i]->ReshapeLike(*bottom[i]);
    net_->Reshape();
    for (size_t i = 0; i < top.size(); ++i) top[i]->ReshapeLike(*tops_[i]);
  }

 protected:
  void Forward_cpu(const vector<Blob<Dtype>*>& bottom, const vector<Blob<Dtype>*>& top) override {
    if (IsFed(bottom)) return;
    for (size_t i = 0; i < bottom.size(); ++i) net_->input_blobs()[i]->ShareData(*bottom[i]);
    net_->layers().back()->blobs() = this->blobs_;
    net_->Forward();
    for (size_t i = 0; i < top.size(); ++i) top[i]->CopyFrom(*tops_[i], false, true);
  }

 private:
  bool IsFed(const vector<Blob<Dtype>*>& bottom) const {
    return bottom.empty() && type_ != "DummyData" && type_ != "Parameter";
  }

  void MakeNet(const vector<Blob<Dtype>*>& bottom, size_t top_count) {
    NetParameter param;
    param.mutable_state()->set_phase(this->phase_);
    LayerParameter* layer = param.add_layer();
    *layer = this->layer_param_;
    layer->set_type(type_);
    layer->clear_bottom();
    layer->clear_top();
    layer->clear_blobs();
    layer->clear_include();
    layer->clear_exclude();
    layer->clear_loss_weight();
    for (size_t i = 0; i < bottom.size(); ++i) {
      layer->add_bottom("bottom " + std::to_string(i));
      param.add_input("bottom " + std::to_string(i));
      BlobShape* shape = param.add_input_shape();
      for (const int dim : bottom[i]->shape()) shape->add_dim(dim);
    }
    for (size_t i = 0; i < top_count; ++i) layer->add_top("top " + std::to_string(i));

    net_.reset(new Net<Dtype>(param));
    tops_.clear();
    for (const string& name : layer->top()) tops_.push_back(net_->blob_by_name(name).get());
    if (this->blobs_.empty()) this->blobs_ = net_->layers().back()->blobs();
  }

  string type_;
  std::shared_ptr<Net<Dtype>> net_;
  vector<Blob<Dtype>*> tops_;
};

}  // namespace detail
}  // namespace caffe

#endif  // CAFFE_DETAIL_BUILTIN_LAYER_HPP_
