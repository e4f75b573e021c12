// Small nets for the tests of Caffe's API.
#pragma once

#include <gtest/gtest.h>

#include <caffe/caffe.hpp>
#include <functional>

using Floats = std::vector<float>;

inline caffe::NetParameter Parsed(const std::string& text) {
  caffe::NetParameter net;
  EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(text, &net));
  return net;
}

// sum = 2 x + 1, both = relu(sum) + -relu(sum) / 2, in a way that needs a Split; out = the sum of a row of `both`.
inline const std::string kSmallNet = R"(
  name: "small"
  input: "x" input_shape { dim: [1, 2] }
  layer { name: "scale" type: "Scale" bottom: "x" top: "sum"
          scale_param { bias_term: true filler { value: 2 } bias_filler { value: 1 } } }
  layer { name: "relu" type: "ReLU" bottom: "sum" top: "sum" }
  layer { name: "half" type: "Power" bottom: "sum" top: "half" power_param { scale: -0.5 } }
  layer { name: "both" type: "Eltwise" bottom: "sum" bottom: "half" top: "both" }
  layer { name: "dense" type: "InnerProduct" bottom: "both" top: "out"
          inner_product_param { num_output: 1 bias_term: false weight_filler { value: 1 } } }
)";

template <class T>
Floats ValuesOf(const caffe::Blob<T>& blob) {
  return Floats(blob.cpu_data(), blob.cpu_data() + blob.count());
}

template <class T>
void Fill(caffe::Blob<T>& blob, const Floats& values) {
  ASSERT_EQ(blob.count(), values.size());
  std::copy(values.begin(), values.end(), blob.mutable_cpu_data());
}

// The first output, for these values of the first input.
template <class T>
Floats Answer(caffe::Net<T>& net, const Floats& input) {
  Fill(*net.input_blobs()[0], input);
  return ValuesOf(*net.Forward()[0]);
}

inline void ExpectError(const std::string& part, const std::function<void()>& call) {
  try {
    call();
    ADD_FAILURE() << "no error about " << part;
  } catch (const caffe::Error& error) {
    EXPECT_NE(std::string(error.what()).find(part), std::string::npos) << error.what();
  }
}

// Removed at the end of its scope.
class TemporaryFile {
 public:
  explicit TemporaryFile(const std::string& name, const std::string& contents = "") : path_("caffe_test_" + name) {
    std::ofstream(path_, std::ios::binary) << contents;
  }
  ~TemporaryFile() { std::remove(path_.c_str()); }
  operator const std::string&() const { return path_; }

 private:
  std::string path_;
};
