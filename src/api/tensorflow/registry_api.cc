// What a graph can call: functions, and the ops of our table. Also the calls that only tell that they are not there.
#include <set>

#include "api/tensorflow/graph.h"
#include "import/proto/wire.h"

namespace tl::tf_api {
namespace {

constexpr uint32_t kFunctionAttrs = 5;

std::string SerializeArgument(const tf::Argument& argument) {
  std::string message = TextField(1, argument.name);
  message += argument.type_attr.empty() ? NumberField(3, static_cast<int64_t>(argument.type))
                                        : TextField(argument.is_type_list ? 6 : 4, argument.type_attr);
  if (!argument.count_attr.empty()) message += TextField(5, argument.count_attr);
  return argument.is_reference ? message + NumberField(16, 1) : message;
}

// Of the attributes, our table knows those that give the types and counts of the arguments.
std::string SerializeOp(const tf::OpDef& op) {
  std::string message = TextField(1, op.name);
  std::string attrs;
  std::set<std::string_view> seen;
  const auto describe = [&](std::string_view name, std::string_view type, tf::DataType fallback) {
    if (name.empty() || !seen.insert(name).second) return;
    std::string attr = TextField(1, name) + TextField(2, type);
    if (fallback != tf::DataType::kInvalid) attr += TextField(3, proto::View(TypeAttr(fallback).bytes()));
    attrs += TextField(4, attr);
  };
  for (const std::vector<tf::Argument>* arguments : {&op.inputs, &op.outputs}) {
    for (const tf::Argument& argument : *arguments) {
      message += TextField(arguments == &op.inputs ? 2 : 3, SerializeArgument(argument));
      describe(argument.count_attr, "int", tf::DataType::kInvalid);
      describe(argument.type_attr, argument.is_type_list ? "list(type)" : "type", argument.type);
    }
  }
  return message + attrs;
}

// As an entry of a KernelList.
std::string KernelOf(const tf::OpDef* op) {
  if (op == nullptr || op->convert == nullptr) return "";
  return TextField(1, TextField(1, op->name) + TextField(2, "CPU"));
}

void Lacks(TF_Status* status, std::string_view what, std::string_view advice) {
  Guard(status, [&] { Unsupported("{} is not implemented: {}", what, advice); });
}

constexpr std::string_view kBuildInPython = "build the graph with TensorFlow, and import it";
constexpr std::string_view kInferenceOnly = "Tensorling is for inference only";
constexpr std::string_view kBuiltIn = "Tensorling runs only the ops and devices that it has built in";
constexpr std::string_view kNoDocumentation = "Tensorling holds no documentation of ops";
constexpr std::string_view kNoAttributeTypes = "Tensorling holds no types of attributes";

}  // namespace
}  // namespace tl::tf_api

using namespace tl;
using namespace tl::tf_api;

// ---- Functions ----

TF_Function* TF_FunctionImportFunctionDef(const void* proto, size_t length, TF_Status* status) {
  return Answer(status, [&] { return new TF_Function(ParseFunction(BytesAt(proto, length))); });
}

void TF_DeleteFunction(TF_Function* function) { delete function; }
const char* TF_FunctionName(TF_Function* function) { return function != nullptr ? function->name.c_str() : ""; }

void TF_FunctionToFunctionDef(TF_Function* function, TF_Buffer* function_def, TF_Status* status) {
  Guard(status, [&] { Fill(function_def, proto::View(NotNull(function, "function").serialized)); });
}

// Of two entries with one key, the later counts.
void TF_FunctionSetAttrValueProto(TF_Function* function, const char* name, const void* proto, size_t length,
                                  TF_Status* status) {
  Guard(status, [&] {
    const tf::Attr attr(CopyOf(CheckMessage(BytesAt(proto, length), "AttrValue")));
    Bytes& serialized = NotNull(function, "function").serialized;
    serialized = tl::proto::Own(std::string(tl::proto::View(serialized)) +
                                AttrFields(kFunctionAttrs, {{&NotNull(name, "name"), attr}}));
  });
}

void TF_FunctionGetAttrValueProto(TF_Function* function, const char* name, TF_Buffer* value, TF_Status* status) {
  Guard(status, [&] {
    std::optional<std::string_view> found;
    for (const auto entry : proto::TextFields(proto::View(NotNull(function, "function").serialized), kFunctionAttrs)) {
      if (proto::TextField(entry, 1) == &NotNull(name, "name")) found = proto::TextField(entry, 2);
    }
    Require(found.has_value(), "the function \"{}\" has no attribute \"{}\"", function->name, TextOf(name));
    Fill(value, *found);
  });
}

void TF_GraphCopyFunction(TF_Graph* graph, const TF_Function* function, const TF_Function* gradient,
                          TF_Status* status) {
  Guard(status, [&] {
    tf::GraphDef library;
    for (const TF_Function* each : {&NotNull(function, "function"), gradient}) {
      if (each != nullptr) library.functions.emplace(each->name, each->serialized);
    }
    Locked(graph)->Add({}, library);
  });
}

int TF_GraphNumFunctions(TF_Graph* graph) {
  return Answer(nullptr, [&] { return static_cast<int>(Locked(graph)->def().functions.size()); });
}

int TF_GraphGetFunctions(TF_Graph* graph, TF_Function** functions, int capacity, TF_Status* status) {
  int count = 0;
  Guard(status, [&] {
    CheckArray(functions, capacity, "functions");
    const Locked locked(graph);
    for (const auto& [name, serialized] : locked->def().functions) {
      if (count == capacity) break;
      functions[count] = new TF_Function{name, serialized};
      ++count;
    }
  });
  return count;
}

// ---- Ops ----

void TF_GraphGetOpDef(TF_Graph* graph, const char* op_type, TF_Buffer* op_def, TF_Status* status) {
  Guard(status, [&] {
    const Locked locked(graph);
    const auto function = locked->def().functions.find(&NotNull(op_type, "op_type"));
    if (function == locked->def().functions.end()) return Fill(op_def, SerializeOp(OpNamed(op_type)));
    Fill(op_def, proto::TextField(proto::View(function->second), 1));
  });
}

TF_Buffer* TF_GetAllOpList() {
  return Answer(nullptr, [] {
    std::string list;
    for (const tf::OpDef* op : tf::AllOps()) list += TextField(1, SerializeOp(*op));
    return NewBuffer(list);
  });
}

TF_Buffer* TF_GetAllRegisteredKernels(TF_Status* status) {
  return Answer(status, [] {
    std::string list;
    for (const tf::OpDef* op : tf::AllOps()) list += KernelOf(op);
    return NewBuffer(list);
  });
}

TF_Buffer* TF_GetRegisteredKernelsForOp(const char* op_type, TF_Status* status) {
  return Answer(status, [&] { return NewBuffer(KernelOf(tf::FindOp(&NotNull(op_type, "op_type")))); });
}

// ---- Not implemented ----

TF_WhileParams TF_NewWhile(TF_Graph*, TF_Output*, int, TF_Status* status) {
  Lacks(status, __func__, kBuildInPython);
  return {0, nullptr, nullptr, {}, nullptr, nullptr, nullptr, nullptr};
}

void TF_FinishWhile(const TF_WhileParams*, TF_Status* status, TF_Output*) { Lacks(status, __func__, kBuildInPython); }
void TF_AbortWhile(const TF_WhileParams*) {}
void TF_UpdateEdge(TF_Graph*, TF_Output, TF_Input, TF_Status* status) { Lacks(status, __func__, kBuildInPython); }

void TF_AddGradients(TF_Graph*, TF_Output*, int, TF_Output*, int, TF_Output*, TF_Status* status, TF_Output*) {
  Lacks(status, __func__, kInferenceOnly);
}

void TF_AddGradientsWithPrefix(TF_Graph*, const char*, TF_Output*, int, TF_Output*, int, TF_Output*, TF_Status* status,
                               TF_Output*) {
  Lacks(status, __func__, kInferenceOnly);
}

TF_Function* TF_GraphToFunction(const TF_Graph*, const char*, unsigned char, int, const TF_Operation* const*, int,
                                const TF_Output*, int, const TF_Output*, const char* const*, const TF_FunctionOptions*,
                                const char*, TF_Status* status) {
  Lacks(status, __func__, kBuildInPython);
  return nullptr;
}

TF_Function* TF_GraphToFunctionWithControlOutputs(const TF_Graph*, const char*, unsigned char, int,
                                                  const TF_Operation* const*, int, const TF_Output*, int,
                                                  const TF_Output*, const char* const*, int, const TF_Operation* const*,
                                                  const char* const*, const TF_FunctionOptions*, const char*,
                                                  TF_Status* status) {
  Lacks(status, __func__, kBuildInPython);
  return nullptr;
}

TF_Library* TF_LoadLibrary(const char*, TF_Status* status) {
  Lacks(status, __func__, kBuiltIn);
  return nullptr;
}

TF_Library* TF_LoadPluggableDeviceLibrary(const char*, TF_Status* status) {
  Lacks(status, __func__, kBuiltIn);
  return nullptr;
}

TF_Buffer TF_GetOpList(TF_Library*) { return {}; }
void TF_DeleteLibraryHandle(TF_Library*) {}
void TF_DeletePluggableDeviceLibraryHandle(TF_Library*) {}

TF_ApiDefMap* TF_NewApiDefMap(TF_Buffer*, TF_Status* status) {
  Lacks(status, __func__, kNoDocumentation);
  return nullptr;
}

void TF_DeleteApiDefMap(TF_ApiDefMap*) {}
void TF_ApiDefMapPut(TF_ApiDefMap*, const char*, size_t, TF_Status* status) {
  Lacks(status, __func__, kNoDocumentation);
}

TF_Buffer* TF_ApiDefMapGet(TF_ApiDefMap*, const char*, size_t, TF_Status* status) {
  Lacks(status, __func__, kNoDocumentation);
  return nullptr;
}

TF_AttrType TFE_OpGetAttrType(TFE_Op*, const char*, unsigned char*, TF_Status* status) {
  Lacks(status, __func__, kNoAttributeTypes);
  return TF_ATTR_INT;
}

TF_AttrType TFE_OpNameGetAttrType(TFE_Context*, const char*, const char*, unsigned char*, TF_Status* status) {
  Lacks(status, __func__, kNoAttributeTypes);
  return TF_ATTR_INT;
}

void TFE_ContextSetServerDef(TFE_Context*, int, const void*, size_t, TF_Status* status) {
  Lacks(status, __func__, "Tensorling runs within one process");
}
