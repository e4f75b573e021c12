#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/error.h"
#include "cli/files.h"
#include "cli/job.h"
#include "cli/labels.h"
#include "cli/report.h"
#include "cli/zip.h"

namespace tl::cli {
namespace {

// Formats that cannot be read are included, so that they are reported and not passed over in silence.
bool HasPictureExtension(const std::string& path) {
  static constexpr std::string_view kExtensions[] = {".jpg", ".jpeg", ".jpe",  ".jfif", ".png", ".bmp",
                                                     ".gif", ".heic", ".avif", ".webp", ".tif", ".tiff"};
  return std::find(std::begin(kExtensions), std::end(kExtensions), Extension(path)) != std::end(kExtensions);
}

std::vector<std::string> ListPictures(const std::vector<std::string>& paths) {
  std::vector<std::string> pictures;
  for (const std::string& path : paths) {
    if (!IsFolder(path)) {
      pictures.push_back(path);
      continue;
    }
    std::vector<std::string> files = ListFiles(path);
    std::erase_if(files, [](const std::string& file) { return !HasPictureExtension(file); });
    Require(!files.empty(), "{}: the folder holds no JPEG or PNG files", path);
    pictures.insert(pictures.end(), files.begin(), files.end());
  }
  return pictures;
}

struct Labels {
  std::string source;
  std::vector<std::string> names;  // Empty if there are none.
};

Labels FindLabels(const Job& job, const Arguments& arguments) {
  if (const std::string& path = arguments.labels; !path.empty()) {
    return {path, WithContext(path, [&] { return ParseLabels(AsText(ReadFile(path))); })};
  }
  if (!job.FollowsMetadata()) return {};
  const std::string name = WithContext(arguments.model, [&] { return LabelFileName(job.model(), 0); });
  if (name.empty()) return {};
  const std::string source = fmt::format("{}: {}", arguments.model, name);
  return WithContext(source, [&] {
    const std::optional<std::string> text = ReadZipMember(AsText(ReadFile(arguments.model)), name);
    Require(text.has_value(), "the model names this label file but does not hold it; give --labels");
    return Labels{source, ParseLabels(*text)};
  });
}

void Softmax(std::vector<double>& scores) {
  const double highest = *std::max_element(scores.begin(), scores.end());
  double sum = 0;
  for (double& score : scores) sum += score = score == highest ? 1 : std::exp(score - highest);
  for (double& score : scores) score /= sum;
}

std::vector<double> ReadScores(const Tensor& output, Scores mode) {
  const Shape shape = output.shape();
  const int64_t count = ElementCount(shape);
  const bool real = IsFloat(output.type()) || output.scale() != 0 || output.type() == TL_UINT8;
  Require(real && count > 0 && (count == 1 || std::find(shape.begin(), shape.end(), count) != shape.end()),
          "output '{}' is {}, which is not a list of scores; use the run command", output.name(), Describe(output));

  std::vector<double> scores = ToNumbers(output);
  bool probabilities = true;
  for (double& score : scores) {
    Require(!std::isnan(score), "output '{}' holds NaN", output.name());
    if (output.scale() != 0) {
      score = (score - output.zero_point()) * output.scale();
    } else if (output.type() == TL_UINT8) {
      score /= 255;
    }
    probabilities = probabilities && score >= 0 && score <= 1.001;
  }
  if (mode == Scores::kSoftmax || (mode == Scores::kAuto && !probabilities && count > 1)) Softmax(scores);
  return scores;
}

std::vector<Classification::Class> Top(const std::vector<double>& scores, const Labels& labels, size_t count) {
  const std::vector<std::string>& names = labels.names;
  Require(names.empty() || names.size() == scores.size(), "{}: it has {} labels, but the model has {} classes{}",
          labels.source, names.size(), scores.size(),
          names.size() + 1 == scores.size() ? "; if class 0 is the background, add a first line for it" : "");
  std::vector<size_t> order(scores.size());
  std::iota(order.begin(), order.end(), size_t{0});
  count = std::min(count, order.size());
  std::partial_sort(order.begin(), order.begin() + count, order.end(),
                    [&](size_t a, size_t b) { return scores[a] != scores[b] ? scores[a] > scores[b] : a < b; });
  std::vector<Classification::Class> top;
  for (const size_t i : std::span(order).first(count)) {
    top.push_back({i, names.empty() ? std::nullopt : std::optional(names[i]), scores[i]});
  }
  return top;
}

// Gives what went wrong with this picture, or nothing. The picture's size may be what the model refuses.
std::string RunOn(const std::string& path, const PictureFeeder& feeder, tensorling::Session& session) {
  try {
    session.reset_state();
    session.set_input(0, feeder.Convert(DecodePicture(AsText(ReadFile(path)))).tensor());
    session.run();
    return {};
  } catch (const std::runtime_error& error) {
    return error.what();
  }
}

}  // namespace

int Classify(const Arguments& arguments) {
  Job job(arguments);
  Require(job.inputs().size() == 1, "{}: it has {} inputs, and a classifier has one; use the run command",
          arguments.model, job.inputs().size());
  const PictureFeeder feeder = job.FeederFor(0);
  const Labels labels = FindLabels(job, arguments);
  const std::vector<std::string> pictures = ListPictures(arguments.pictures);

  std::vector<Classification> results;
  size_t failures = 0;
  ProgressBar progress(pictures.size());
  for (size_t done = 0; done < pictures.size(); ++done) {
    progress.Show(done);
    Classification result = {.file = pictures[done], .error = RunOn(pictures[done], feeder, job.session())};
    progress.Hide();
    if (result.error.empty()) {
      const auto read_scores = [&] { return ReadScores(job.session().output(0), arguments.scores); };
      result.top = Top(WithContext(arguments.model, read_scores), labels, arguments.top);
      if (!arguments.json) Print(ToText(result));
    } else {
      ++failures;
      Complain(fmt::format("{}: {}", result.file, result.error));
    }
    if (arguments.json) results.push_back(std::move(result));
  }
  if (arguments.json) Print(ToJson(results));
  if (failures > 0 && pictures.size() > 1) Complain(fmt::format("{} of {} pictures failed", failures, pictures.size()));
  return failures > 0 ? 1 : 0;
}

}  // namespace tl::cli
