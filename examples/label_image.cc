// Classifies a picture with a frozen graph, through TensorFlow's C++ API. The defaults suit the demo:
//
//   label_image --graph=demo/fashion.pb --labels=demo/labels.txt --image=demo/boot.png
#include <iostream>
#include <memory>
#include <string>
#include <vector>

#include "tensorflow/cc/client/client_session.h"
#include "tensorflow/cc/ops/standard_ops.h"
#include "tensorflow/core/public/session.h"
#include "tensorflow/core/util/command_line_flags.h"

namespace tf = tensorflow;
namespace ops = tensorflow::ops;

struct Settings {
  std::string graph = "demo/fashion.pb";
  std::string labels = "demo/labels.txt";
  std::string image = "demo/boot.png";
  std::string input = "picture";
  std::string output = "scores";
  int side = 28;
  int channels = 1;
  float mean = 73;
  float deviation = 90;
};

// Decodes, resizes and normalises the picture in a small graph of its own.
static tf::Status ReadPicture(const Settings& settings, tf::Tensor* picture) {
  const tf::Scope scope = tf::Scope::NewRootScope();
  const ops::DecodeImage pixels(scope, ops::ReadFile(scope, settings.image),
                                ops::DecodeImage::Channels(settings.channels).ExpandAnimations(false));
  const ops::ResizeBilinear resized(scope, ops::ExpandDims(scope, pixels, 0), {settings.side, settings.side},
                                    ops::ResizeBilinear::HalfPixelCenters(true));
  const ops::Div normalized(scope, ops::Sub(scope, resized, settings.mean), settings.deviation);

  std::vector<tf::Tensor> outputs;
  TF_RETURN_IF_ERROR(tf::ClientSession(scope).Run({normalized}, &outputs));
  *picture = outputs[0];
  return tf::OkStatus();
}

static tf::Status Classify(const Settings& settings) {
  std::string text;
  TF_RETURN_IF_ERROR(tf::ReadFileToString(tf::Env::Default(), settings.labels, &text));
  std::vector<std::string> labels = tf::str_util::Split(text, '\n');

  tf::GraphDef graph;
  TF_RETURN_IF_ERROR(tf::ReadBinaryProto(tf::Env::Default(), settings.graph, &graph));
  const std::unique_ptr<tf::Session> session(tf::NewSession(tf::SessionOptions()));
  TF_RETURN_IF_ERROR(session->Create(graph));

  tf::Tensor picture;
  TF_RETURN_IF_ERROR(ReadPicture(settings, &picture));
  std::vector<tf::Tensor> outputs;
  TF_RETURN_IF_ERROR(session->Run({{settings.input, picture}}, {settings.output}, {}, &outputs));
  if (outputs[0].dtype() != tf::DT_FLOAT || outputs[0].NumElements() == 0) {
    return tf::errors::InvalidArgument("These are no scores: ", outputs[0].DebugString());
  }

  const tf::TTypes<float>::Flat scores = outputs[0].flat<float>();
  size_t best = 0;
  for (int i = 1; i < scores.size(); ++i) {
    if (scores(i) > scores(best)) best = i;
  }
  if (best >= labels.size()) return tf::errors::OutOfRange(settings.labels, " has no label for class ", best);
  tf::str_util::StripTrailingWhitespace(&labels[best]);
  std::cout << labels[best] << ": " << scores(best) << "\n";
  return tf::OkStatus();
}

int main(int argc, char** argv) {
  Settings settings;
  const std::vector<tf::Flag> flags = {
      tf::Flag("graph", &settings.graph, "a frozen graph"),
      tf::Flag("labels", &settings.labels, "a text file with one label on a line"),
      tf::Flag("image", &settings.image, "a JPEG, PNG, GIF or BMP file"),
      tf::Flag("input", &settings.input, "the tensor that takes a batch of pictures"),
      tf::Flag("output", &settings.output, "the tensor that gives the scores"),
      tf::Flag("side", &settings.side, "the width and height that the graph takes"),
      tf::Flag("channels", &settings.channels, "1 for grey, 3 for RGB"),
      tf::Flag("mean", &settings.mean, "is subtracted from each pixel"),
      tf::Flag("deviation", &settings.deviation, "then divides it"),
  };
  if (!tf::Flags::Parse(&argc, argv, flags) || argc > 1) {
    std::cerr << tf::Flags::Usage(argv[0], flags);
    return 2;
  }
  const tf::Status status = Classify(settings);
  if (!status.ok()) std::cerr << status << "\n";
  return status.ok() ? 0 : 1;
}
