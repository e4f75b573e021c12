// A Flex op is a node of TensorFlow's, kept as a custom op.
#include "base/fields.h"
#include "import/tensorflow/import.h"
#include "import/tensorflow/op_table.h"
#include "import/tflite/converters.h"
#include "ops/numbers.h"
#include "ops/reshape.h"

namespace tl::tflite {
namespace {

constexpr std::string_view kPrefix = "Flex";

// The options are a FlexBuffers vector of two strings: the op's name and its NodeDef. The buffer ends with the offset
// of its root, the root's type, and the width of that offset. Offsets point back, and a size lies before its object.
std::string_view SecondString(std::string_view options) {
  constexpr uint32_t kString = 5;
  constexpr uint32_t kVector = 10;
  struct Object {
    uint64_t at;
    uint32_t width;
    uint32_t size;
  };
  const Fields fields(options, "the NodeDef of a Flex op");
  const auto follow = [&](uint64_t at, uint32_t width, uint64_t type_at, uint32_t expected) {
    const uint32_t type = fields.Number(type_at, 1);
    Require(type >> 2 == expected && width <= 4, "its custom options are not those of a Flex op");
    Object object = {at - fields.Number(at, width), 1U << (type & 3)};
    object.size = fields.Number(object.at - object.width, std::min(object.width, 4U));
    return object;
  };
  const uint64_t end = options.size();
  const uint32_t root_width = fields.Number(end - 1, 1);
  const Object list = follow(end - 2 - root_width, root_width, end - 2, kVector);
  Require(list.size == 2, "its custom options have {} parts, expected 2", list.size);
  const Object text = follow(list.at + list.width, list.width, list.at + 2 * uint64_t{list.width} + 1, kString);
  return fields.Slice(text.at, text.size);
}

tf::NodeDef ReadNodeDef(NodeContext& node) {
  const std::span<const std::byte> options = node.custom_options();
  const std::string_view message = SecondString({reinterpret_cast<const char*>(options.data()), options.size()});
  // Constants may keep parts of it.
  const Tensor& copy = node.value(node.AddConstant(Tensor::Allocate({DType::kU8, {std::ssize(message)}, nullptr})));
  CopyBytes(copy.data, message.data(), copy.bytes());
  tf::NodeDef def = tf::ParseNodeDef({{copy.as<std::byte>(), message.size()}, copy.owner});
  // Converters give many nodes one name, and each random op needs a stream of its own.
  if (def.attr("shared_name") == nullptr && node.output_count() > 0) {
    def.name = fmt::format("{}/{}/{}", def.name, node.graph_index(), node.output());
  }
  return def;
}

// Adds the nodes of `graph`, whose inputs are `arguments`.
void Splice(const Graph& graph, const std::vector<ValueId>& arguments, NodeContext& node) {
  Require(std::ssize(graph.outputs) == node.output_count(), "it has {} outputs, expected {}", node.output_count(),
          graph.outputs.size());
  std::vector<ValueId> ids(graph.values.size(), kNoValue);
  for (size_t i = 0; i < arguments.size(); ++i) ids[graph.inputs[i]] = arguments[i];
  for (int i = 0; i < node.output_count(); ++i) {
    const Value& result = graph.values[graph.outputs[i]];
    Require(result.dtype == node.output_value(i).dtype, "output {} is declared {}, but the op gives {}", i,
            node.output_value(i).dtype, result.dtype);
    if (!result.is_constant() && ids[graph.outputs[i]] == kNoValue) ids[graph.outputs[i]] = node.output(i);
  }
  const auto renumbered = [&](std::vector<ValueId> list) {
    for (ValueId& id : list) {
      if (id == kNoValue) continue;
      const Value& value = graph.values[id];
      if (ids[id] == kNoValue) ids[id] = value.is_constant() ? node.AddConstant(value) : node.AddValue(value);
      id = ids[id];
    }
    return list;
  };
  for (const Node& inner : graph.nodes) node.Emit(inner.op, renumbered(inner.inputs), renumbered(inner.outputs));
  const std::vector<ValueId> results = renumbered(graph.outputs);
  for (int i = 0; i < node.output_count(); ++i) {
    if (results[i] != node.output(i)) node.Emit(Identity{}, {results[i]}, {node.output(i)});
  }
}

}  // namespace

bool IsKnownFlexOp(std::string_view name) {
  const tf::OpDef* op = name.starts_with(kPrefix) ? tf::FindOp(name.substr(kPrefix.size())) : nullptr;
  return op != nullptr && op->convert != nullptr;
}

void ConvertFlex(NodeContext& node) {
  const auto plain = [](const Value& value) -> const Value& {
    if (IsQuantized(value)) Unsupported("a Flex op on quantised tensors is not supported");
    return value;
  };
  for (int i = 0; i < node.output_count(); ++i) plain(node.output_value(i));
  std::vector<Value> inputs;
  std::vector<ValueId> arguments;
  for (int i = 0; i < node.input_count(); ++i) {
    inputs.push_back(plain(node.input_value(i)));
    if (!inputs.back().is_constant()) arguments.push_back(node.input(i));
  }
  Splice(tf::LowerNode(ReadNodeDef(node), inputs), arguments, node);
}

}  // namespace tl::tflite
