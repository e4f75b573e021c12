#include <algorithm>

#include "base/error.h"
#include "cli/report.h"

namespace tl::cli {
namespace {

using Row = std::vector<std::string>;

// `alignments` has < or > for each column.
std::string Tabulate(std::vector<Row> rows, std::string_view alignments) {
  std::vector<size_t> widths(alignments.size());
  for (Row& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) {
      row[i] = Printable(row[i]);
      widths[i] = std::max(widths[i], row[i].size());
    }
  }
  std::string text;
  for (const Row& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) {
      text += alignments[i] == '<' ? fmt::format("  {:<{}}", row[i], widths[i])
                                   : fmt::format("  {:>{}}", row[i], widths[i]);
    }
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

std::string Quantization(const Tensor& tensor) {
  return tensor.scale() == 0 ? "" : fmt::format("scale {:g}, zero point {}", tensor.scale(), tensor.zero_point());
}

std::string InterfaceText(const Interface& ends) {
  std::vector<Row> rows;
  for (const Tensor& input : ends.inputs) rows.push_back({"input", input.name(), Describe(input), Quantization(input)});
  for (const Tensor& out : ends.outputs) rows.push_back({"output", out.name(), Describe(out), Quantization(out)});
  const std::string title = ends.signature.empty() ? "Main graph" : "Signature " + Printable(ends.signature);
  return fmt::format("\n{}\n{}", title, Tabulate(rows, "<<<<"));
}

std::string Preview(const Tensor& tensor) {
  constexpr size_t kMaxCharacters = 40;
  Row values;
  if (tensor.type() == TL_STRING) {
    for (const tl_string& text : tensor.as<const tl_string>()) {
      const std::string_view start(text.data, std::min(text.size, kMaxCharacters));
      values.push_back(fmt::format("\"{}{}\"", start, start.size() < text.size ? "..." : ""));
      if (values.size() > RunReport::kPreview) break;
    }
  } else if (tensor.type() != TL_RESOURCE) {
    for (const double number : ToNumbers(tensor, RunReport::kPreview + 1)) {
      values.push_back(fmt::format("{:.{}g}", number, IsFloat(tensor.type()) ? 6 : 15));
    }
  }
  if (values.size() > RunReport::kPreview) values.back() = "...";
  std::string text;
  for (const std::string& value : values) text += (text.empty() ? "" : " ") + value;
  return text;
}

std::string StepsText(const std::vector<BenchReport::Step>& steps) {
  double total = 0;
  for (const BenchReport::Step& timed : steps) total += timed.time;
  std::vector<Row> rows = {{"ms", "share", "GFLOP/s", "device", "step", "output", "node"}};
  for (const auto& [step, time, gflops] : steps) {
    rows.push_back({fmt::format("{:.3f}", time), fmt::format("{:.1f}%", total > 0 ? 100 * time / total : 0),
                    gflops > 0 ? fmt::format("{:.1f}", gflops) : "", step.device, step.name, step.output, step.node});
  }
  return '\n' + Tabulate(rows, ">>><<<<");
}

}  // namespace

std::string ToText(const ProgramReport& report) {
  return fmt::format("Tensorling {}\nInstruction set: {}\nCUDA: {}{}\n", report.version, report.instruction_set,
                     report.has_cuda ? "" : "not available: ", Printable(report.cuda));
}

std::string ToText(const ModelReport& report) {
  std::string text = fmt::format("{} ({})\n", Printable(report.path), report.format) + InterfaceText(report.chosen);
  for (const Interface& signature : report.signatures) {
    if (signature.signature != report.chosen.signature) text += InterfaceText(signature);
  }
  std::vector<Row> ops;
  for (const tensorling::OpUses& op : report.ops) ops.push_back({std::to_string(op.uses), op.name});
  text += "\nOps\n" + Tabulate(ops, "><");
  if (!report.steps.empty()) {
    std::vector<Row> steps;
    for (const tl_step& step : report.steps) steps.push_back({step.device, step.name, step.output, step.node});
    text += "\nSteps, up to the first shape that depends on data\n" + Tabulate(steps, "<<<<");
  }
  if (report.problems.empty()) return text + "\nEverything in this model is supported.\n";
  text += "\nCannot be run\n";
  for (const std::string& problem : report.problems) text += "  " + Printable(problem) + '\n';
  return text;
}

std::string ToText(const RunReport& report) {
  std::vector<Row> rows;
  for (const auto& [tensor, file] : report.outputs) {
    rows.push_back({tensor.name(), Describe(tensor), file ? "-> " + *file : Preview(tensor)});
  }
  return Tabulate(rows, "<<<");
}

std::string ToText(const Classification& report) {
  std::vector<Row> rows;
  for (const auto& [index, label, score] : report.top) {
    rows.push_back({fmt::format("{:.4f}", score), label && !label->empty() ? *label : fmt::format("class {}", index)});
  }
  return Printable(report.file) + '\n' + Tabulate(rows, "><");
}

std::string ToText(const BenchReport& report) {
  const std::vector<Row> rows = {
      {"instruction set", report.instruction_set},
      {"load", fmt::format("{:.2f} ms", report.load)},
      {"first result", fmt::format("{:.2f} ms, of which the first run took {:.2f} ms", report.load + report.first_run,
                                   report.first_run)},
      {"runs", std::to_string(report.runs)},
      {"latency", fmt::format("p50 {:.3f} ms, p90 {:.3f}, p99 {:.3f} (min {:.3f}, mean {:.3f}, max {:.3f})",
                              report.median, report.p90, report.p99, report.fastest, report.mean, report.slowest)},
      {"peak memory", fmt::format("{:.1f} MB", report.peak_memory / 1e6)}};
  return Printable(report.path) + '\n' + Tabulate(rows, "<<") + (report.steps.empty() ? "" : StepsText(report.steps));
}

}  // namespace tl::cli
