#include "ops/control_flow.h"

#include <array>
#include <string>

#include "ops/variable.h"

namespace tl {
namespace {

// The arguments of calls to one graph. They are kept in the session so that a run allocates nothing. Graphs do not
// recurse, so no two calls use them at once.
struct Frame final : Resource {
  std::vector<Tensor> arguments;
  std::vector<std::array<Buffer, 2>> buffers;  // Of a loop: one holds a value while the other takes the next.
  bool has_run = false;                        // Of CallOnce.
};

Frame& FrameOf(int graph, const RunContext& context) {
  return ResourceNamed<Frame>("call/" + std::to_string(graph), context);
}

Frame& PassInputs(const RunContext& context, int first, int graph) {
  Frame& frame = FrameOf(graph, context);
  frame.arguments.resize(static_cast<size_t>(context.input_count() - first));
  for (int i = first; i < context.input_count(); ++i) frame.arguments[i - first] = context.input(i);
  return frame;
}

void InferFromGraph(InferContext& context) {
  for (int i = 0; i < context.input_count(); ++i) Require(context.has_input(i), "input {} is missing", i);
  for (int i = 0; i < context.output_count(); ++i) context.SetDynamicOutput(i, context.output(i).dtype);
}

void CheckResults(std::span<const Tensor> results, const RunContext& context) {
  Require(std::ssize(results) == context.output_count(), "its subgraph gives {} results, expected {}", results.size(),
          context.output_count());
  for (int i = 0; i < context.output_count(); ++i) {
    Require(results[i].dtype == context.output(i).dtype, "result {} of its subgraph is {}, expected {}", i,
            results[i].dtype, context.output(i).dtype);
  }
}

void Return(std::span<const Tensor> results, RunContext& context) {
  CheckResults(results, context);
  for (int i = 0; i < context.output_count(); ++i) {
    CopyBytes(context.AllocateOutput(i, results[i].shape).data, results[i].data, results[i].bytes());
  }
}

void CallWithInputs(int graph, int first, RunContext& context) {
  Return(context.environment().Call(graph, PassInputs(context, first, graph).arguments), context);
}

bool IsTrue(std::span<const Tensor> results) {
  Require(results.size() == 1, "its condition gives {} results, expected 1", results.size());
  const Tensor& result = results[0];
  if (result.dtype != DType::kBool || result.count() != 1) {
    Invalid("its condition gives {}, expected one bool", result.ToString());
  }
  return *result.as<uint8_t>() != 0;
}

// Makes the results of one iteration the arguments of the next. A result may point into any argument.
void Advance(std::span<const Tensor> results, Frame& frame) {
  for (size_t i = 0; i < results.size(); ++i) {
    const Tensor& result = results[i];
    Tensor& argument = frame.arguments[i];
    argument.shape = result.shape;
    if (result.data == argument.data) continue;
    auto& [first, second] = frame.buffers[i];
    Buffer& spare = first.data() == argument.data ? second : first;
    argument.data = spare.Reserve(result.bytes());
    CopyBytes(argument.data, result.data, result.bytes());
  }
}

}  // namespace

void Call::Infer(InferContext& context) const { InferFromGraph(context); }
void Call::Run(RunContext& context) const { CallWithInputs(graph, 0, context); }

void CallOnce::Infer(InferContext& context) const { context.ExpectInputs(0); }

void CallOnce::Run(RunContext& context) const {
  Frame& frame = FrameOf(graph, context);
  if (frame.has_run) return;
  CheckResults(context.environment().Call(graph, {}), context);
  frame.has_run = true;
}

void Case::Infer(InferContext& context) const {
  Require(!branches.empty(), "it has no branch");
  const TensorType& selector = context.input(0);
  Require(selector.count() == 1 && (selector.dtype == DType::kBool || selector.dtype == DType::kI32),
          "its condition is {}, expected one bool or int32", selector.ToString());
  InferFromGraph(context);
}

void Case::Run(RunContext& context) const {
  const Tensor& selector = context.input(0);
  const int64_t index = selector.dtype == DType::kBool ? int64_t{*selector.as<uint8_t>() != 0} : selector.IntegerAt(0);
  CallWithInputs(index >= 0 && index < std::ssize(branches) ? branches[index] : branches.back(), 1, context);
}

void Choose::Infer(InferContext& context) const {
  context.ExpectType(1, context.input(0).dtype);
  context.ExpectType(2, DType::kBool);
  Require(context.input(2).count() == 1, "its condition has shape {}, expected one bool", context.input(2).shape);
  const bool second = context.input(0).shape != context.input(1).shape && *context.input_value(2).as<uint8_t>() != 0;
  context.SetOutput(0, context.input(0).dtype, context.input(second ? 1 : 0).shape);
}

void Choose::Run(RunContext& context) const {
  const Tensor& chosen = context.input(*context.input(2).as<uint8_t>() != 0 ? 1 : 0);
  CopyBytes(context.output().data, chosen.data, chosen.bytes());
}

void While::Infer(InferContext& context) const {
  context.ExpectInputs(context.output_count());
  for (int i = 0; i < context.input_count(); ++i) context.ExpectType(i, context.output(i).dtype);
  InferFromGraph(context);
}

void While::Run(RunContext& context) const {
  Environment& environment = context.environment();
  Frame& frame = PassInputs(context, 0, body);
  frame.buffers.resize(frame.arguments.size());
  while (IsTrue(environment.Call(condition, frame.arguments))) {
    const std::span<const Tensor> results = environment.Call(body, frame.arguments);
    CheckResults(results, context);
    Advance(results, frame);
  }
  Return(frame.arguments, context);
}

}  // namespace tl
