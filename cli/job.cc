#include "cli/job.h"

#include <algorithm>

#include "base/error.h"
#include "cli/files.h"
#include "cli/mean_file.h"
#include "cli/npy.h"

namespace tl::cli {
namespace {

std::string ListNames(const std::vector<Tensor>& tensors) {
  std::string names;
  for (const Tensor& tensor : tensors) names += fmt::format("{}'{}'", names.empty() ? "" : ", ", tensor.name());
  return names.empty() ? "none" : names;
}

// Names and paths may both contain '='. What begins with a name is named, and what is plainly a path is not.
auto FindNamed(const std::string& word, const std::vector<Tensor>& tensors) {
  return std::ranges::find_if(tensors, [&](const Tensor& tensor) { return word.starts_with(tensor.name() + '='); });
}

bool IsPath(const std::string& word) {
  return word.find('=') == std::string::npos || word.starts_with('.') || IsAbsolute(word) || Exists(word);
}

// A Caffe blob may be named like a path: "/conv1".
bool HasTensor(tensorling::Session& session, const std::string& name) try {
  session.select_tensors({}, {name});
  return true;
} catch (const tensorling::Error&) {
  return false;
}

std::vector<std::string> NamesIn(const std::vector<std::string>& words, const std::vector<Tensor>& tensors,
                                 tensorling::Session& session) {
  std::vector<std::string> names;
  for (const std::string& word : words) {
    const auto named = FindNamed(word, tensors);
    if (named != tensors.end()) {
      names.push_back(named->name());
    } else if (const std::string name = word.substr(0, word.find('='));
               !IsPath(word) || (name != word && HasTensor(session, name))) {
      names.push_back(name);
    }
  }
  return names;
}

Bindings Bind(const std::vector<std::string>& words, const std::vector<Tensor>& tensors, const char* role) {
  Bindings files(tensors.size());
  std::vector<std::string> unnamed;
  for (const std::string& word : words) {
    const auto named = FindNamed(word, tensors);
    if (named != tensors.end()) {
      std::optional<std::string>& file = files[named - tensors.begin()];
      Require(!file, "{} '{}' is given twice", role, named->name());
      file = word.substr(named->name().size() + 1);
      continue;
    }
    Require(IsPath(word), "there is no {} '{}'; the model has {}", role, word.substr(0, word.find('=')),
            ListNames(tensors));
    unnamed.push_back(word);
  }
  Require(words.size() <= tensors.size(), "{} {}s are given, but the model has {}", words.size(), role,
          ListNames(tensors));
  auto place = files.begin();
  for (const std::string& word : unnamed) {
    place = std::find(place, files.end(), std::nullopt);
    *place = word;
  }
  return files;
}

// Caffe's tools read pictures with OpenCV, which gives blue first.
PixelArguments Completed(PixelArguments pixels, const tensorling::Model& model) {
  pixels.caffe = model.format() == "Caffe";
  pixels.bgr |= pixels.caffe && !pixels.rgb;
  if (!pixels.mean_file.empty()) pixels.mean = ReadChannelMeans(pixels.mean_file);
  return pixels;
}

}  // namespace

tensorling::Model LoadModel(const Arguments& arguments) {
  const tensorling::LoadOptions options{.weights = arguments.weights, .random_weights = arguments.random_weights};
  return {arguments.model, options};
}

Job::Job(const Arguments& arguments)
    : arguments_(arguments),
      model_(LoadModel(arguments)),
      pixels_(Completed(arguments.pixels, model_)),
      session_(model_, arguments.session),
      inputs_(model_.inputs(arguments.session.signature)),
      outputs_(model_.outputs(arguments.session.signature)) {
  // In a TensorFlow or Caffe model any tensor can be named, and only what the outputs need is run.
  if (model_.format() == "TensorFlow Lite") return;
  std::vector<std::string> outputs = NamesIn(arguments.outputs, outputs_, session_);
  for (const Tensor& output : outputs_) {
    const bool is_free = std::ranges::count(outputs, output.name()) == 0;
    if (is_free && outputs.size() < arguments.outputs.size()) outputs.push_back(output.name());
  }
  session_.select_tensors(NamesIn(arguments.inputs, inputs_, session_), outputs);
  inputs_ = session_.declared_inputs();
  outputs_ = session_.declared_outputs();
}

Bindings Job::InputFiles() const {
  return WithContext(arguments_.model, [&] { return Bind(arguments_.inputs, inputs_, "input"); });
}

Bindings Job::OutputFiles() const {
  return WithContext(arguments_.model, [&] { return Bind(arguments_.outputs, outputs_, "output"); });
}

Array Job::Read(size_t input, const std::string& path) const {
  const Tensor& declared = inputs_[input];
  const Bytes file = ReadFile(path);
  const std::string_view bytes = AsText(file);
  if (IsNpy(bytes)) {
    Array array = DecodeNpy(file);
    Require(array.tensor().type() == declared.type(), "it holds {}, but input '{}' is {}; nothing is converted",
            Describe(array.tensor()), declared.name(), Describe(declared));
    return array;
  }
  if (declared.type() == TL_STRING) {
    Array array(TL_STRING, Shape(declared.shape().size(), 1));
    array.SetString(0, bytes, file.owner);
    return array;
  }
  Require(!bytes.starts_with("PK\3\4"), "it is a zip or .npz archive; save each input with numpy.save");
  Require(!PictureFormat(bytes).empty(), "it is not a .npy file or a picture");
  const Picture picture = DecodePicture(bytes);
  return FeederFor(input).Convert(picture);
}

void Job::Feed(size_t input, const std::string& path) {
  session_.set_input(input, WithContext(path, [&] { return Read(input, path); }).tensor());
}

PictureFeeder Job::FeederFor(size_t input) const {
  const bool given = !pixels_.mean.empty() || !pixels_.scale.empty() || !pixels_.deviation.empty();
  tl_tensor declared = *inputs_[input].get();
  if (inputs_[input].has_any_rank()) {  // One colour picture of any size.
    declared.rank = 4;
    std::ranges::copy(Shape{1, 1, 1, 3}, declared.shape);
    declared.variable_axes = 0b0110;
  }
  return WithContext(arguments_.model, [&] {
    return PictureFeeder(Tensor(declared), pixels_,
                         !given && FollowsMetadata() ? InputNormalization(model_, input) : Normalization());
  });
}

// A signature may list the same tensors in another order, unless there is only one way to list them.
bool Job::FollowsMetadata() const {
  return arguments_.session.signature.empty() ||
         (model_.signatures().size() == 1 && inputs_.size() == 1 && outputs_.size() == 1);
}

}  // namespace tl::cli
