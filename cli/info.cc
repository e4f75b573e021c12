#include "cli/job.h"
#include "cli/report.h"

namespace tl::cli {
namespace {

ProgramReport DescribeProgram() {
  ProgramReport report{tensorling::version(), tensorling::instruction_set()};
  try {
    report.cuda = tensorling::cuda_description();
    report.has_cuda = true;
  } catch (const tensorling::Error& error) {
    report.cuda = error.what();
    if (report.cuda.starts_with("cuda: ")) report.cuda.erase(0, report.cuda.find(' ') + 1);
  }
  return report;
}

}  // namespace

int Info(const Arguments& arguments) {
  if (arguments.model.empty()) {
    PrintReport(DescribeProgram(), arguments.json);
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
  std::optional<tensorling::Session> session;
  if (!arguments.session.device.empty() && report.problems.empty()) {
    session.emplace(model, arguments.session).profile(true);
    session->prepare();
    report.steps = session->steps();
  }
  PrintReport(report, arguments.json);
  return 0;
}

}  // namespace tl::cli
