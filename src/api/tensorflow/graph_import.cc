// Importing a GraphDef into a graph, with the options that rename and connect its nodes.
#include <algorithm>
#include <set>

#include "api/tensorflow/graph.h"
#include "api/tensorflow/lent_bytes.h"

struct TF_ImportGraphDefOptions {
  using Endpoint = std::pair<std::string, int>;  // A node, and an output or TensorName::kControl.

  std::string prefix;
  std::string device;
  bool uniquify_names = false;
  bool uniquify_prefix = false;
  bool extend = false;
  std::map<Endpoint, TF_Output> mappings;
  std::vector<TF_Operation*> control_inputs;
  std::set<std::string> trusted;

  std::vector<Endpoint> returned_outputs;
  std::vector<std::string> returned_operations;
  bool faulty = false;  // A call that has no status failed.
};

struct TF_ImportGraphDefResults {
  std::vector<TF_Output> outputs;
  std::vector<TF_Operation*> operations;
  std::deque<std::string> missing;
  std::vector<const char*> missing_names;
  std::vector<int> missing_indices;
};

namespace tl::tf_api {
namespace {

using Options = TF_ImportGraphDefOptions;
constexpr int kControl = tf::TensorName::kControl;

tf::GraphDef Parse(std::string_view bytes) {
  Require(!bytes.starts_with("\x08\x01\x12"),
          "this is a SavedModel, not a GraphDef; give its folder to TF_LoadSessionFromSavedModel or LoadSavedModel");
  Require(!bytes.starts_with("\x89HDF") && !bytes.starts_with("PK\x03\x04"),
          "this is a Keras model, not a GraphDef; call model.export(folder) in Python, and load that SavedModel");
  Require(!bytes.starts_with("version https://git-lfs"), "this is a Git LFS pointer, not a GraphDef; run git lfs pull");
  Require(bytes.size() < 8 || bytes.substr(4, 4) != "TFL3", "this is a TensorFlow Lite model, not a GraphDef");
  Require(!bytes.starts_with("node {"), "this is the text form of a GraphDef; read it with ReadTextProto");
  const Bytes kept = Keep(bytes);
  return WithContext(fmt::format("Invalid GraphDef of {} bytes", bytes.size()),
                     [&] { return tf::GraphDef::Parse(kept); });
}

class Importer {
 public:
  Importer(LiveGraph& graph, tf::GraphDef& file, const Options& options)
      : graph_(graph), file_(file), options_(options) {}

  TF_ImportGraphDefResults Run() {
    Require(!options_.faulty, "an option of the import was given a null pointer");
    TF_ImportGraphDefResults results;
    CheckMappings(results);
    ChoosePrefix();
    if (options_.uniquify_names && prefix_.empty()) ChooseNames();
    for (const auto& [name, index] : options_.returned_outputs) {
      if (!options_.mappings.contains({name, index})) file_.nodes.Get(name);
    }
    for (const std::string& name : options_.returned_operations) file_.nodes.Get(name);

    const size_t first = graph_.operations().size();
    if (first == 0 && prefix_.empty() && options_.device.empty() && options_.trusted.empty()) {
      graph_.Adopt(std::move(file_));
    } else {
      std::vector<tf::NodeDef> nodes;
      for (const tf::NodeDef& node : file_.nodes.all()) nodes.push_back(Translate(node));
      graph_.Add(std::move(nodes), file_);
    }
    try {
      Collect(results);
    } catch (...) {
      graph_.Truncate(first);
      throw;
    }
    return results;
  }

 private:
  void CheckMappings(TF_ImportGraphDefResults& results) const {
    for (const TF_Operation* operation : options_.control_inputs) graph_.Check(operation);
    for (const auto& [from, to] : options_.mappings) {
      graph_.Check(to.oper);
      Require((from.second == kControl) == (to.index == kControl), "\"{}\" is mapped between data and control",
              from.first);
      const tf::NodeDef* node = file_.nodes.Find(from.first);
      const bool known = node != nullptr && tf::FindOp(node->op) != nullptr;
      const std::vector<tf::DataType> types = known ? tf::OutputTypes(*node) : std::vector<tf::DataType>();
      if (node == nullptr ? !IsRead(from) : known && from.second >= std::ssize(types)) {
        results.missing_names.push_back(results.missing.emplace_back(from.first).c_str());
        results.missing_indices.push_back(from.second);
      } else if (known && from.second >= 0) {
        const tf::DataType given = to.oper->OutputType(to.index);
        Require(given == types[from.second] || given == tf::DataType::kInvalid, "\"{}:{}\" is {}, and is mapped to {}",
                from.first, from.second, NameOf(types[from.second]), NameOf(given));
      }
    }
  }

  bool IsRead(const Options::Endpoint& endpoint) const {
    return std::ranges::any_of(file_.nodes.all(), [&](const tf::NodeDef& node) {
      return std::ranges::any_of(node.inputs, [&](const std::string& input) {
        const tf::TensorName name = tf::TensorName::Parse(input);
        return name.node == endpoint.first && name.index == endpoint.second;
      });
    });
  }

  bool IsTakenPrefix(const std::string& prefix) const {
    return std::ranges::any_of(graph_.def().nodes.all(), [&](const tf::NodeDef& node) {
      return node.name.starts_with(prefix) && (node.name.size() == prefix.size() || node.name[prefix.size()] == '/');
    });
  }

  void ChoosePrefix() {
    std::string stem = options_.prefix;
    if (stem.ends_with('/')) stem.pop_back();
    if (stem.empty()) return;
    prefix_ = stem;
    for (int i = 1; options_.uniquify_prefix && IsTakenPrefix(prefix_); ++i) prefix_ = fmt::format("{}_{}", stem, i);
    prefix_ += '/';
  }

  void ChooseNames() {
    for (const tf::NodeDef& node : file_.nodes.all()) {
      if (graph_.Find(node.name) == nullptr) continue;
      std::string& name = renamed_[node.name];
      for (int i = 1; name.empty() || graph_.Find(name) != nullptr || file_.nodes.Find(name) != nullptr; ++i) {
        name = fmt::format("{}_{}", node.name, i);
      }
    }
  }

  std::string NewName(std::string_view name) const {
    const auto found = renamed_.find(name);
    return found != renamed_.end() ? found->second : prefix_ + std::string(name);
  }

  tf::NodeDef Translate(const tf::NodeDef& from) const {
    tf::NodeDef node = from;
    node.name = NewName(from.name);
    node.trusted = options_.trusted.contains(from.name);
    if (node.device.empty()) node.device = options_.device;
    bool reads_imported = false;
    for (std::string& input : node.inputs) {
      const auto [name, index] = tf::TensorName::Parse(input);
      if (const auto mapped = options_.mappings.find({std::string(name), index}); mapped != options_.mappings.end()) {
        input = index == kControl ? '^' + mapped->second.oper->node.name : graph_.NameOf(mapped->second);
      } else if (file_.nodes.Find(name) != nullptr) {
        input = index == kControl ? '^' + NewName(name) : NewName(name) + input.substr(name.size());
        reads_imported = true;
      } else {
        Require(options_.extend, "node \"{}\" reads \"{}\", which is not in the GraphDef", from.name, input);
      }
    }
    for (const TF_Operation* operation : options_.control_inputs) {
      if (!reads_imported) node.inputs.push_back('^' + operation->node.name);
    }
    if (!prefix_.empty() || !renamed_.empty()) RenameInAttributes(node);
    return node;
  }

  // Loops of the same name would otherwise become one.
  void RenameInAttributes(tf::NodeDef& node) const {
    if (const tf::Attr* frame = node.op.ends_with("Enter") ? node.attr("frame_name") : nullptr) {
      const std::string prefix = prefix_.empty() ? fmt::format("import_{}/", graph_.def().nodes.all().size()) : prefix_;
      node.attrs["frame_name"] = StringAttr(prefix + std::string(frame->String()));
    }
    if (const tf::Attr* colocations = node.attr("_class")) {
      constexpr std::string_view kMark = "loc:@";
      std::vector<std::string> places = colocations->Strings();
      for (std::string& place : places) {
        if (place.starts_with(kMark)) place = std::string(kMark) + NewName(place.substr(kMark.size()));
      }
      node.attrs["_class"] = StringListAttr(places);
    }
  }

  void Collect(TF_ImportGraphDefResults& results) const {
    for (const Options::Endpoint& wanted : options_.returned_outputs) {
      const auto mapped = options_.mappings.find(wanted);
      results.outputs.push_back(mapped != options_.mappings.end()
                                    ? mapped->second
                                    : TF_Output{&graph_.Get(NewName(wanted.first)), wanted.second});
      if (wanted.second != kControl) graph_.NameOf(results.outputs.back());
    }
    for (const std::string& name : options_.returned_operations)
      results.operations.push_back(&graph_.Get(NewName(name)));
  }

  LiveGraph& graph_;
  tf::GraphDef& file_;
  const Options& options_;
  std::string prefix_;
  std::map<std::string, std::string, std::less<>> renamed_;
};

TF_ImportGraphDefResults Import(TF_Graph* graph, const TF_Buffer* graph_def, const Options* options) {
  tf::GraphDef file = Parse(BytesOf(graph_def));
  return Importer(*Locked(graph), file, NotNull(options, "options")).Run();
}

void Change(Options* options, FunctionRef<void()> change) {
  if (options == nullptr) return;
  const bool done = Answer(nullptr, [&] {
    change();
    return true;
  });
  if (!done) options->faulty = true;
}

template <class T>
void LendList(TF_ImportGraphDefResults* results, std::vector<T> TF_ImportGraphDefResults::*list, int* count,
              T** items) {
  if (count != nullptr) *count = results != nullptr ? static_cast<int>((results->*list).size()) : 0;
  if (items != nullptr) *items = results != nullptr ? (results->*list).data() : nullptr;
}

}  // namespace
}  // namespace tl::tf_api

using namespace tl;
using namespace tl::tf_api;

Options* TF_NewImportGraphDefOptions() { return new (std::nothrow) Options; }
void TF_DeleteImportGraphDefOptions(Options* options) { delete options; }

void TF_ImportGraphDefOptionsSetPrefix(Options* options, const char* prefix) {
  Change(options, [&] { options->prefix = TextOf(prefix); });
}

void TF_ImportGraphDefOptionsSetDefaultDevice(Options* options, const char* device) {
  Change(options, [&] { options->device = TextOf(device); });
}

void TF_ImportGraphDefOptionsSetUniquifyNames(Options* options, unsigned char enable) {
  if (options != nullptr) options->uniquify_names = enable != 0;
}

void TF_ImportGraphDefOptionsSetUniquifyPrefix(Options* options, unsigned char enable) {
  if (options != nullptr) options->uniquify_prefix = enable != 0;
}

void Tensorling_ImportGraphDefOptionsSetExtend(Options* options, unsigned char enable) {
  if (options != nullptr) options->extend = enable != 0;
}

void Tensorling_ImportGraphDefOptionsTrustNode(Options* options, const char* name) {
  Change(options, [&] { options->trusted.emplace(&NotNull(name, "name")); });
}

void TF_ImportGraphDefOptionsAddInputMapping(Options* options, const char* name, int index, TF_Output replacement) {
  Change(options, [&] { options->mappings[{&NotNull(name, "name"), index}] = replacement; });
}

void TF_ImportGraphDefOptionsRemapControlDependency(Options* options, const char* name, TF_Operation* replacement) {
  TF_ImportGraphDefOptionsAddInputMapping(options, name, kControl, {replacement, kControl});
}

void TF_ImportGraphDefOptionsAddControlDependency(Options* options, TF_Operation* operation) {
  Change(options, [&] { options->control_inputs.push_back(operation); });
}

void TF_ImportGraphDefOptionsAddReturnOutput(Options* options, const char* name, int index) {
  Change(options, [&] { options->returned_outputs.emplace_back(&NotNull(name, "name"), index); });
}

void TF_ImportGraphDefOptionsAddReturnOperation(Options* options, const char* name) {
  Change(options, [&] { options->returned_operations.emplace_back(&NotNull(name, "name")); });
}

int TF_ImportGraphDefOptionsNumReturnOutputs(const Options* options) {
  return options != nullptr ? static_cast<int>(options->returned_outputs.size()) : 0;
}

int TF_ImportGraphDefOptionsNumReturnOperations(const Options* options) {
  return options != nullptr ? static_cast<int>(options->returned_operations.size()) : 0;
}

void TF_GraphImportGraphDef(TF_Graph* graph, const TF_Buffer* graph_def, const Options* options, TF_Status* status) {
  Guard(status, [&] { Import(graph, graph_def, options); });
}

void TF_GraphImportGraphDefWithReturnOutputs(TF_Graph* graph, const TF_Buffer* graph_def, const Options* options,
                                             TF_Output* outputs, int count, TF_Status* status) {
  Guard(status, [&] {
    const size_t asked = NotNull(options, "options").returned_outputs.size();
    Require(ArrayOf(outputs, count, "outputs").size() == asked, "there is room for {} outputs, expected {}", count,
            asked);
    CopyOut(Import(graph, graph_def, options).outputs, outputs, count);
  });
}

TF_ImportGraphDefResults* TF_GraphImportGraphDefWithResults(TF_Graph* graph, const TF_Buffer* graph_def,
                                                            const Options* options, TF_Status* status) {
  return Answer(status, [&] { return new TF_ImportGraphDefResults(Import(graph, graph_def, options)); });
}

void TF_ImportGraphDefResultsReturnOutputs(TF_ImportGraphDefResults* results, int* count, TF_Output** outputs) {
  LendList(results, &TF_ImportGraphDefResults::outputs, count, outputs);
}

void TF_ImportGraphDefResultsReturnOperations(TF_ImportGraphDefResults* results, int* count,
                                              TF_Operation*** operations) {
  LendList(results, &TF_ImportGraphDefResults::operations, count, operations);
}

void TF_ImportGraphDefResultsMissingUnusedInputMappings(TF_ImportGraphDefResults* results, int* count,
                                                        const char*** names, int** indices) {
  LendList(results, &TF_ImportGraphDefResults::missing_names, count, names);
  LendList(results, &TF_ImportGraphDefResults::missing_indices, count, indices);
}

void TF_DeleteImportGraphDefResults(TF_ImportGraphDefResults* results) { delete results; }
