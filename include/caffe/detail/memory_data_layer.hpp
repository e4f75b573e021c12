// Feeds a net from arrays of the program's, a batch for each Forward.
#ifndef CAFFE_DETAIL_MEMORY_DATA_LAYER_HPP_
#define CAFFE_DETAIL_MEMORY_DATA_LAYER_HPP_

#include "caffe/data_transformer.hpp"
#include "caffe/layer.hpp"

namespace caffe {

template <class Dtype>
class MemoryDataLayer : public Layer<Dtype> {
 public:
  explicit MemoryDataLayer(const LayerParameter& param)
      : Layer<Dtype>(param),
        transformer_(param.transform_param(), param.phase()),
        batch_size_(static_cast<int>(param.memory_data_param().batch_size())),
        channels_(static_cast<int>(param.memory_data_param().channels())),
        height_(static_cast<int>(param.memory_data_param().height())),
        width_(static_cast<int>(param.memory_data_param().width())) {}

  const char* type() const override { return "MemoryData"; }
  int batch_size() const { return batch_size_; }
  int channels() const { return channels_; }
  int height() const { return height_; }
  int width() const { return width_; }

  void set_batch_size(int size) {
    RequireConsumed();
    TL_CAFFE_REQUIRE(size > 0) << Name() << " cannot have the batch size " << size;
    batch_size_ = size;
  }

  // Borrows the arrays, and does not transform them. After the last batch comes the first again.
  void Reset(Dtype* data, Dtype* labels, int count) {
    TL_CAFFE_REQUIRE(data && labels) << Name() << " is given a null pointer";
    RequireBatches(count);
    has_new_items_ = false;
    data_ = data;
    labels_ = labels;
    count_ = count;
    next_ = 0;
  }

  // These copy the items, and apply transform_param.
  void AddDatumVector(const vector<Datum>& items) {
    vector<int> labels;
    for (const Datum& item : items) labels.push_back(item.label());
    Add(items, labels);
  }
  template <class Mat = cv::Mat>
  void AddMatVector(const vector<Mat>& items, const vector<int>& labels) {
    Add(items, labels);
  }

  void LayerSetUp(const vector<Blob<Dtype>*>&, const vector<Blob<Dtype>*>& top) override { ShapeTops(top); }
  void Reshape(const vector<Blob<Dtype>*>&, const vector<Blob<Dtype>*>&) override {}

 protected:
  void Forward_cpu(const vector<Blob<Dtype>*>&, const vector<Blob<Dtype>*>& top) override {
    TL_CAFFE_REQUIRE(data_) << Name() << " has no data: call Reset, AddDatumVector or AddMatVector";
    TL_CAFFE_REQUIRE(batch_size_ <= count_ - next_)
        << Name() << " has " << count_ - next_ << " items left, and the batch size is " << batch_size_;
    ShapeTops(top);
    if (has_new_items_) {
      lent_data_ = added_data_.data();
      lent_labels_ = added_labels_.data();
    }
    top[0]->set_cpu_data(data_ + ptrdiff_t(next_) * top[0]->count(1));
    if (top.size() > 1) top[1]->set_cpu_data(labels_ + next_);
    next_ = (next_ + batch_size_) % count_;
    if (next_ == 0) has_new_items_ = false;
  }

 private:
  string Name() const { return "layer \"" + this->layer_param_.name() + "\" (MemoryData)"; }

  void RequireConsumed() const {
    TL_CAFFE_REQUIRE(!has_new_items_) << Name() << " still has items that no Forward has taken";
  }

  void RequireBatches(int count) const {
    TL_CAFFE_REQUIRE(count > 0 && batch_size_ > 0 && count % batch_size_ == 0)
        << Name() << " is given " << count << " items, expected a multiple of the batch size " << batch_size_;
  }

  void ShapeTops(const vector<Blob<Dtype>*>& top) const {
    top.at(0)->Reshape(batch_size_, channels_, height_, width_);
    if (top.size() > 1) top[1]->Reshape(batch_size_, 1, 1, 1);
  }

  template <class Item>
  void Add(const vector<Item>& items, const vector<int>& labels) {
    const int count = static_cast<int>(items.size());
    RequireConsumed();
    RequireBatches(count);
    TL_CAFFE_REQUIRE(labels.size() >= items.size())
        << Name() << " is given " << count << " items and " << labels.size() << " labels";
    data_ = nullptr;
    added_data_.Reshape(count, channels_, height_, width_);
    added_labels_.Reshape(count, 1, 1, 1);
    transformer_.Transform(items, &added_data_);
    for (int i = 0; i < count; ++i) added_labels_.mutable_cpu_data()[i] = static_cast<Dtype>(labels[size_t(i)]);
    Reset(added_data_.mutable_cpu_data(), added_labels_.mutable_cpu_data(), count);
    has_new_items_ = true;
  }

  DataTransformer<Dtype> transformer_;
  int batch_size_;
  int channels_;
  int height_;
  int width_;
  Dtype* data_ = nullptr;
  Dtype* labels_ = nullptr;
  int count_ = 0;
  int next_ = 0;
  bool has_new_items_ = false;
  Blob<Dtype> added_data_;
  Blob<Dtype> added_labels_;
  // The tops point into these, even after more items have outgrown them.
  shared_ptr<SyncedMemory> lent_data_;
  shared_ptr<SyncedMemory> lent_labels_;
};

}  // namespace caffe

#endif  // CAFFE_DETAIL_MEMORY_DATA_LAYER_HPP_
