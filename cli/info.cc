#include "cli/job.h"
#include "cli/report.h"

namespace tl::cli {

int Info(const Arguments& arguments) {
  if (arguments.model.empty()) {
    PrintReport(ProgramReport{tensorling::version(), tensorling::instruction_set()}, arguments.json);
    return 0;
  }
  const tensorling::Model model = LoadModel(arguments);
  const auto describe = [&](const std::string& signature) {
    return Interface{signature, model.inputs(signature), model.outputs(signature)};
  };
  ModelReport report = {.path = arguments.model,
                        .format = model.format(),
                        .chosen = describe(arguments.session.signature),
                        .ops = model.ops(),
                        .problems = model.problems()};
  for (const std::string& signature : model.signatures()) report.signatures.push_back(describe(signature));
  PrintReport(report, arguments.json);
  return 0;
}

}  // namespace tl::cli
