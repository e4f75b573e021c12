#include "base/error.h"
#include "cli/files.h"
#include "cli/job.h"
#include "cli/npy.h"
#include "cli/report.h"

namespace tl::cli {
namespace {

// Before the run, so that a slip costs no time and cannot put NumPy data under a picture's or a model's name.
void CheckOutputName(const std::string& path) {
  const std::string extension = Extension(path);
  Require(!path.empty(), "an output has no file name");
  Require(extension.empty() || extension == ".npy" || extension == ".png", "{}: an output must be a .npy or .png file",
          path);
}

std::string Encode(const Tensor& output, const std::string& path, const Arguments& arguments, const Job& job) {
  if (Extension(path) == ".png") return EncodePng(ToPicture(output, arguments.range, job.pixels()));
  return EncodeNpy(output);
}

}  // namespace

int Run(const Arguments& arguments) {
  Job job(arguments);
  const Bindings inputs = job.InputFiles();
  const Bindings outputs = job.OutputFiles();
  for (const std::optional<std::string>& path : outputs) {
    if (path) CheckOutputName(*path);
  }
  for (size_t i = 0; i < inputs.size(); ++i) {
    Require(inputs[i].has_value(), "{}: input '{}' ({}) needs an --input", arguments.model, job.inputs()[i].name(),
            Describe(job.inputs()[i]));
    job.Feed(i, *inputs[i]);
  }
  job.session().run();

  RunReport report;
  std::vector<OutputFile> files;
  for (size_t i = 0; i < outputs.size(); ++i) {
    const Tensor output = job.session().output(i);
    const std::optional<std::string>& path = outputs[i];
    report.outputs.push_back({output, path});
    if (path) files.push_back({*path, WithContext(*path, [&] { return Encode(output, *path, arguments, job); })});
  }
  WriteAll(files);
  PrintReport(report, arguments.json);
  return 0;
}

}  // namespace tl::cli
