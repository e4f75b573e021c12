#include <numeric>
#include <unordered_map>

#include "ops/byte_table.h"
#include "ops/elementwise.h"
#include "passes/passes.h"

namespace tl {
namespace {

// A value that depends on one 8-bit value alone, with what it is for each byte of that.
struct Function {
  ValueId argument = kNoValue;
  Tensor samples;
  bool derived = false;
};

bool HasOneScale(const Value& value) { return !value.quantization || value.quantization->per_tensor(); }

class Tabulator {
 public:
  explicit Tabulator(Graph& graph) : graph_(graph), readers_(CountReaders(graph)), bytes_(256) {
    std::iota(bytes_.begin(), bytes_.end(), uint8_t{0});
  }

  void Visit(Node& node) {
    const Op& op = node.op;
    const bool elementwise = op.As<Unary>() != nullptr || op.As<Binary>() != nullptr || op.As<Convert>() != nullptr;
    if (!elementwise || node.outputs.size() != 1 || !HasOneScale(graph_.values[node.outputs[0]])) return;
    ValueId argument = kNoValue;
    bool follows_another = false;
    std::vector<const Tensor*> inputs;
    for (const ValueId id : node.inputs) {
      if (id == kNoValue || !HasOneScale(graph_.values[id])) return;
      if (const Value& value = graph_.values[id]; value.is_constant()) {
        if (value.rank() > 0) return;
        inputs.push_back(&value);
        continue;
      }
      const Function* input = FunctionOf(id);
      if (input == nullptr || (argument != kNoValue && argument != input->argument)) return;
      argument = input->argument;
      follows_another |= input->derived;
      inputs.push_back(&input->samples);
    }
    if (argument != kNoValue) Sample(node, inputs, argument, follows_another);
  }

 private:
  const Function* FunctionOf(ValueId id) {
    if (const auto found = functions_.find(id); found != functions_.end()) return &found->second;
    const Value& value = graph_.values[id];
    if (!Is8Bit(value.dtype)) return nullptr;
    return &(functions_[id] = {id, {{value.dtype, {256}, value.quantization}, bytes_.data()}});
  }

  void Sample(Node& node, const std::vector<const Tensor*>& inputs, ValueId argument, bool follows_another) {
    const ValueId output = node.outputs[0];
    const TensorType type = graph_.values[output];
    Tensor samples;
    try {
      samples = Evaluate(node.op, inputs, {&type, 1})[0];
    } catch (const Error&) {
      return;  // A byte that never occurs may fail; and a wrong node fails when it is planned.
    }
    if (Is8Bit(type.dtype) && follows_another) {
      ByteTable table;
      CopyBytes(table.results.data(), samples.data, 256);
      node.op = table;
      node.inputs = {argument};
    }
    // Bytes with several readers are computed in any case, so what follows starts from them.
    if (!Is8Bit(type.dtype) || readers_[output] == 1) functions_[output] = {argument, samples, true};
  }

  Graph& graph_;
  std::vector<int> readers_;
  std::vector<uint8_t> bytes_;
  std::unordered_map<ValueId, Function> functions_;
};

}  // namespace

void TabulateBytes(Graph& graph) {
  Tabulator tabulator(graph);
  for (Node& node : graph.nodes) tabulator.Visit(node);
}

}  // namespace tl
