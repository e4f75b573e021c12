// This is the only file that includes nlohmann-json.
#include <nlohmann/json.hpp>

#include "cli/report.h"

namespace tl::cli {
namespace {

using Json = nlohmann::ordered_json;

// File names and a model's names need not be UTF-8.
std::string Dump(const Json& json) { return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n'; }

template <class Item, class Convert>
Json List(const std::vector<Item>& items, Convert convert) {
  Json list = Json::array();
  for (const Item& item : items) list.push_back(convert(item));
  return list;
}

Json OrNull(const std::optional<std::string>& text) { return text ? Json(*text) : Json(); }

Json TensorJson(const Tensor& tensor) {
  Json json = {{"name", tensor.name()}, {"type", tl_type_name(tensor.type())}, {"shape", tensor.shape()}};
  if (tensor.scale() != 0) {
    json["scale"] = tensor.scale();
    json["zero_point"] = tensor.zero_point();
  }
  return json;
}

Json DeclaredJson(const Tensor& tensor) {
  Json json = TensorJson(tensor);
  Json& variable = json["variable_axes"] = Json::array();
  for (size_t axis = 0; axis < tensor.shape().size(); ++axis) {
    if (tensor.is_variable(axis)) variable.push_back(axis);
  }
  if (tensor.has_any_rank()) json["shape"] = nullptr;
  return json;
}

Json SignatureJson(const Interface& ends) {
  return {{"name", ends.signature},
          {"inputs", List(ends.inputs, DeclaredJson)},
          {"outputs", List(ends.outputs, DeclaredJson)}};
}

Json OutputJson(const RunReport::Output& output) {
  Json json = TensorJson(output.tensor);
  json["file"] = OrNull(output.file);
  return json;
}

Json ClassJson(const Classification::Class& found) {
  return {{"index", found.index}, {"label", OrNull(found.label)}, {"score", found.score}};
}

Json ClassificationJson(const Classification& report) {
  if (!report.error.empty()) return {{"file", report.file}, {"error", report.error}};
  return {{"file", report.file}, {"top", List(report.top, ClassJson)}};
}

Json StepJson(const BenchReport::Step& timed) {
  const tl_step& step = timed.step;
  return {{"name", step.name},   {"node", step.node}, {"device", step.device},         {"output", step.output},
          {"calls", step.calls}, {"ms", timed.time},  {"operations", step.operations}, {"gflops", timed.gflops}};
}

}  // namespace

std::string ToJson(const ProgramReport& report) {
  return Dump({{"version", report.version},
               {"instruction_set", report.instruction_set},
               {"cuda", {{"available", report.has_cuda}, {"description", report.cuda}}}});
}

std::string ToJson(const ModelReport& report) {
  Json ops = Json::object();
  for (const tensorling::OpUses& op : report.ops) ops[op.name] = op.uses;
  Json json = {{"model", report.path},
               {"format", report.format},
               {"inputs", List(report.chosen.inputs, DeclaredJson)},
               {"outputs", List(report.chosen.outputs, DeclaredJson)},
               {"signatures", List(report.signatures, SignatureJson)},
               {"ops", ops},
               {"problems", report.problems}};
  for (const tl_step& step : report.steps) {
    json["steps"].push_back(
        {{"name", step.name}, {"node", step.node}, {"device", step.device}, {"output", step.output}});
  }
  return Dump(json);
}

std::string ToJson(const RunReport& report) { return Dump({{"outputs", List(report.outputs, OutputJson)}}); }

std::string ToJson(const std::vector<Classification>& reports) { return Dump(List(reports, ClassificationJson)); }

std::string ToJson(const BenchReport& report) {
  const Json latency = {{"mean", report.mean}, {"min", report.fastest}, {"p50", report.median},
                        {"p90", report.p90},   {"p99", report.p99},     {"max", report.slowest}};
  Json json = {{"model", report.path},
               {"instruction_set", report.instruction_set},
               {"load_ms", report.load},
               {"first_run_ms", report.first_run},
               {"first_result_ms", report.load + report.first_run},
               {"runs", report.runs},
               {"latency_ms", latency},
               {"peak_memory_bytes", report.peak_memory}};
  if (!report.steps.empty()) json["steps"] = List(report.steps, StepJson);
  return Dump(json);
}

bool IsUtf8(const std::string& text) {
  try {
    return !Json(text).dump().empty();
  } catch (const Json::type_error&) {
    return false;
  }
}

}  // namespace tl::cli
