// The part of io.hpp that uses the program's own OpenCV.
#if defined(USE_OPENCV) && !defined(CAFFE_DETAIL_OPENCV_HPP_)
#define CAFFE_DETAIL_OPENCV_HPP_

#include <opencv2/core/core.hpp>
#include <opencv2/imgproc/imgproc.hpp>
#if CV_MAJOR_VERSION < 3
#include <opencv2/highgui/highgui.hpp>
#else
#include <opencv2/imgcodecs.hpp>
#endif

#include "caffe/common.hpp"
#include "caffe/proto/caffe.pb.h"

namespace caffe {

// Empty if it cannot be read. It is resized if both sizes are given.
inline cv::Mat ReadImageToCVMat(const string& path, int height, int width, bool is_color = true) {
  cv::Mat picture = cv::imread(path, is_color ? 1 : 0);
  LOG_IF(ERROR, picture.empty()) << "cannot read the picture " << path;
  if (!picture.empty() && height > 0 && width > 0) cv::resize(picture, picture, cv::Size(width, height));
  return picture;
}
inline cv::Mat ReadImageToCVMat(const string& path, bool is_color = true) {
  return ReadImageToCVMat(path, 0, 0, is_color);
}

inline void CVMatToDatum(const cv::Mat& picture, Datum* datum) {
  TL_CAFFE_REQUIRE(picture.depth() == CV_8U) << "CVMatToDatum needs a picture of bytes";
  const int channels = picture.channels();
  datum->set_channels(channels);
  datum->set_height(picture.rows);
  datum->set_width(picture.cols);
  datum->set_encoded(false);
  datum->clear_float_data();
  string* planes = datum->mutable_data();
  planes->resize(picture.total() * size_t(channels));
  char* to = &(*planes)[0];
  for (int c = 0; c < channels; ++c) {
    for (int y = 0; y < picture.rows; ++y) {
      const char* row = picture.ptr<char>(y);
      for (int x = 0; x < picture.cols; ++x) *to++ = row[x * channels + c];
    }
  }
}

namespace detail {

inline cv::Mat Decode(const Datum& datum, int flags) {
  TL_CAFFE_REQUIRE(datum.encoded()) << "the Datum is not encoded";
  const cv::Mat picture = cv::imdecode(vector<unsigned char>(datum.data().begin(), datum.data().end()), flags);
  LOG_IF(ERROR, picture.empty()) << "cannot decode the Datum";
  return picture;
}

}  // namespace detail

inline cv::Mat DecodeDatumToCVMatNative(const Datum& datum) { return detail::Decode(datum, -1); }
inline cv::Mat DecodeDatumToCVMat(const Datum& datum, bool is_color) { return detail::Decode(datum, is_color ? 1 : 0); }

}  // namespace caffe

#endif
