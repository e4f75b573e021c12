#include "api/caffe/messages.h"

#include <algorithm>
#include <protozero/pbf_writer.hpp>

#include "base/error.h"
#include "import/caffe/schema.h"
#include "import/proto/wire.h"

namespace tl::caffe {
namespace {

using Kind = proto::TextNode::Kind;

// Fields of a net, and of its layers.
constexpr uint32_t kLayer = 100;
constexpr uint32_t kOldLayer = 2;
constexpr uint32_t kBlobs = 7;
constexpr uint32_t kOldBlobs = 6;

std::vector<std::string> SchemaLines() {
#define TL_VALUE(unused, name, number) #number " " #name ", "
  // The messages.
#define TL_TYPE(name, fields) #name ": " fields,
#define TL_ENUM(message, name)
#define TL_ENUM_OF(message, name)
#define TL_NUMBER(type, name, number, fallback) #number " " #name " " #type ", "
#define TL_NUMBERS(type, name, number) #number " " #name " *" #type ", "
#define TL_STRING(name, number) #number " " #name " string, "
#define TL_STRING_OR(name, number, fallback) TL_STRING(name, number)
#define TL_STRINGS(name, number) TL_STRING(name, number)
#define TL_MESSAGE(type, name, number) TL_NUMBER(type, name, number, 0)
#define TL_MESSAGES(type, name, number) TL_NUMBER(type, name, number, 0)
  static constexpr const char* kMessages[] = {
#include "caffe/proto/fields.inc"
  };

  // The enums.
#define TL_TYPE(name, fields) fields
#define TL_ENUM(message, name) #name "= " TL_CAFFE_##name(TL_VALUE, ),
#include "caffe/proto/no_fields.inc"
  static constexpr const char* kEnums[] = {
#include "caffe/proto/fields.inc"
      "Phase= " TL_CAFFE_Phase(TL_VALUE, )};

  std::vector<std::string> lines(std::begin(kEnums), std::end(kEnums));
  for (std::string line : kMessages) {
    for (size_t suffix = 0; (suffix = line.find("_t,")) != std::string::npos;) line.erase(suffix, 2);  // Of int32_t.
    lines.push_back(std::move(line));
  }
  return lines;
}

bool IsOldRate(const proto::TextNode& field) { return field.name == "blobs_lr" || field.name == "weight_decay"; }

// As part of a net, so that unknown fields are kept.
std::string EncodeLayer(std::vector<proto::TextNode> fields) {
  const proto::TextNode layer{"layer", Kind::kMessage, "", std::move(fields)};
  return std::string(proto::TextField(MessageSchema().Encode("NetParameter", {&layer, 1}), kLayer));
}

}  // namespace

const proto::Schema& MessageSchema() {
  static const proto::Schema schema(SchemaLines(), proto::Schema::Unknown::kKeep);
  return schema;
}

std::string Upgraded(std::string_view net_parameter) {
  proto::TextNode net = proto::ParseText(MessageSchema().Print("NetParameter", net_parameter, "blobs"));
  const auto named = [](std::string_view name) { return [name](const auto& field) { return field.name == name; }; };
  // Old weights name the inputs, and give them no shapes.
  if (std::ranges::none_of(net.fields, named("input_dim")) && std::ranges::none_of(net.fields, named("input_shape"))) {
    std::erase_if(net.fields, named("input"));
  }
  const bool gains_input = std::ranges::any_of(net.fields, named("input"));
  CheckAndUpgrade(net);

  std::vector<std::vector<std::string_view>> blobs(gains_input ? 1 : 0);  // For each layer.
  for (proto::Reader field(net_parameter); field.Next();) {
    if (field.number() == kLayer) blobs.push_back(proto::TextFields(field.Text(), kBlobs));
    if (field.number() == kOldLayer) blobs.push_back(proto::TextFields(field.Text(), kOldBlobs));
  }
  std::string result;
  for (size_t next = 0; proto::TextNode & field : net.fields) {
    if (field.name != "layer") {
      result += MessageSchema().Encode("NetParameter", {&field, 1});
      continue;
    }
    std::erase_if(field.fields, IsOldRate);
    for (proto::TextNode& part : field.fields) part.kind = part.name == "type" ? Kind::kString : part.kind;
    std::string layer = EncodeLayer(std::move(field.fields));
    for (const std::string_view blob : blobs.at(next++)) {
      protozero::pbf_writer(layer).add_bytes(kBlobs, blob.data(), blob.size());
    }
    protozero::pbf_writer(result).add_message(kLayer, layer);
  }
  return result;
}

std::string MessageOf(const Net& net, const Layer& layer) {
  std::vector<proto::TextNode> fields = {{"name", Kind::kString, layer.name},
                                         {"type", Kind::kString, layer.type},
                                         {"phase", Kind::kWord, layer.phase == Phase::kTest ? "TEST" : "TRAIN"}};
  for (const int blob : layer.bottoms) fields.push_back({"bottom", Kind::kString, net.blobs[blob].name});
  for (const int blob : layer.tops) fields.push_back({"top", Kind::kString, net.blobs[blob].name});
  std::string message = EncodeLayer(std::move(fields));

  constexpr std::string_view kReplaced[] = {"name", "type", "phase", "bottom", "top", "blobs"};
  for (const proto::TextNode& field : layer.fields.node().fields) {
    try {
      if (std::ranges::count(kReplaced, field.name) == 0 && !IsOldRate(field)) message += EncodeLayer({field});
    } catch (const Error&) {
      continue;  // The net has accepted it, so it is a fork's value for something that inference does not read.
    }
  }
  return message;
}

}  // namespace tl::caffe
