#include "import/caffe/schema.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <map>
#include <vector>

#include "base/error.h"
#include "import/proto/wire.h"

namespace tl::caffe {
namespace {

using proto::TextNode;
using Kind = TextNode::Kind;

// Each field is name:number:type, with * if it repeats. The types are u (unsigned), i (signed), f, b, s (string), a
// message, the names of an enum from 0 up, and x for what does not change inference. Forks reuse numbers, so their
// fields have none and are read from text only. A layer's fields also have a number in V1, after a slash.
constexpr std::string_view kMessages[][2] = {
    {"Net",
     "name:1:s input:3:s* input_shape:8:Shape* input_dim:4:u* force_backward:5:x state:6:State debug_info:7:x "
     "layer:100:Layer* layers:2:Layer* mem_param::x engine::x"},
    {"Layer",
     "name:1/4:s type:2:s bottom:3/2:s* top:4/3:s* phase:10:TRAIN|TEST loss_weight:5/35:f* param:6:Param* "
     "blobs:7/6:Blob* propagate_down:11:x include:8/32:Rule* exclude:9/33:Rule* blobs_lr:/7:x weight_decay:/8:x "
     "engine::x transform_param:100/36:Transform loss_param:101/42:Loss accuracy_param:102/27:Accuracy "
     "argmax_param:103/23:ArgMax concat_param:104/9:Concat convolution_param:106/10:Convolution data_param:107/11:x "
     "dropout_param:108/12:Dropout dummy_data_param:109/26:DummyData eltwise_param:110/24:Eltwise "
     "exp_param:111/41:Exp hdf5_data_param:112/13:x image_data_param:115/15:x inner_product_param:117/17:InnerProduct "
     "lrn_param:118/18:Lrn memory_data_param:119/22:MemoryData mvn_param:120/34:Mvn pooling_param:121/19:Pooling "
     "power_param:122/21:Power relu_param:123/30:Relu sigmoid_param:124/38:Engine softmax_param:125/39:Softmax "
     "slice_param:126/31:Slice tanh_param:127/37:Engine threshold_param:128/25:Threshold window_data_param:129/20:x "
     "prelu_param:131:Prelu spp_param:132:Spp reshape_param:133:Reshape log_param:134:Exp flatten_param:135:Flatten "
     "reduction_param:136:Reduction embed_param:137:Embed tile_param:138:Tile batch_norm_param:139:BatchNorm "
     "elu_param:140:Elu bias_param:141:Bias scale_param:142:Scale input_param:143:Input crop_param:144:Crop "
     "parameter_param:145:Parameter recurrent_param:146:Recurrent swish_param:147:Swish clip_param:148:Clip "
     "permute_param:202:Permute prior_box_param:203:PriorBox detection_output_param:204:Detection "
     "norm_param:206:Normalize shuffle_channel_param::Shuffle upsample_param::Upsample crop_center_param::CropCenter "
     "interp_param::Interp reorg_param::Reorg relu6_param::Engine"},
    {"LayerV1",  // What differs from Layer.
     "type:5:None|Accuracy|BNLL|Concat|Convolution|Data|Dropout|EuclideanLoss|Flatten|HDF5Data|HDF5Output|Im2col|"
     "ImageData|InfogainLoss|InnerProduct|LRN|MultinomialLogisticLoss|Pooling|ReLU|Sigmoid|Softmax|SoftmaxLoss|Split|"
     "TanH|WindowData|Eltwise|Power|SigmoidCrossEntropyLoss|HingeLoss|MemoryData|ArgMax|Threshold|DummyData|Slice|MVN|"
     "AbsVal|Silence|ContrastiveLoss|Exp|Deconvolution param:1001:s* blob_share_mode:1002:STRICT|PERMISSIVE* "
     "layer:1:Engine"},
    {"State", "phase:1:TRAIN|TEST level:2:i stage:3:s*"},
    {"Rule", "phase:1:TRAIN|TEST min_level:2:i max_level:3:i stage:4:s* not_stage:5:s*"},
    {"Param", "name:1:s share_mode:2:STRICT|PERMISSIVE lr_mult:3:x decay_mult:4:x"},
    {"Shape", "dim:1:i*"},
    {"Blob", "shape::Shape data::f* double_data::f* diff::x double_diff::x num::u channels::u height::u width::u"},
    {"Filler", "type:1:s value:2:f min:3:f max:4:f mean:5:f std:6:f sparse:7:i variance_norm:8:FAN_IN|FAN_OUT|AVERAGE"},
    {"Transform", "scale:1:f mirror:2:b crop_size:3:u mean_file:4:s mean_value:5:f* force_color:6:b force_gray:7:b"},
    {"Engine", "engine:1:x"},
    {"Accuracy", "top_k:1:u axis:2:i ignore_label:3:i"},
    {"ArgMax", "out_max_val:1:b top_k:2:u axis:3:i"},
    {"BatchNorm", "use_global_stats:1:b moving_average_fraction:2:x eps:3:f engine::x"},
    {"Bias", "axis:1:i num_axes:2:i filler:3:Filler"},
    {"Clip", "min:1:f max:2:f"},
    {"Concat", "concat_dim:1:u axis:2:i engine::x"},
    {"Convolution",
     "num_output:1:u bias_term:2:b pad:3:u* kernel_size:4:u* group:5:u stride:6:u* weight_filler:7:Filler "
     "bias_filler:8:Filler pad_h:9:u pad_w:10:u kernel_h:11:u kernel_w:12:u stride_h:13:u stride_w:14:u engine:15:x "
     "axis:16:i force_nd_im2col:17:x dilation:18:u* cudnn_convolution_algo_seeker::x"},
    {"Crop", "axis:1:i offset:2:u*"},
    {"CropCenter", "crop_size::u*"},
    {"Detection",
     "num_classes:1:u share_location:2:b background_label_id:3:i nms_param:4:Nms save_output_param:5:x "
     "code_type:6:|CORNER|CENTER_SIZE|CORNER_SIZE keep_top_k:7:i variance_encoded_in_target:8:b "
     "confidence_threshold:9:f visualize:10:x visualize_threshold:11:x save_file:12:x clip::b"},
    {"Dropout", "dropout_ratio:1:f scale_train::b engine::x"},
    {"DummyData", "data_filler:1:Filler* num:2:u* channels:3:u* height:4:u* width:5:u* shape:6:Shape*"},
    {"Eltwise", "operation:1:PROD|SUM|MAX coeff:2:f* stable_prod_grad:3:x engine::x"},
    {"Elu", "alpha:1:f"},
    {"Embed", "num_output:1:u input_dim:2:u bias_term:3:b weight_filler:4:Filler bias_filler:5:Filler"},
    {"Exp", "base:1:f scale:2:f shift:3:f"},
    {"Flatten", "axis:1:i end_axis:2:i"},
    {"InnerProduct",
     "num_output:1:u bias_term:2:b weight_filler:3:Filler bias_filler:4:Filler axis:5:i transpose:6:b engine::x"},
    {"Input", "shape:1:Shape*"},
    {"Interp", "height::u width::u zoom_factor::u shrink_factor::u pad_beg::i pad_end::i"},
    {"Loss", "ignore_label:1:i normalize:2:b normalization:3:FULL|VALID|BATCH_SIZE|NONE"},
    {"Lrn", "local_size:1:u alpha:2:f beta:3:f norm_region:4:ACROSS_CHANNELS|WITHIN_CHANNEL k:5:f engine:6:x"},
    {"MemoryData", "batch_size:1:u channels:2:u height:3:u width:4:u"},
    {"Mvn", "normalize_variance:1:b across_channels:2:b eps:3:f"},
    {"Nms", "nms_threshold:1:f top_k:2:i eta:3:f"},
    {"Normalize", "across_spatial:1:b scale_filler:2:Filler channel_shared:3:b eps:4:f"},
    {"Parameter", "shape:1:Shape"},
    {"Permute", "order:1:u*"},
    {"Pooling",
     "pool:1:MAX|AVE|STOCHASTIC kernel_size:2:u stride:3:u pad:4:u kernel_h:5:u kernel_w:6:u stride_h:7:u "
     "stride_w:8:u pad_h:9:u pad_w:10:u engine:11:x global_pooling:12:b round_mode:13:CEIL|FLOOR ceil_mode::b"},
    {"Power", "power:1:f scale:2:f shift:3:f"},
    {"Prelu", "filler:1:Filler channel_shared:2:b"},
    {"PriorBox",
     "min_size:1:f* max_size:2:f* aspect_ratio:3:f* flip:4:b clip:5:b variance:6:f* img_size:7:u img_h:8:u img_w:9:u "
     "step:10:f step_h:11:f step_w:12:f offset:13:f"},
    {"Recurrent", "num_output:1:u weight_filler:2:Filler bias_filler:3:Filler debug_info:4:x expose_hidden:5:b"},
    {"Reduction", "operation:1:|SUM|ASUM|SUMSQ|MEAN axis:2:i coeff:3:f"},
    {"Relu", "negative_slope:1:f engine:2:x"},
    {"Reorg", "stride::u reverse::b"},
    {"Reshape", "shape:1:Shape axis:2:i num_axes:3:i"},
    {"Scale", "axis:1:i num_axes:2:i filler:3:Filler bias_term:4:b bias_filler:5:Filler"},
    {"Shuffle", "group::u"},
    {"Slice", "slice_dim:1:u slice_point:2:u* axis:3:i"},
    {"Softmax", "engine:1:x axis:2:i"},
    {"Spp", "pyramid_height:1:u pool:2:MAX|AVE|STOCHASTIC engine:6:x"},
    {"Swish", "beta:1:f"},
    {"Threshold", "threshold:1:f"},
    {"Tile", "axis:1:i tiles:2:u"},
    {"Upsample", "scale::f scale_h::u scale_w::u pad_out_h::b pad_out_w::b upsample_h::u upsample_w::u"},
};

std::vector<std::string_view> Parts(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (size_t begin = 0; begin <= text.size(); begin += parts.back().size() + 1) {
    parts.push_back(text.substr(begin, text.find(separator, begin) - begin));
  }
  return parts;
}

struct Field {
  std::string_view name;
  std::string_view type;
  uint32_t number = 0;
  bool repeated = false;

  bool is_enum() const { return type.find('|') != std::string_view::npos; }
  bool is_message() const { return type.size() > 1 && !is_enum(); }
};

using Message = std::vector<Field>;

void AddFields(std::string_view description, bool v1_numbers, Message& message) {
  for (const std::string_view entry : Parts(description, ' ')) {
    const std::vector<std::string_view> parts = Parts(entry, ':');
    Field field{parts[0], parts[2].substr(0, parts[2].find('*')), 0, parts[2].ends_with('*')};
    std::vector<std::string_view> numbers = Parts(parts[1], '/');
    numbers.resize(2);
    for (const char digit : numbers[v1_numbers ? 1 : 0]) field.number = 10 * field.number + (digit - '0');
    if (field.name == "layers") field.type = "LayerV1";
    message.push_back(field);
  }
}

const Message& MessageNamed(std::string_view name) {
  static const auto messages = [] {
    std::map<std::string_view, Message> all;
    for (const auto& [message, description] : kMessages) AddFields(description, false, all[message]);
    AddFields(kMessages[1][1], true, all["LayerV1"]);
    return all;
  }();
  return messages.at(name);
}

template <class Key>
const Field* Find(const Message& message, Key key, Key Field::*member) {
  const auto found = std::ranges::find(message, key, member);
  return found != message.end() ? &*found : nullptr;
}

void Decode(std::string_view binary, std::string_view type, TextNode& message) {
  for (proto::Reader reader(binary); reader.Next();) {
    const Field* field = Find(MessageNamed(type), reader.number(), &Field::number);
    const auto add = [&](Kind kind, std::string text) -> TextNode& {
      std::string name = field != nullptr ? std::string(field->name) : fmt::format("field {}", reader.number());
      return message.fields.emplace_back(TextNode{std::move(name), kind, std::move(text), {}, 0, 0});
    };
    if (field == nullptr) {
      add(Kind::kWord, "");
    } else if (field->type == "x" || field->type == "Blob") {
      continue;
    } else if (field->is_message()) {
      Decode(reader.Text(), field->type, add(Kind::kMessage, ""));
    } else if (field->type == "s") {
      add(Kind::kString, std::string(reader.Text()));
    } else if (field->type == "f") {
      std::vector<float> reals;
      reader.AppendTo(reals);
      for (const float real : reals) add(Kind::kWord, fmt::format("{}", real));
    } else {
      std::vector<int64_t> integers;
      reader.AppendTo(integers);
      for (const int64_t integer : integers) add(Kind::kWord, fmt::format("{}", integer));
    }
  }
}

// V1 spells InnerProduct as INNER_PRODUCT.
std::string Folded(std::string_view name) {
  std::string folded;
  for (const char c : name) {
    if (c != '_') folded += c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c;
  }
  return folded;
}

void NameEnum(const Field& field, TextNode& node) {
  const std::vector<std::string_view> names = Parts(field.type, '|');
  const bool is_type = field.name == "type";
  for (size_t i = 0; i < names.size() && node.kind == Kind::kWord; ++i) {
    const bool same = is_type ? Folded(node.text) == Folded(names[i]) : node.text == names[i];
    if (names[i].empty() || !(same || node.text == std::to_string(i))) continue;
    node.text = names[i] == "SoftmaxLoss" ? "SoftmaxWithLoss" : names[i];
    return;
  }
  if (is_type && node.kind == Kind::kWord) return;  // It is listed with the other layers that cannot run.
  Require(!is_type, "{}: a type in quotes belongs in `layer`, not in the old `layers`", node.Where());
  Invalid("{}: \"{}\" must be one of {}, without quotes", node.Where(), node.name,
          fmt::join(names.begin() + (names[0].empty() ? 1 : 0), names.end(), ", "));
}

void CheckValue(const Field& field, TextNode& node) {
  if (field.type == "s") {
    node.String();
  } else if (field.type == "f") {
    node.Real();
  } else if (field.type == "b") {
    node.Bool();
  } else if (field.is_enum()) {
    NameEnum(field, node);
  } else {
    const int64_t value = node.Integer();
    const int64_t least = field.type == "u" ? 0 : std::numeric_limits<int32_t>::min();
    const int64_t most = std::numeric_limits<int32_t>::max();
    if (value >= least && value <= most && (value >= 0 || node.text.starts_with('-'))) return;
    Invalid("{}: \"{}\" is {}, expected {} to {}", node.Where(), node.name, node.text, least, most);
  }
}

void CheckMessage(std::string_view type, TextNode& message) {
  message.Message();
  std::vector<const Field*> seen;
  for (TextNode& node : message.fields) {
    const Field* field = Find<std::string_view>(MessageNamed(type), node.name, &Field::name);
    if (field == nullptr || field->type == "x") continue;
    if (!field->repeated) {
      if (std::ranges::count(seen, field) > 0) Invalid("{}: \"{}\" is given twice", node.Where(), node.name);
      seen.push_back(field);
    }
    field->is_message() ? CheckMessage(field->type, node) : CheckValue(*field, node);
  }
}

const TextNode* FindUnknown(std::string_view type, const TextNode& message) {
  for (const TextNode& node : message.fields) {
    const Field* field = Find<std::string_view>(MessageNamed(type), node.name, &Field::name);
    if (field == nullptr) return &node;
    if (field->type == "Transform") continue;  // No layer that computes applies it.
    if (const TextNode* inner = field->is_message() ? FindUnknown(field->type, node) : nullptr) return inner;
  }
  return nullptr;
}

TextNode Renamed(TextNode node, std::string_view name) {
  node.name = name;
  return node;
}

TextNode MessageAt(const TextNode& place, std::string_view name, std::vector<TextNode> fields) {
  return {std::string(name), Kind::kMessage, {}, std::move(fields), place.line, place.column};
}

// Removes the fields of this name.
std::vector<TextNode> Take(TextNode& message, std::string_view name) {
  std::vector<TextNode> taken;
  std::vector<TextNode> kept;
  for (TextNode& field : message.fields) (field.name == name ? taken : kept).push_back(std::move(field));
  message.fields = std::move(kept);
  return taken;
}

void UpgradeLayer(TextNode& layer) {
  if (!Take(layer, "layer").empty()) {
    Unsupported("{}: the net is in the V0 form of 2013; convert it with Caffe's upgrade_net_proto_text", layer.Where());
  }
  layer.name = "layer";
  const std::vector<TextNode> modes = Take(layer, "blob_share_mode");
  for (size_t i = 0; const TextNode& name : Take(layer, "param")) {
    TextNode& param = layer.fields.emplace_back(MessageAt(name, "param", {Renamed(name, "name")}));
    if (i < modes.size()) param.fields.push_back(Renamed(modes[i++], "share_mode"));
  }
}

void UpgradeInputs(TextNode& net) {
  const std::vector<TextNode> names = Take(net, "input");
  const std::vector<TextNode> dims = Take(net, "input_dim");
  std::vector<TextNode> shapes = Take(net, "input_shape");
  if (names.empty()) return;
  const TextNode& place = names[0];
  Require(dims.empty() ? shapes.size() == names.size() : shapes.empty() && dims.size() == 4 * names.size(),
          "{}: each input needs one input_shape, or else four input_dim", place.Where());
  for (size_t i = 0; i < dims.size(); ++i) {
    if (i % 4 == 0) shapes.push_back(MessageAt(dims[i], "shape", {}));
    shapes.back().fields.push_back(Renamed(dims[i], "dim"));
  }
  for (TextNode& shape : shapes) shape.name = "shape";
  TextNode layer = MessageAt(place, "layer", {{"name", Kind::kString, "input"}, {"type", Kind::kString, "Input"}});
  for (const TextNode& name : names) layer.fields.push_back(Renamed(name, "top"));
  layer.fields.push_back(MessageAt(place, "input_param", std::move(shapes)));
  net.fields.insert(net.fields.begin(), std::move(layer));
}

}  // namespace

TextNode DecodeNet(std::string_view binary) {
  TextNode net;
  Decode(binary, "Net", net);
  return net;
}

void CheckAndUpgrade(TextNode& net) {
  const auto has = [&](std::string_view name) { return std::ranges::count(net.fields, name, &TextNode::name) > 0; };
  Require(!has("base_lr") && !has("net") && !has("train_net"),
          "it describes a solver, which trains; load the net itself, usually deploy.prototxt");
  for (const TextNode& node : net.fields) {
    if (Find<std::string_view>(MessageNamed("Net"), node.name, &Field::name) != nullptr) continue;
    Invalid("{}: a Caffe net has no field \"{}\"", node.Where(), node.name);
  }
  Require(!has("layer") || !has("layers"), "it mixes `layer` with the old `layers`; use one form throughout");
  CheckMessage("Net", net);
  for (TextNode& node : net.fields) {
    if (node.name == "layers") UpgradeLayer(node);
  }
  UpgradeInputs(net);
}

const TextNode* FindUnknownField(const TextNode& layer) { return FindUnknown("Layer", layer); }

}  // namespace tl::caffe
