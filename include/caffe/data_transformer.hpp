// Applies a transform_param to pictures: crops, mirrors, subtracts the mean and scales.
#ifndef CAFFE_DATA_TRANSFORMER_HPP
#define CAFFE_DATA_TRANSFORMER_HPP

#include "caffe/blob.hpp"
#include "caffe/util/io.hpp"

namespace caffe {

// Calls that take a cv::Mat are templates, so that only programs that use them need OpenCV.
template <class Dtype>
class DataTransformer {
 public:
  explicit DataTransformer(const TransformationParameter& param, Phase phase) : param_(param), phase_(phase) {
    if (!param.has_mean_file()) return;
    TL_CAFFE_REQUIRE(param.mean_value_size() == 0) << "transform_param has both mean_file and mean_value";
    BlobProto mean;
    ReadProtoFromBinaryFileOrDie(param.mean_file(), &mean);
    mean_.FromProto(mean);
  }
  virtual ~DataTransformer() {}

  void InitRand() {}

  // An item is a Datum or a cv::Mat.
  template <class Item>
  void Transform(const Item& item, Blob<Dtype>* blob) {
    Put(item, 0, blob);
  }
  template <class Item>
  void Transform(const vector<Item>& items, Blob<Dtype>* blob) {
    for (size_t i = 0; i < items.size(); ++i) Put(items[i], static_cast<int>(i), blob);
  }
  void Transform(Blob<Dtype>* from, Blob<Dtype>* blob) {
    if (blob->count() == 0) blob->Reshape(ShapeFor(from->num(), from->channels(), from->height(), from->width()));
    const Placement placement = Place(from->height(), from->width());
    for (int i = 0; i < from->num(); ++i) {
      const Dtype* pixels = from->cpu_data() + from->offset(i);
      Put(Planar(pixels, from->channels(), from->height(), from->width()), placement, i, blob);
    }
  }

  vector<int> InferBlobShape(const Datum& datum) {
    if (datum.encoded()) return InferBlobShape(Decoded(datum));
    return ShapeFor(1, datum.channels(), datum.height(), datum.width());
  }
  template <class Mat>
  vector<int> InferBlobShape(const Mat& mat) {
    return ShapeFor(1, mat.channels(), mat.rows, mat.cols);
  }
  template <class Item>
  vector<int> InferBlobShape(const vector<Item>& items) {
    TL_CAFFE_REQUIRE(!items.empty()) << "there are no pictures";
    vector<int> shape = InferBlobShape(items[0]);
    shape[0] = static_cast<int>(items.size());
    return shape;
  }

 private:
  template <class T>
  struct Picture {
    const T* pixels;
    int channels, height, width;
    ptrdiff_t channel_step, row_step, column_step;
  };

  struct Placement {
    int top, left;
    bool mirror;
  };

  template <class T>
  static Picture<T> Planar(const T* pixels, int channels, int height, int width) {
    return Picture<T>{pixels, channels, height, width, ptrdiff_t(height) * width, width, 1};
  }

  Datum Decoded(Datum datum) const {
    TL_CAFFE_REQUIRE(!param_.force_color() || !param_.force_gray())
        << "transform_param has both force_color and force_gray";
    param_.force_color() || param_.force_gray() ? DecodeDatum(&datum, param_.force_color()) : DecodeDatumNative(&datum);
    return datum;
  }

  vector<int> ShapeFor(int count, int channels, int height, int width) const {
    const int64_t crop = param_.crop_size();
    TL_CAFFE_REQUIRE(channels > 0 && height > 0 && width > 0) << "a picture is empty";
    TL_CAFFE_REQUIRE(height >= crop && width >= crop)
        << "a picture of " << width << " x " << height << " is smaller than crop_size " << crop;
    return vector<int>{count, channels, crop ? int(crop) : height, crop ? int(crop) : width};
  }

  // As in Caffe, `mirror` is at random in both phases.
  Placement Place(int height, int width) const {
    const vector<int> shape = ShapeFor(1, 1, height, width);
    const auto start = [&](int spare) {
      return phase_ == TRAIN ? int(caffe_rng_rand() % (unsigned(spare) + 1)) : spare / 2;
    };
    return Placement{start(height - shape[2]), start(width - shape[3]), param_.mirror() && caffe_rng_rand() % 2 != 0};
  }

  void Put(const Datum& datum, int index, Blob<Dtype>* blob) {
    if (datum.encoded()) return Put(Decoded(datum), index, blob);
    const int c = datum.channels(), h = datum.height(), w = datum.width();
    const size_t size = datum.data().empty() ? size_t(datum.float_data_size()) : datum.data().size();
    TL_CAFFE_REQUIRE(double(size) >= double(c) * h * w)
        << "a Datum of " << c << " x " << h << " x " << w << " has " << size << " values";
    if (datum.data().empty()) return Put(Planar(datum.float_data().data(), c, h, w), Place(h, w), index, blob);
    Put(Planar(reinterpret_cast<const uint8_t*>(datum.data().data()), c, h, w), Place(h, w), index, blob);
  }

  template <class Mat>
  void Put(const Mat& mat, int index, Blob<Dtype>* blob) {
    enum { kBytes = 0, kFloats = 5 };  // CV_8U and CV_32F.
    TL_CAFFE_REQUIRE(mat.depth() == kBytes || mat.depth() == kFloats) << "a cv::Mat holds neither bytes nor floats";
    if (mat.depth() == kBytes) return PutMat<uint8_t>(mat, index, blob);
    PutMat<float>(mat, index, blob);
  }

  template <class T, class Mat>
  void PutMat(const Mat& mat, int index, Blob<Dtype>* blob) {
    const Placement placement = Place(mat.rows, mat.cols);
    const Picture<T> picture = {mat.template ptr<T>(),  mat.channels(), mat.rows, mat.cols, 1,
                                ptrdiff_t(mat.step1()), mat.channels()};
    Put(picture, placement, index, blob);
  }

  template <class T>
  void Put(const Picture<T>& picture, const Placement& placement, int index, Blob<Dtype>* blob) {
    const vector<int> shape = ShapeFor(1, picture.channels, picture.height, picture.width);
    const int height = shape[2], width = shape[3], values = param_.mean_value_size();
    TL_CAFFE_REQUIRE(index < blob->num() && shape[1] == blob->channels() && height == blob->height() &&
                     width == blob->width())
        << "picture " << index << " has the shape " << shape[1] << ' ' << height << ' ' << width
        << ", which does not fit a blob of shape " << blob->shape_string();
    TL_CAFFE_REQUIRE(values <= 1 || values == picture.channels)
        << "transform_param has " << values << " of mean_value for " << picture.channels << " channels";
    const bool has_file = param_.has_mean_file();
    TL_CAFFE_REQUIRE(!has_file || (mean_.num() > 0 && mean_.channels() == picture.channels &&
                                   mean_.height() == picture.height && mean_.width() == picture.width))
        << param_.mean_file() << " has the shape " << mean_.shape_string() << ", and a picture " << picture.channels
        << ' ' << picture.height << ' ' << picture.width;

    const Dtype scale = param_.scale();
    Dtype* to = blob->mutable_cpu_data() + blob->offset(index);
    for (int c = 0; c < picture.channels; ++c) {
      const Dtype value = values == 0 ? 0 : param_.mean_value(values == 1 ? 0 : c);
      for (int y = placement.top; y < placement.top + height; ++y, to += width) {
        const T* from = picture.pixels + c * picture.channel_step + y * picture.row_step;
        const Dtype* mean = has_file ? mean_.cpu_data() + mean_.offset(0, c, y) : nullptr;
        for (int i = 0, x = placement.left; i < width; ++i, ++x) {
          to[i] = (static_cast<Dtype>(from[x * picture.column_step]) - (mean ? mean[x] : value)) * scale;
        }
        if (placement.mirror) std::reverse(to, to + width);
      }
    }
  }

  TransformationParameter param_;
  Phase phase_;
  Blob<Dtype> mean_;
};

}  // namespace caffe

#endif  // CAFFE_DATA_TRANSFORMER_HPP
