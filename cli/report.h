// What the commands have to say. report_text.cc words it for people, and report_json.cc for programs.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/array.h"
#include "cli/console.h"

namespace tl::cli {

struct ProgramReport {
  std::string version;
  std::string instruction_set;
  bool has_cuda = false;
  std::string cuda;  // What was found, or what is missing.
};

struct Interface {
  std::string signature;  // Empty for the main graph.
  std::vector<Tensor> inputs;
  std::vector<Tensor> outputs;
};

struct ModelReport {
  std::string path;
  std::string format;
  Interface chosen;
  std::vector<Interface> signatures;
  std::vector<tensorling::OpUses> ops;
  std::vector<std::string> problems;
  std::vector<tl_step> steps;  // Only if a device was named.
};

struct RunReport {
  // How many values of each output are shown.
  static constexpr size_t kPreview = 8;

  struct Output {
    Tensor tensor;
    std::optional<std::string> file;
  };
  std::vector<Output> outputs;
};

struct Classification {
  struct Class {
    size_t index;
    std::optional<std::string> label;
    double score;
  };
  std::string file;
  std::vector<Class> top;
  std::string error;  // If not empty, there is no result.
};

// Times are in milliseconds.
struct BenchReport {
  struct Step {
    tl_step step;
    double time;    // Per run.
    double gflops;  // 0 where operations are not counted.
  };
  std::string path;
  std::string instruction_set;
  double load;
  double first_run;
  size_t runs;
  double mean, fastest, median, p90, p99, slowest;
  int64_t peak_memory;
  std::vector<Step> steps;
};

std::string ToText(const ProgramReport& report);
std::string ToText(const ModelReport& report);
std::string ToText(const RunReport& report);
std::string ToText(const Classification& report);
std::string ToText(const BenchReport& report);

std::string ToJson(const ProgramReport& report);
std::string ToJson(const ModelReport& report);
std::string ToJson(const RunReport& report);
std::string ToJson(const std::vector<Classification>& reports);
std::string ToJson(const BenchReport& report);

// Whether JSON can hold `text` as it is.
bool IsUtf8(const std::string& text);

template <class Report>
void PrintReport(const Report& report, bool json) {
  Print(json ? ToJson(report) : ToText(report));
}

}  // namespace tl::cli
