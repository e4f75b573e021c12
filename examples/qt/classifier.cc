#include "classifier.h"

#include <QDateTime>
#include <QElapsedTimer>
#include <QFile>
#include <QFileInfo>
#include <QImageReader>
#include <QStringList>
#include <algorithm>
#include <cmath>
#include <numeric>

namespace {

const int kDefaultSide = 224;  // For a model that takes pictures of any size.

void Require(bool condition, const QString& message) {
  if (!condition) throw std::runtime_error(message.toStdString());
}

QImage ReadPicture(const QString& path) {
  QImageReader reader(path);
  reader.setDecideFormatFromContent(true);
  reader.setAutoTransform(true);  // Cameras store the pixels as the sensor saw them, and note which way is up.
  const QImage picture = reader.read();
  Require(!picture.isNull(), path + ": " + reader.errorString());
  return picture.convertToFormat(QImage::Format_RGB32);
}

QStringList ReadLabels(const QString& path) {
  if (path.isEmpty()) return QStringList();
  QFile file(path);
  const bool opened = file.open(QIODevice::ReadOnly | QIODevice::Text);
  Require(opened, path + ": " + file.errorString());
  QByteArray bytes = file.readAll();
  if (bytes.startsWith("\xEF\xBB\xBF")) bytes.remove(0, 3);
  const QString text = QString::fromUtf8(bytes);
  Require(!bytes.contains('\0') && text.toUtf8() == bytes, path + ": it is not UTF-8; save it as UTF-8");
  QStringList labels = text.split('\n');
  for (QString& label : labels) label = label.trimmed();
  while (!labels.isEmpty() && labels.last().isEmpty()) labels.removeLast();
  Require(!labels.isEmpty(), path + ": it holds no labels");
  return labels;
}

// QString::toDouble reads a decimal point whatever the user's locale is.
std::vector<double> ReadNumbers(const QString& name, QString text, int channels, double fallback) {
  text = text.replace(',', ' ').simplified();
  if (text.isEmpty()) return std::vector<double>(channels, fallback);
  std::vector<double> numbers;
  for (const QString& word : text.split(' ')) {
    bool has_top = false;
    bool has_bottom = true;
    double number = word.section('/', 0, 0).toDouble(&has_top);
    if (word.contains('/')) number /= word.section('/', 1).toDouble(&has_bottom);
    Require(has_top && has_bottom && std::isfinite(number), name + ": '" + word + "' is not a number");
    numbers.push_back(number);
  }
  if (numbers.size() == 1) numbers.assign(channels, double(numbers[0]));
  Require(numbers.size() == size_t(channels),
          name + QString(": give one number, with a decimal point, or one for each of %1 channels").arg(channels));
  return numbers;
}

struct Layout {
  bool planar;
  int channels;
  int height;
  int width;
};

Layout ChooseLayout(const tensorling::Shape& shape, const QString& choice) {
  Require(shape.size() == 4, QString("The model's input has %1 axes, and a batch of pictures has 4").arg(shape.size()));
  const auto could_be_channels = [](int64_t size) { return size == 1 || size == 3 || size < 0; };
  const auto fixed_or = [](int64_t size, int fallback) { return size > 0 && size < 65536 ? int(size) : fallback; };
  const bool planar = choice == "NCHW" || (choice != "NHWC" && (shape[1] == 3 || !could_be_channels(shape[3])));
  const int64_t channels = shape[planar ? 1 : 3];
  Require(could_be_channels(channels),
          QString("As %1 the model's input has %2 channels, not 1 or 3").arg(planar ? "NCHW" : "NHWC").arg(channels));
  return Layout{planar, fixed_or(channels, 3), fixed_or(shape[planar ? 2 : 1], kDefaultSide),
                fixed_or(shape[planar ? 3 : 2], kDefaultSide)};
}

// The picture's values in the model's order, less the mean and times the scale.
std::vector<float> Normalize(const QImage& picture, const Layout& layout, const Settings& settings) {
  const std::vector<double> mean = ReadNumbers("Mean", settings.mean, layout.channels, 0);
  const std::vector<double> scale = ReadNumbers("Scale", settings.scale, layout.channels, 1);
  const QImage small = picture.scaled(layout.width, layout.height, Qt::IgnoreAspectRatio, Qt::SmoothTransformation);
  const bool bgr = settings.order == "BGR";
  const size_t pixels = size_t(layout.height) * layout.width;
  std::vector<float> values(pixels * layout.channels);
  for (size_t i = 0; i < pixels; ++i) {
    const QRgb rgb = small.pixel(int(i % layout.width), int(i / layout.width));
    const int colors[] = {bgr ? qBlue(rgb) : qRed(rgb), qGreen(rgb), bgr ? qRed(rgb) : qBlue(rgb)};
    for (int c = 0; c < layout.channels; ++c) {
      const int pixel = layout.channels == 1 ? qGray(rgb) : colors[c];
      values[layout.planar ? c * pixels + i : i * layout.channels + c] = float((pixel - mean[c]) * scale[c]);
    }
  }
  return values;
}

// Without a mean or a scale, an 8-bit input gets the pixels as they are.
template <class T>
void Quantize(const std::vector<float>& values, const tensorling::View<T>& input, bool raw) {
  const double lowest = std::is_signed<T>::value ? -128 : 0;
  for (size_t i = 0; i < values.size(); ++i) {
    const double stored =
        raw || input.scale() == 0 ? values[i] + lowest : values[i] / input.scale() + input.zero_point();
    input[i] = T(qRound(qBound(lowest, stored, lowest + 255)));
  }
}

void Fill(const tensorling::Tensor& input, const std::vector<float>& values, bool raw) {
  if (input.type() == TL_UINT8) return Quantize(values, input.as<uint8_t>(), raw);
  if (input.type() == TL_INT8) return Quantize(values, input.as<int8_t>(), raw);
  std::copy(values.begin(), values.end(), input.as<float>().begin());
}

template <class T>
std::vector<double> ReadScores(const tensorling::View<const T>& output) {
  const double scale = output.scale() != 0 ? output.scale() : sizeof(T) == 1 ? 1.0 / 255 : 1;
  std::vector<double> scores(output.begin(), output.end());
  for (double& score : scores) score = (score - output.zero_point()) * scale;
  return scores;
}

// Scores that are not probabilities yet go through a softmax.
std::vector<double> ReadProbabilities(const tensorling::Tensor& output) {
  std::vector<double> scores = output.type() == TL_UINT8  ? ReadScores(output.as<const uint8_t>())
                               : output.type() == TL_INT8 ? ReadScores(output.as<const int8_t>())
                                                          : ReadScores(output.as<const float>());
  const tensorling::Shape shape = output.shape();
  Require(!scores.empty() && std::count(shape.begin(), shape.end(), int64_t(scores.size())) > 0,
          "The model's first output is not a list of scores");
  Require(std::all_of(scores.begin(), scores.end(), [](double score) { return std::isfinite(score); }),
          "The model's scores are not finite; check the mean and the scale");
  const double highest = *std::max_element(scores.begin(), scores.end());
  if (highest <= 1.001 && *std::min_element(scores.begin(), scores.end()) >= 0) return scores;
  double sum = 0;
  for (double& score : scores) sum += score = std::exp(score - highest);
  for (double& score : scores) score /= sum;
  return scores;
}

QVector<Guess> Best(const std::vector<double>& scores, const QStringList& labels, int count) {
  Require(labels.isEmpty() || size_t(labels.size()) == scores.size(),
          QString("There are %1 labels, but the model has %2 classes").arg(labels.size()).arg(scores.size()));
  std::vector<int> order(scores.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](int a, int b) { return scores[a] > scores[b]; });
  order.resize(qMin(order.size(), size_t(count)));
  QVector<Guess> guesses;
  for (const int i : order) guesses.append(Guess{labels.value(i, QString("Class %1").arg(i)), scores[i]});
  return guesses;
}

QString Identify(const QString& path) { return path + '\n' + QFileInfo(path).lastModified().toString(Qt::ISODate); }

}  // namespace

Result Classifier::Classify(const Settings& settings, const QString& picture, int guesses) {
  Result result;
  try {
    result.picture = ReadPicture(picture);
    Require(!settings.model.isEmpty(), "Choose a model");
    const QStringList labels = ReadLabels(settings.labels);
    Load(settings);

    const Layout layout = ChooseLayout(declared_shape_, settings.layout);
    session_->resize_input(0, layout.planar ? tensorling::Shape{1, layout.channels, layout.height, layout.width}
                                            : tensorling::Shape{1, layout.height, layout.width, layout.channels});
    Fill(session_->input(0), Normalize(result.picture, layout, settings),
         (settings.mean + settings.scale).trimmed().isEmpty());
    session_->prepare();

    QElapsedTimer timer;
    timer.start();
    session_->run();
    result.milliseconds = double(timer.nsecsElapsed()) / 1e6;
    result.guesses = Best(ReadProbabilities(session_->output(0)), labels, guesses);
  } catch (const std::exception& error) {
    result.error = QString::fromUtf8(error.what());
  }
  return result;
}

void Classifier::Cancel() {
  const QMutexLocker lock(&mutex_);
  if (session_) session_->cancel();
}

void Classifier::Load(const Settings& settings) {
  const QString identity = Identify(settings.model) + Identify(settings.weights);
  if (identity == loaded_) return;

  tensorling::LoadOptions options;
  options.weights = settings.weights.toStdString();  // In UTF-8, as Tensorling wants paths.
  const tensorling::Model model(settings.model.toStdString(), options);
  const std::vector<tensorling::Tensor> inputs = model.inputs();
  Require(inputs.size() == 1, QString("The model has %1 inputs, and a classifier has one").arg(inputs.size()));
  tensorling::Shape shape = inputs[0].shape();
  if (inputs[0].get()->variable_axes == TL_ANY_RANK) shape.resize(4);
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (inputs[0].is_variable(axis)) shape[axis] = -1;
  }
  std::unique_ptr<tensorling::Session> session(new tensorling::Session(model));

  const QMutexLocker lock(&mutex_);
  session_.swap(session);
  declared_shape_ = shape;
  loaded_ = identity;
}
