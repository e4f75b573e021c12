// Times MTCNN's image pyramid through caffe::Net: calls whose shape is new, against the same calls again.
//
//   caffe_pyramid pnet.prototxt pnet.caffemodel [PHOTOS [WIDTH [SMALLEST_FACE]]]
//
// Each photo is about WIDTH wide. Its pyramid runs once with shapes that the net has never had, and then once more.
#include <caffe/caffe.hpp>
#include <random>

namespace {

using Size = std::pair<int, int>;

constexpr double kFactor = 0.709;
constexpr double kWindow = 12;

// Small levels of different photos would often have one size, so a level grows by a pixel until it is new.
std::vector<Size> NewPyramid(double height, double width, double smallest_face, std::set<Size>& seen) {
  std::vector<Size> levels;
  for (double scale = kWindow / smallest_face; std::min(height, width) * scale >= kWindow; scale *= kFactor) {
    Size size(static_cast<int>(std::ceil(height * scale)), static_cast<int>(std::ceil(width * scale)));
    while (!seen.insert(size).second) ++(seen.size() % 2 == 0 ? size.first : size.second);
    levels.push_back(size);
  }
  return levels;
}

// What a detector does for each level, but for scaling the photo and picking the faces. Gives milliseconds.
double Time(caffe::Net<float>& net, const std::vector<Size>& levels) {
  caffe::Blob<float>& input = *net.input_blobs()[0];
  double milliseconds = 0;
  for (const Size& size : levels) {
    caffe::Timer timer;
    timer.Start();
    input.Reshape(1, 3, size.first, size.second);
    net.Reshape();
    milliseconds += timer.MilliSeconds();
    caffe::caffe_set(input.count(), 0.25F, input.mutable_cpu_data());
    timer.Start();
    net.Forward();
    milliseconds += timer.MilliSeconds();
  }
  return milliseconds;
}

double Median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return values[values.size() / 2];
}

}  // namespace

int main(int argc, char** argv) {
  const int photos = argc > 3 ? std::atoi(argv[3]) : 60;
  const double width = argc > 4 ? std::atoi(argv[4]) : 640;
  const double smallest_face = argc > 5 ? std::atoi(argv[5]) : 20;
  if (argc < 3 || photos < 1 || width < 2 * smallest_face || smallest_face < 1) {
    std::cerr << "Usage: caffe_pyramid pnet.prototxt pnet.caffemodel [PHOTOS [WIDTH [SMALLEST_FACE]]]\n";
    return 2;
  }
  caffe::Net<float> net(argv[1], caffe::TEST);
  net.CopyTrainedLayersFrom(argv[2]);

  std::mt19937 random(1);
  std::uniform_real_distribution<double> about(0.8, 1.2);

  std::set<Size> seen;
  std::vector<double> fresh;
  std::vector<double> warm;
  std::vector<double> ratios;
  for (int photo = -2; photo < photos; ++photo) {  // The first two load the net.
    const double height = 0.75 * width * about(random);
    const std::vector<Size> levels = NewPyramid(height, width * about(random), smallest_face, seen);
    const double first = Time(net, levels);
    const double again = Time(net, levels);
    if (photo < 0) continue;
    fresh.push_back(first);
    warm.push_back(again);
    ratios.push_back(first / again);
  }
  const auto mean = [&](const std::vector<double>& all) { return caffe::caffe_cpu_asum(photos, all.data()) / photos; };
  std::printf("%d photos, %.1f levels each\n", photos, static_cast<double>(seen.size()) / (photos + 2));
  std::printf("mean:   new %.3f ms, warm %.3f ms, ratio %.3f\n", mean(fresh), mean(warm), mean(fresh) / mean(warm));
  std::printf("median: new %.3f ms, warm %.3f ms, ratio %.3f\n", Median(fresh), Median(warm), Median(ratios));
}
