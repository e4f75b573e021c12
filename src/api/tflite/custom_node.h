// One operator that the client runs, through its TfLiteRegistration.
#pragma once

#include <array>
#include <vector>

#include "api/tflite/context.h"
#include "graph/op.h"

namespace tl::lite {

class CustomNode {
 public:
  CustomNode(Context& context, const ModelFile::Operator& source, const TfLiteRegistration& registration);
  ~CustomNode();
  CustomNode(const CustomNode&) = delete;
  CustomNode& operator=(const CustomNode&) = delete;

  // Stands for this node in a graph, as tflite::Replacements describes.
  Op AsOp();

  // Calls the client's `init`. Do it once the graph is known to be sound.
  void Init();

 private:
  // An input as the engine has it. For the length of a call it stands in the place of the context's tensor.
  struct View {
    int position;  // Among the node's inputs.
    int index;     // In the context.
    TfLiteTensor tensor;
  };
  class Lending;

  void Infer(InferContext& engine);
  void Run(RunContext& engine);
  void Prepare(FunctionRef<const Shape&(int)> shape_of_input);
  void PointViewsAt(RunContext& engine);
  void Collect(int index, RunContext& engine, int output);
  void Call(TfLiteStatus (*function)(TfLiteContext*, TfLiteNode*), bool invoking);

  Context& context_;
  const ModelFile::Operator& source_;
  TfLiteRegistration registration_;
  TfLiteNode node_{};
  Context::NodeState state_;
  std::array<IntArray, 3> operands_;
  std::vector<View> views_;  // Of all inputs but the file's constants.
  bool prepared_ = false;

  // Larger than any of upstream's structs of options.
  alignas(8) std::array<std::byte, 1024> default_options_{};

  // Reused, to keep allocation out of a run.
  std::vector<void*> held_outputs_;
  std::vector<size_t> held_bytes_;
  std::vector<StringRef> strings_;
};

}  // namespace tl::lite
