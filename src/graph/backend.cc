#include "graph/backend.h"

namespace tl {

Step PortableStep(const PlanNode& node) {
  Step step{.name = std::string(node.op().name()), .source = node.source, .outputs = node.outputs};
  for (PlanValue* input : node.inputs) {
    if (input != nullptr) step.inputs.push_back(input);
  }
  step.view = node.op().traits().view;
  step.run = [op = node.op(), inputs = std::vector<const Tensor*>(node.inputs.begin(), node.inputs.end()),
              outputs = std::vector<Tensor*>(node.outputs.begin(), node.outputs.end())](const StepContext& step) {
    RunContext context(inputs, outputs, step.environment);
    op.Run(context);
  };
  return step;
}

}  // namespace tl
