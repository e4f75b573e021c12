#include "import/tflite/import.h"

#include <algorithm>
#include <map>

#include "base/machine.h"
#include "import/tflite/converters.h"
#include "import/tflite/graph_builder.h"
#include "import/tflite/schema.h"

namespace tl::tflite {
namespace {

constexpr uint32_t kSchemaVersion = 3;
constexpr int32_t kCustomCode = 32;

// Gathers the places that share a cause into one line.
class Problems {
 public:
  void Add(const std::string& cause, const std::string& place) {
    Places& places = causes_[cause];
    if (++places.count <= kMaxNamed) places.names += places.count > 1 ? ", " + place : place;
  }

  std::vector<std::string> Lines() const {
    std::vector<std::string> lines;
    for (const auto& [cause, places] : causes_) {
      const std::string rest = places.count > kMaxNamed ? fmt::format(" and {} more", places.count - kMaxNamed) : "";
      lines.push_back(fmt::format("{}{}: {}", places.names, rest, cause));
    }
    return lines;
  }

 private:
  static constexpr int kMaxNamed = 3;
  struct Places {
    std::string names;
    int64_t count = 0;
  };

  std::map<std::string, Places> causes_;
};

struct OpKind {
  std::string name;
  void (*convert)(NodeContext&) = nullptr;
  std::string refusal;  // Where there is no converter.
};

// A name from the file, fit for a line of a message.
std::string Printable(std::string_view name) {
  constexpr size_t kMaxLength = 100;
  std::string text(name.substr(0, kMaxLength));
  std::ranges::replace_if(
      text, [](char c) { return c < ' ' || c > '~'; }, '?');
  return text;
}

OpKind ReadOpKind(const Table& table, std::span<const Converter> converters) {
  const int32_t code = BuiltinCodeOf(table);
  if (code < 0 || code >= std::ssize(BuiltinOps())) {
    return {fmt::format("builtin op {}", code), nullptr, fmt::format("builtin op {} is newer than this library", code)};
  }
  OpKind kind{BuiltinOps()[code]};
  kind.refusal = fmt::format("the op {} is not supported", kind.name);
  if (code == kCustomCode) {
    kind.name = Printable(table.String(field::operator_code::kCustomName));
    kind.refusal = fmt::format("the custom op \"{}\" is not supported", kind.name);
    if (kind.name.starts_with("Flex")) {
      kind.refusal = fmt::format("{} is a TensorFlow op that is not implemented", kind.name);
      if (IsKnownFlexOp(kind.name)) kind.convert = ConvertFlex;
    } else if (kind.name == "edgetpu-custom-op") {
      kind.refusal = "the model is compiled for the Edge TPU; use the one that it was compiled from";
    }
    if (std::ranges::find(BuiltinOps(), kind.name) != BuiltinOps().end()) return kind;
  }
  const auto found = std::ranges::find(converters, kind.name, &Converter::name);
  if (found != converters.end()) kind.convert = found->convert;
  return kind;
}

void Replace(NodeContext& node, const Op& op) {
  const std::vector<ValueId> inputs = node.inputs();
  std::vector<ValueId> outputs = node.outputs();
  for (int i = 0; i < node.input_count(); ++i) {
    if (node.is_variable(i)) outputs.push_back(node.UpdateVariable(i));
  }
  node.Emit(op, inputs, outputs);
}

class Importer {
 public:
  Importer(const Bytes& bytes, const Replacements& replacements)
      : replacements_(replacements), file_(bytes), model_(file_.Root()) {}

  Module Run() && {
    const auto version = model_.Get<uint32_t>(field::model::kVersion);
    if (version != kSchemaVersion) Unsupported("it has schema version {}, expected {}", version, kSchemaVersion);
    module_.format = "TensorFlow Lite";
    buffers_ = model_.Children(field::model::kBuffers);
    const std::vector<Converter> converters = AllConverters();
    for (const Table& code : model_.Children(field::model::kOperatorCodes))
      kinds_.push_back(ReadOpKind(code, converters));
    for (const Table& subgraph : model_.Children(field::model::kSubgraphs)) ReadSubgraph(subgraph);
    for (const Table& signature : model_.Children(field::model::kSignatures)) ReadSignature(signature);
    for (const Table& entry : model_.Children(field::model::kMetadata)) {
      const auto data = ReadBuffer(file_, buffers_, entry.Get<uint32_t>(field::named::kIndex));
      module_.metadata[std::string(entry.String(field::named::kName))] = {data, file_.owner()};
    }
    module_.problems = problems_.Lines();
    return std::move(module_);
  }

 private:
  // From a tensor's index to its place among a subgraph's inputs or outputs.
  using Positions = std::map<int64_t, int>;
  struct Ports {
    Positions inputs;
    Positions outputs;
  };

  void ReadSubgraph(const Table& subgraph) {
    const int index = static_cast<int>(module_.graphs.size());
    const std::string prefix = index > 0 ? fmt::format("subgraph {}, ", index) : "";
    GraphBuilder graph(index, ReadTensors(file_, subgraph, buffers_));
    const auto read_ports = [&](int field, std::string_view role, auto add) {
      Positions positions;
      int position = 0;
      for (const int32_t tensor : subgraph.List<int32_t>(field)) {
        file_.Spend(sizeof(Value));
        const std::string label = fmt::format("{}{} {}", prefix, role, position);
        graph.SetLabel(label);
        WithContext(label, [&] { (graph.*add)(tensor); });
        if (!graph.Problem(tensor).empty()) problems_.Add(graph.Problem(tensor), label);
        positions[tensor] = position++;
      }
      return positions;
    };
    Ports& ports = ports_.emplace_back();
    ports.inputs = read_ports(field::subgraph::kInputs, "input", &GraphBuilder::AddInput);
    int number = 0;
    for (const Table& op : subgraph.Children(field::subgraph::kOperators)) {
      const auto found = replacements_.find({index, number});
      ReadOperator(op, fmt::format("{}node {}", prefix, number++),
                   found != replacements_.end() ? &found->second : nullptr, graph);
    }
    ports.outputs = read_ports(field::subgraph::kOutputs, "output", &GraphBuilder::AddOutput);
    module_.graphs.push_back(std::move(graph).Finish(std::string(subgraph.String(field::subgraph::kName))));
  }

  void ReadOperator(const Table& op, const std::string& place, const Op* replacement, GraphBuilder& graph) {
    const auto code = op.Get<uint32_t>(field::op::kCodeIndex);
    Require(code < kinds_.size(), "{}: there is no operator code {} among {}", place, code, kinds_.size());
    const OpKind& kind = kinds_[code];
    ++module_.source_ops[kind.name];
    if (kind.convert == nullptr && replacement == nullptr) {
      problems_.Add(kind.refusal, place);
      return;
    }
    const std::string label = fmt::format("{} ({})", place, kind.name);
    graph.SetLabel(label);
    try {
      NodeContext(file_, op, graph).Convert([&](NodeContext& node) {
        replacement != nullptr ? Replace(node, *replacement) : kind.convert(node);
      });
    } catch (const Error& error) {
      if (error.code() != ErrorCode::kUnsupported) Fail(error.code(), "{}: {}", label, error.what());
      problems_.Add(error.what(), label);
    }
  }

  void ReadSignature(const Table& table) {
    Signature signature{std::string(table.String(field::signature::kKey))};
    const auto graph = table.Get<uint32_t>(field::signature::kSubgraph);
    Require(graph < ports_.size(), "signature \"{}\": there is no subgraph {}", signature.key, graph);
    signature.graph = static_cast<int>(graph);
    const auto read = [&](int field, const Positions& positions) {
      std::vector<Signature::Port> ports;
      for (const Table& port : table.Children(field)) {
        const std::string name(port.String(field::named::kName));
        const auto found = positions.find(port.Get<uint32_t>(field::named::kIndex));
        Require(found != positions.end(), "signature \"{}\": its subgraph has no \"{}\"", signature.key, name);
        ports.push_back({name, found->second});
      }
      return ports;
    };
    signature.inputs = read(field::signature::kInputs, ports_[graph].inputs);
    signature.outputs = read(field::signature::kOutputs, ports_[graph].outputs);
    module_.signatures.push_back(std::move(signature));
  }

  const Replacements& replacements_;
  FlatFile file_;
  Table model_;
  std::vector<Table> buffers_;
  std::vector<OpKind> kinds_;
  std::vector<Ports> ports_;
  Problems problems_;
  Module module_;
};

}  // namespace

int32_t BuiltinCodeOf(const Table& operator_code) {
  // Codes outgrew their first field, which then holds 127.
  return std::max<int32_t>(operator_code.Get<int8_t>(field::operator_code::kShortCode),
                           operator_code.Get<int32_t>(field::operator_code::kCode));
}

std::vector<Converter> AllConverters() {
  std::vector<Converter> all;
  for (const auto family :
       {LayerConverters(), MathConverters(), ArrayConverters(), StateConverters(), StableHloConverters()}) {
    all.insert(all.end(), family.begin(), family.end());
  }
  return all;
}

bool Recognizes(std::span<const std::byte> file) {
  return file.size() >= 8 && std::memcmp(file.data() + 4, "TFL3", 4) == 0;
}

Module Import(const Bytes& file, const Replacements& replacements) {
  Require(Recognizes(file.view), "it is not a TensorFlow Lite model");
  const FloatMode mode;  // Converters compute with the file's numbers.
  return Importer(file, replacements).Run();
}

}  // namespace tl::tflite
