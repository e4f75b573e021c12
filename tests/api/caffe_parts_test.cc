// Caffe's API around the net: messages, data, single layers and arithmetic.
#include <caffe/layers/conv_layer.hpp>
#include <caffe/layers/input_layer.hpp>

#include "caffe_fixture.h"

// What Windows programs write to have the layers linked.
namespace caffe {
extern INSTANTIATE_CLASS(InputLayer);
REGISTER_LAYER_CLASS(Convolution);
}  // namespace caffe

namespace {

using caffe::Blob;
using caffe::Net;
using Ints = std::vector<int>;

TEST(CaffeMessages, ANetCanBeEdited) {
  caffe::NetParameter param;
  caffe::ReadNetParamsFromTextFileOrDie(TemporaryFile("edit", kSmallNet), &param);
  param.mutable_layer(0)->mutable_input_param()->mutable_shape(0)->set_dim(0, 2);
  param.mutable_layer(2)->mutable_relu_param()->set_engine(caffe::ReLUParameter_Engine_CUDNN);
  param.mutable_layer(3)->mutable_power_param()->set_scale(1);
  param.mutable_layer()->RemoveLast();
  Net<float> net(param);
  EXPECT_EQ(Answer(net, {0, 1, 2, 3}), (Floats{2, 6, 10, 14}));
  EXPECT_EQ(param.layer(1).scale_param().filler().type(), "constant");
  EXPECT_EQ(param.layer(2).ShortDebugString(),
            R"(name: "relu" type: "ReLU" bottom: "sum" top: "sum" relu_param { engine: CUDNN })");
  ExpectError("caffe_test_typo: line 1, column 1: a NetParameter has no field \"lair\"",
              [&] { caffe::ReadProtoFromTextFileOrDie(TemporaryFile("typo", "lair {}"), &param); });
  EXPECT_FALSE(caffe::ReadProtoFromBinaryFile(TemporaryFile("cut", "\x0a\x05x"), &param));
}

TEST(CaffeMessages, TheFieldsOfForksSurviveABinaryFile) {
  const std::string start = R"(input: "x" input_shape { dim: [1, 1, 1, 1] }
    layer { name: "up" type: "Upsample" bottom: "x" top: "y" upsample_param { )";
  caffe::NetParameter param;
  ASSERT_TRUE(param.ParseFromString(Parsed(start + "scale: 3 } }").SerializeAsString()));
  param.mutable_layer(0)->set_name("renamed");
  EXPECT_EQ(Net<float>(param).output_blobs()[0]->shape(), (Ints{1, 1, 3, 3}));
  ExpectError("\"magic\"", [&] { Net<float>(Parsed(start + "scale: 3 magic: 1 } }")); });
}

TEST(CaffeMessages, OldNetsAreUpgradedWithTheirWeights) {
  caffe::NetParameter param = Parsed(R"(input: "x" input_dim: [1, 2, 1, 1]
    layers { name: "dense" type: INNER_PRODUCT bottom: "x" top: "y" blobs_lr: 1
             inner_product_param { num_output: 1 bias_term: false }
             blobs { num: 1 channels: 1 height: 1 width: 2 data: [3, 4] } })");
  EXPECT_EQ(param.layers(0).type(), caffe::V1LayerParameter::INNER_PRODUCT);
  Net<float> old(param);
  EXPECT_EQ(Answer(old, {1, 10}), Floats{43});
  EXPECT_TRUE(old.params()[0]->ShapeEquals(param.layers(0).blobs(0)));

  ASSERT_TRUE(caffe::UpgradeNetAsNeeded("old", &param));
  EXPECT_FALSE(caffe::NetNeedsUpgrade(param));
  EXPECT_EQ(param.layer(1).type(), "InnerProduct");
  Net<float> upgraded(param);
  EXPECT_EQ(Answer(upgraded, {1, 10}), Floats{43});
}

caffe::Datum Picture(const std::string& bytes, int channels, int height, int width) {
  caffe::Datum datum;
  datum.set_data(bytes);
  datum.set_channels(channels);
  datum.set_height(height);
  datum.set_width(width);
  datum.set_label(bytes[0]);
  return datum;
}

TEST(CaffeData, MemoryDataGivesOneBatchAfterAnother) {
  Net<float> net(Parsed(R"(
    layer { name: "data" type: "MemoryData" top: "x" top: "label" transform_param { mean_value: 1 scale: 10 }
            memory_data_param { batch_size: 1 channels: 2 height: 1 width: 1 } }
    layer { name: "a" type: "AbsVal" bottom: "x" top: "a" })"));
  const auto layer = boost::static_pointer_cast<caffe::MemoryDataLayer<float>>(net.layers()[0]);
  ExpectError("has no data", [&] { net.Forward(); });

  Floats data = {-1, -2, -3, -4};
  Floats labels = {7, 8};
  layer->Reset(data.data(), labels.data(), 2);
  for (const float first : {1.0F, 3.0F, 1.0F}) EXPECT_EQ(ValuesOf(*net.Forward()[0]), (Floats{first, first + 1}));
  EXPECT_EQ(ValuesOf(*net.output_blobs()[1]), Floats{7});

  layer->set_batch_size(2);
  ExpectError("multiple of the batch size 2", [&] { layer->AddDatumVector({Picture("\2\3", 2, 1, 1)}); });
  layer->AddDatumVector({Picture("\2\3", 2, 1, 1), Picture("\4\5", 2, 1, 1)});
  ExpectError("no Forward has taken", [&] { layer->set_batch_size(1); });
  EXPECT_EQ(ValuesOf(*net.Forward()[0]), (Floats{10, 20, 30, 40}));
  EXPECT_EQ(ValuesOf(*net.output_blobs()[1]), (Floats{2, 4}));
}

// As much of cv::Mat as the headers use: 1 x 2 pixels of two channels.
struct Mat {
  int rows = 1;
  int cols = 2;
  uint8_t pixels[4] = {1, 2, 3, 4};
  static int channels() { return 2; }
  static int depth() { return 0; }
  static size_t step1() { return 4; }
  template <class T>
  const T* ptr() const {
    return reinterpret_cast<const T*>(pixels);
  }
};

TEST(CaffeData, TheTransformerCropsAndSubtractsTheMean) {
  Blob<float> blob(1, 1, 3, 4);
  Fill(blob, {0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0});
  caffe::BlobProto mean;
  blob.ToProto(&mean);
  const TemporaryFile file("mean", mean.SerializeAsString());
  caffe::TransformationParameter param;
  param.set_mean_file(file);
  param.set_crop_size(1);
  caffe::DataTransformer<float> transformer(param, caffe::TEST);
  const caffe::Datum datum = Picture("abcdefghijkl", 1, 3, 4);
  blob.Reshape(transformer.InferBlobShape(datum));
  transformer.Transform(datum, &blob);
  EXPECT_EQ(ValuesOf(blob), Floats{'f' - 1});
  ExpectError("has 3 values", [&] { transformer.Transform(Picture("abc", 1, 3, 4), &blob); });
  ExpectError("caffe_test_mean has the shape", [&] { transformer.Transform(Picture("abcd", 1, 2, 2), &blob); });

  caffe::DataTransformer<float> plain(caffe::TransformationParameter(), caffe::TEST);
  ExpectError("does not fit", [&] { plain.Transform(Mat(), &blob); });
  blob.Reshape(plain.InferBlobShape(Mat()));
  plain.Transform(Mat(), &blob);
  EXPECT_EQ(ValuesOf(blob), (Floats{1, 3, 2, 4}));
}

TEST(CaffeData, PicturesNeedNoOpenCv) {
  caffe::Datum encoded;
  caffe::Datum color;
  ASSERT_TRUE(caffe::ReadFileToDatum(DEMO_FOLDER "/boot.png", &encoded));
  ASSERT_TRUE(caffe::ReadImageToDatum(DEMO_FOLDER "/boot.png", 3, 14, 14, &color));
  caffe::DataTransformer<float> plain(caffe::TransformationParameter(), caffe::TEST);
  Blob<float> full(plain.InferBlobShape(encoded));
  Blob<float> half(plain.InferBlobShape(color));
  plain.Transform(encoded, &full);
  plain.Transform(color, &half);
  EXPECT_EQ(full.shape(), (Ints{1, 1, 28, 28}));
  EXPECT_EQ(half.shape(), (Ints{1, 3, 14, 14}));
  const float* square = full.cpu_data() + full.offset(0, 0, 16, 20);
  EXPECT_GT(square[0], 0);
  EXPECT_NEAR(half.data_at(0, 2, 8, 10), (square[0] + square[1] + square[28] + square[29]) / 4, 0.5);
  EXPECT_FALSE(caffe::ReadImageToDatum(DEMO_FOLDER "/README.md", 0, &color));
}

TEST(CaffeLayers, ALayerRunsByItself) {
  caffe::LayerParameter param;
  param.set_type("Convolution");
  param.mutable_convolution_param()->set_num_output(1);
  param.mutable_convolution_param()->add_kernel_size(2);
  const auto layer = caffe::LayerRegistry<float>::CreateLayer(param);
  Blob<float> x(1, 1, 2, 3);
  Blob<float> y;
  layer->SetUp({&x}, {&y});
  EXPECT_EQ(y.shape(), (Ints{1, 1, 1, 2}));
  Fill(x, {1, 2, 3, 4, 5, 6});
  Fill(*layer->blobs()[0], {1, 0, 0, 10});
  layer->Forward({&x}, {&y});
  EXPECT_EQ(ValuesOf(y), (Floats{51, 62}));

  Net<float> net(Parsed(kSmallNet));
  Fill(*net.input_blobs()[0], {1, -3});
  for (size_t i = 0; i < net.layers().size(); ++i) net.layers()[i]->Forward(net.bottom_vecs()[i], net.top_vecs()[i]);
  EXPECT_EQ(ValuesOf(*net.output_blobs()[0]), Floats{1.5});
}

TEST(CaffeMath, Products) {
  const Floats a = {1, 2, 3, 4, 5, 6};
  Floats c = {1, 1, 1, 1};
  caffe::caffe_cpu_gemm(CblasNoTrans, CblasTrans, 2, 2, 3, 1.0F, a.data(), a.data(), 2.0F, c.data());
  EXPECT_EQ(c, (Floats{16, 34, 34, 79}));
  caffe::caffe_cpu_gemv(CblasTrans, 2, 3, 1.0F, a.data(), a.data(), 0.0F, c.data());
  EXPECT_EQ(c, (Floats{9, 12, 15, 79}));
  caffe::caffe_axpy(3, -2.0F, a.data(), c.data());
  EXPECT_EQ(caffe::caffe_cpu_dot(3, a.data(), c.data()), 7 + 16 + 27);
}

}  // namespace
