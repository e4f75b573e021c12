// Classifies a picture through Caffe's C++ API. It takes the arguments of Caffe's own example, and needs no OpenCV.
#include <caffe/caffe.hpp>
#include <numeric>

namespace {

std::vector<std::string> ReadLabels(const std::string& path) {
  caffe::Datum file;  // Unlike an ifstream, this opens any path on Windows.
  CHECK(caffe::ReadFileToDatum(path, &file)) << "cannot read the labels";
  const std::string& text = file.data();
  CHECK(text.find('\0') == std::string::npos) << path << " is UTF-16, or is not text; save it as UTF-8";
  std::istringstream lines(text.compare(0, 3, "\xEF\xBB\xBF") == 0 ? text.substr(3) : text);
  std::vector<std::string> labels;
  for (std::string line; std::getline(lines, line);) labels.push_back(line.erase(line.find_last_not_of(" \t\r") + 1));
  while (!labels.empty() && labels.back().empty()) labels.pop_back();
  return labels;
}

// Subtracts the average of each channel of the mean picture, so that its size does not matter.
caffe::TransformationParameter ReadMean(const std::string& path, int channels) {
  caffe::BlobProto proto;
  caffe::ReadProtoFromBinaryFileOrDie(path, &proto);
  caffe::Blob<float> mean;
  mean.FromProto(proto);
  CHECK(mean.num_axes() >= 3 && mean.count() > 0 && mean.shape(-3) == channels)
      << path << " has the shape " << mean.shape_string() << ", and the net takes " << channels << " channels";
  const int pixels = mean.shape(-2) * mean.shape(-1);
  caffe::TransformationParameter transform;
  for (int c = 0; c < channels; ++c) {
    const float* plane = mean.cpu_data() + c * pixels;
    transform.add_mean_value(static_cast<float>(std::accumulate(plane, plane + pixels, 0.0) / pixels));
  }
  return transform;
}

void Classify(char** paths) {
  caffe::Net<float> net(paths[0], caffe::TEST);
  net.CopyTrainedLayersFrom(paths[1]);
  CHECK(net.num_inputs() == 1 && net.num_outputs() == 1) << "a classifier has one input and one output";

  caffe::Blob<float>* input = net.input_blobs()[0];
  CHECK(input->channels() == 1 || input->channels() == 3) << "the input must have 1 or 3 channels";
  input->Reshape(1, input->channels(), input->height(), input->width());
  caffe::Datum picture;
  CHECK(caffe::ReadImageToDatum(paths[4], 0, input->height(), input->width(), input->channels() == 3, &picture));
  caffe::DataTransformer<float>(ReadMean(paths[2], input->channels()), caffe::TEST).Transform(picture, input);

  const caffe::Blob<float>* output = net.Forward()[0];
  const float* scores = output->cpu_data();
  const std::vector<std::string> labels = ReadLabels(paths[3]);
  CHECK_EQ(labels.size(), size_t(output->count())) << paths[3] << " must have a label for each class";
  CHECK(std::none_of(scores, scores + labels.size(), [](float score) { return std::isnan(score); }));

  std::vector<size_t> order(labels.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](size_t a, size_t b) { return scores[a] > scores[b]; });
  std::printf("---------- Prediction for %s ----------\n", paths[4]);
  for (size_t i = 0; i < order.size() && i < 5; ++i)
    std::printf("%.4f - \"%s\"\n", scores[order[i]], labels[order[i]].c_str());
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 6) {
    std::cerr << "Usage: " << argv[0]
              << " deploy.prototxt network.caffemodel mean.binaryproto labels.txt picture.jpg\n";
    return 2;
  }
  try {
    Classify(argv + 1);
  } catch (const caffe::Error&) {
    return 1;  // The cause is on stderr already.
  }
}
