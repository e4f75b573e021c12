// Shapes and constants before a run. The engine infers from whole shapes only, so each node is tried with several
// values for the unknown sizes of the feeds, and a size that comes out the same each time is known.
#include <algorithm>

#include "api/tensorflow/graph.h"
#include "base/machine.h"
#include "import/tensorflow/import.h"

namespace tl::tf_api {
namespace {

using Foresights = std::map<int, Foresight>;
constexpr size_t kTrials = Foresight::kTrials;

// Pictures must outlast many strides. The last trial exposes sizes that are only bounded, and may fail.
constexpr int64_t kBatches[kTrials] = {2, 3, 1};
constexpr int64_t kSizes[kTrials] = {384, 576, 1};
constexpr int64_t kMaxComputedBytes = 1 << 16;

// An Error if they contradict each other.
tf::PartialShape Merged(const tf::PartialShape& a, const tf::PartialShape& b) {
  if (!a || !b) return a ? a : b;
  std::vector<int64_t> merged = *a;
  bool fits = a->size() == b->size();
  for (size_t axis = 0; fits && axis < merged.size(); ++axis) {
    fits = merged[axis] < 0 || (*b)[axis] < 0 || merged[axis] == (*b)[axis];
    merged[axis] = std::max(merged[axis], (*b)[axis]);
  }
  Require(fits, "the tensor has shape {}, which cannot be {}", tf::ToString(a), tf::ToString(b));
  return merged;
}

// Takes in what a file or the program says.
void Declare(Foresight& known, tf::DataType type, const tf::PartialShape& shape) {
  const tf::PartialShape merged = Merged(known.shape, shape);
  if (merged == known.shape) return;
  known = {merged, std::ranges::count(*merged, -1) == 0};
  Guard(nullptr, [&] {
    for (size_t trial = 0; trial < kTrials; ++trial) {
      Shape sizes(*merged);
      for (int axis = 0; axis < sizes.rank(); ++axis) {
        if (sizes[axis] < 0) sizes[axis] = (axis == 0 ? kBatches : kSizes)[trial];
      }
      sizes.CheckSize();
      known.trials[trial] = Tensor{{tf::DTypeOf(type), sizes}};
    }
  });
}

std::vector<tf::PartialShape> DeclaredShapes(const TF_Operation& operation) {
  const bool reads_variable = operation.node.op == "ReadVariableOp" && operation.inputs.size() == 1 &&
                              operation.inputs[0].oper->node.op == "VarHandleOp";
  const tf::NodeDef& node = reads_variable ? operation.inputs[0].oper->node : operation.node;
  const bool has_shape = reads_variable || node.op.starts_with("Placeholder") || node.op == "VariableV2";
  const tf::Attr* shape = has_shape ? node.attr("shape") : nullptr;
  if (shape != nullptr && shape->Shape()) return {shape->Shape()};
  if (const tf::Attr* shapes = operation.node.attr("_output_shapes")) return shapes->Shapes();
  return operation.node.op == "VarHandleOp" ? std::vector<tf::PartialShape>{std::vector<int64_t>()}
                                            : std::vector<tf::PartialShape>();
}

// False if the shapes depend on data.
bool Propagate(const Node& node, std::vector<Value>& values) {
  std::vector<const Tensor*> inputs;
  for (const ValueId id : node.inputs) inputs.push_back(id == kNoValue ? nullptr : &values[id]);
  std::vector<Tensor*> outputs;
  for (const ValueId id : node.outputs) outputs.push_back(&values[id]);
  try {
    if (!node.op.Infer(inputs, outputs)) return false;
  } catch (const ValueNeeded&) {
    return false;
  }
  const auto is_known = [](const Tensor* input) { return input == nullptr || input->data != nullptr; };
  const auto is_small = [](const Tensor* output) { return output->bytes() <= kMaxComputedBytes; };
  const OpTraits& traits = node.op.traits();
  if (!traits.stateful && (traits.shapes_only || std::ranges::all_of(inputs, is_known)) &&
      std::ranges::all_of(outputs, is_small)) {
    std::vector<TensorType> types;
    for (const Tensor* output : outputs) types.push_back(*output);
    const std::vector<Tensor> results = Evaluate(node.op, inputs, types);
    for (size_t i = 0; i < results.size(); ++i) *outputs[i] = results[i];
  }
  return true;
}

// Null while a loop leads back to it, too.
const Foresight* Find(TF_Output output) {
  if (!output.oper->foresight) return nullptr;
  const auto found = output.oper->foresight->find(output.index);
  return found != output.oper->foresight->end() ? &found->second : nullptr;
}

// Nothing if the trial fails.
std::vector<Tensor> Try(const TF_Operation& operation, size_t trial) {
  std::vector<Value> inputs;
  for (const TF_Output input : operation.inputs) {
    const Foresight* known = Find(input);
    if (known == nullptr || !known->trials[trial]) return {};
    inputs.push_back({*known->trials[trial]});
  }
  return Answer(nullptr, [&]() -> std::vector<Tensor> {
    Graph graph = tf::LowerNode(operation.node, inputs);
    std::erase_if(inputs, [](const Value& input) { return input.is_constant(); });
    for (size_t i = 0; i < inputs.size(); ++i) graph.values[graph.inputs.at(i)].shape = inputs[i].shape;
    for (const Node& node : graph.nodes) {
      if (!Propagate(node, graph.values)) return {};
    }
    std::vector<Tensor> results;
    for (const ValueId id : graph.outputs) results.push_back(graph.values[id]);
    return results;
  });
}

tf::PartialShape CommonShape(const Foresight& known) {
  if (!known.trials[0] || !known.trials[1]) return std::nullopt;
  std::vector<int64_t> shape(known.trials[0]->shape.begin(), known.trials[0]->shape.end());
  for (const std::optional<Tensor>& trial : known.trials) {
    if (!trial) continue;
    if (trial->rank() != std::ssize(shape)) return std::nullopt;
    for (int axis = 0; axis < trial->rank(); ++axis) {
      if (trial->shape[axis] != shape[axis]) shape[axis] = -1;
    }
  }
  return shape;
}

// Ops that stand for a feed or for state, or that read a file when they are lowered.
bool IsOpaque(std::string_view op) {
  return op.starts_with("Placeholder") || op.starts_with("Var") || op.starts_with("Restore") ||
         op.starts_with("TensorArray") || op.starts_with("Stack");
}

Foresights Infer(const TF_Operation& operation) {
  const bool exact = std::ranges::all_of(operation.inputs,
                                         [](TF_Output input) { return Find(input) != nullptr && Find(input)->exact; });
  Foresights outputs;
  std::vector<Tensor> results;
  for (size_t trial = 0; trial < kTrials && !IsOpaque(operation.node.op); ++trial) {
    if (trial == 0 || !exact) results = Try(operation, trial);
    for (int i = 0; i < std::ssize(results); ++i) {
      const bool is_reference =
          results[i].dtype == DType::kResource && operation.OutputType(i) != tf::DataType::kResource;
      if (!is_reference) outputs[i].trials[trial] = results[i];
    }
  }
  for (auto& [index, output] : outputs) {
    output.exact = exact;
    output.shape = CommonShape(output);
  }
  Guard(nullptr, [&] {
    for (int i = 0; const tf::PartialShape& shape : DeclaredShapes(operation)) {
      Declare(outputs[i], operation.OutputType(i), shape);
      ++i;
    }
  });
  return outputs;
}

// Graphs are too deep for recursion.
Foresight& Foresee(const LiveGraph& graph, TF_Output output) {
  graph.NameOf(output);
  const FloatMode mode;
  std::vector<std::pair<TF_Operation*, size_t>> path;
  const auto visit = [&](TF_Operation* operation) {
    if (operation->foresight) return;
    path.emplace_back(operation, 0);
    operation->foresight.emplace();
  };
  for (visit(output.oper); !path.empty();) {
    auto& [operation, next] = path.back();
    if (next < operation->inputs.size()) {
      visit(operation->inputs[next++].oper);
    } else {
      operation->foresight = Infer(*operation);
      path.pop_back();
    }
  }
  return (*output.oper->foresight)[output.index];
}

}  // namespace
}  // namespace tl::tf_api

using namespace tl;
using namespace tl::tf_api;

int TF_GraphGetTensorNumDims(TF_Graph* graph, TF_Output output, TF_Status* status) {
  const auto rank = [&] {
    const tf::PartialShape shape = Foresee(*Locked(graph), output).shape;
    return shape ? static_cast<int>(shape->size()) : -1;
  };
  return Answer(status, rank, -1);
}

void TF_GraphGetTensorShape(TF_Graph* graph, TF_Output output, int64_t* dims, int num_dims, TF_Status* status) {
  Guard(status, [&] {
    const tf::PartialShape shape = Foresee(*Locked(graph), output).shape;
    const int64_t rank = shape ? std::ssize(*shape) : -1;
    Require(rank == num_dims, "the tensor has shape {}, and there is room for {} sizes", tf::ToString(shape), num_dims);
    if (shape) CopyOut(*shape, dims, num_dims);
  });
}

void TF_GraphSetTensorShape(TF_Graph* graph, TF_Output output, const int64_t* dims, int num_dims, TF_Status* status) {
  Guard(status, [&] {
    const Locked locked(graph);
    Foresight& known = Foresee(*locked, output);
    Declare(known, output.oper->OutputType(output.index), PartialShapeOf(dims, num_dims));
  });
}

unsigned char TF_TryEvaluateConstant(TF_Graph* graph, TF_Output output, TF_Tensor** result, TF_Status* status) {
  return Answer(status, [&] {
    NotNull(result, "result") = nullptr;
    const Foresight known = Foresee(*Locked(graph), output);
    const bool constant = known.exact && known.trials[0] && known.trials[0]->data != nullptr;
    if (constant) *result = new TF_Tensor(CopyOf(*known.trials[0], output.oper->OutputType(output.index)));
    return constant;
  });
}
