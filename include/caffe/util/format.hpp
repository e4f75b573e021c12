#ifndef CAFFE_UTIL_FORMAT_H_
#define CAFFE_UTIL_FORMAT_H_

#include <string>

namespace caffe {

// With zeros in front, up to `width` characters.
inline std::string format_int(int n, int width = 0) {
  std::string text = std::to_string(n);
  while (static_cast<int>(text.size()) < width) text.insert(0, 1, '0');
  return text;
}

}  // namespace caffe

#endif  // CAFFE_UTIL_FORMAT_H_
