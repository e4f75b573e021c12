#include "import/caffe/import.h"

#include "import/caffe/net.h"
#include "import/proto/wire.h"

namespace tl::caffe {
namespace {

// Weights that keep activations near 1, so that a benchmark meets no infinities.
void InventWeights(Net& net) {
  const Fields xavier({.fields = {{"type", proto::TextNode::Kind::kString, "xavier"}}});
  for (Parameter& parameter : net.parameters) {
    if (parameter.essential && parameter.filler.IsZeroOrRandom()) parameter.filler = {xavier};
    const Layer& layer = net.layers[parameter.layer];
    if (layer.type == "BatchNorm" && &parameter != &net.parameters[layer.parameters[0]]) parameter.filler = {{}, 1};
  }
}

}  // namespace

bool Recognizes(std::string_view file) {
  constexpr std::string_view kFirstFields[] = {"name",      "layer",       "layers", "input",
                                               "input_dim", "input_shape", "state",  "force_backward"};
  std::string text(file.substr(0, 1 << 16));
  if (text.starts_with("\xef\xbb\xbf")) text.erase(0, 3);
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff")) {  // The parser says what is wrong with UTF-16.
    text.erase(0, 2);
    std::erase(text, '\0');
  }
  size_t at = 0;
  while ((at = text.find_first_not_of(" \t\r\n", at)) != std::string::npos && text[at] == '#') {
    at = text.find_first_of("\r\n", at);
  }
  if (at == std::string::npos) return false;
  const std::string_view word = std::string_view(text).substr(at, text.find_first_of(" \t\r\n:{<", at) - at);
  const auto is_letter = [](char c) { return (c >= 'a' && c <= 'z') || c == '_'; };
  const bool is_solver =
      !word.empty() && std::ranges::all_of(word, is_letter) && text.find("\nbase_lr:") != std::string::npos;
  return is_solver || word == "base_lr" || std::ranges::count(kFirstFields, word) > 0;
}

Module Import(std::string_view prototxt, const ImportOptions& options) {
  Net net = NetFromText(prototxt);
  Require(!net.layers.empty(), "the net has no layers for the phase TEST");
  if (!options.weights.empty()) {
    WithContext(options.weights, [&] { CopyWeights(proto::View(ReadFile(options.weights)), net); });
  } else if (options.random_weights) {
    InventWeights(net);
  } else {
    net.expects_weights = true;
  }
  return ToModule(std::move(net));
}

}  // namespace tl::caffe
