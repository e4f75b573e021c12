// Control flow, resources, random numbers, lookups, signals and detection.
#include "import/tflite/convert_recurrent.h"
#include "import/tflite/converters.h"
#include "ops/control_flow.h"
#include "ops/detection.h"
#include "ops/fourier.h"
#include "ops/lookup.h"
#include "ops/random.h"
#include "ops/spectrum.h"
#include "ops/suppression.h"
#include "ops/table.h"
#include "ops/text_features.h"
#include "ops/variable.h"

namespace tl::tflite {
namespace {

void ConvertIf(NodeContext& node) {
  const Table options = node.Options("IfOptions");
  Require(node.input_value(0).dtype == DType::kBool, "its condition is {}, expected bool", node.input_value(0).dtype);
  node.Emit(Case{{options.Get<int32_t>(1), options.Get<int32_t>(0)}});
}

void ConvertCase(NodeContext& node) { node.Emit(Case{node.Options("StablehloCaseOptions").List<int32_t>(0)}); }

void ConvertWhile(NodeContext& node) {
  const Table options = node.Options("WhileOptions");
  node.Emit(While{.condition = options.Get<int32_t>(0), .body = options.Get<int32_t>(1)});
}

void ConvertCallOnce(NodeContext& node) { node.Emit(CallOnce{node.Options("CallOnceOptions").Get<int32_t>(0)}); }

void ConvertComposite(NodeContext& node) { node.Emit(Call{node.Options("StableHLOCompositeOptions").Get<int32_t>(1)}); }

void ConvertVarHandle(NodeContext& node) {
  const Table options = node.Options("VarHandleOptions");
  const std::string_view container = options.String(0);
  node.Emit(ResourceHandle{fmt::format("{}:{}/{}", container.size(), container, options.String(1))});
}

// A file says "any shape" by an empty one, so a scalar cannot be told from that.
void ConvertReadVariable(NodeContext& node) {
  const Value& output = node.output_value();
  const bool sure = output.rank() > 0 && output.signature.value_or(output.shape) == output.shape;
  node.Emit(sure ? ReadVariable{output.shape} : ReadVariable{});
}

void ConvertHashtable(NodeContext& node) {
  node.Emit(ResourceHandle{fmt::format("table/{}", node.Options("HashtableOptions").Get<int32_t>(0)), {1}});
}

// Each operator has a stream of its own. Upstream keeps only 32 bits of a seed.
RandomStream StreamOf(NodeContext& node) {
  const Table options = node.Options("RandomOptions");
  return {.name = fmt::format("random/{}/{}", node.graph_index(), node.output()),
          .seed = static_cast<int32_t>(options.Get<int64_t>(0)),
          .seed2 = static_cast<int32_t>(options.Get<int64_t>(1))};
}

template <RandomFill::Distribution kDistribution>
void ConvertRandomFill(NodeContext& node) {
  node.Emit(RandomFill{.distribution = kDistribution, .stream = StreamOf(node), .contiguous = true});
}

void ConvertLshProjection(NodeContext& node) {
  const int type = node.Options("LSHProjectionOptions").Get<uint8_t>(0);
  if (type != 1 && type != 2) Unsupported("projection type {} is not known", type);
  node.Emit(LshProjection{.sparse = type == 1});
}

void ConvertSkipGram(NodeContext& node) {
  const Table options = node.Options("SkipGramOptions");
  node.Emit(SkipGram{options.Get<int32_t>(0), options.Get<int32_t>(1), options.Get<bool>(2)});
}

void ConvertSparseEmbedding(NodeContext& node) {
  const int combiner = node.Options("EmbeddingLookupSparseOptions").Get<uint8_t>(0);
  if (combiner > 2) Unsupported("combiner {} is not known", combiner);
  node.Emit(SparseEmbedding{static_cast<SparseEmbedding::Combiner>(combiner)});
}

void ConvertDetection(NodeContext& node) {
  const FlexMap options = node.FlexOptions();
  options.ExpectOnly({"num_classes", "max_detections", "use_regular_nms", "max_classes_per_detection",
                      "detections_per_class", "nms_score_threshold", "nms_iou_threshold", "y_scale", "x_scale",
                      "h_scale", "w_scale"});
  const auto number = [&](std::string_view key) { return static_cast<float>(options.Number(key)); };
  node.Emit(DetectBoxes{.classes = options.Integer("num_classes"),
                        .max_detections = options.Integer("max_detections"),
                        .per_class = options.Integer("use_regular_nms", 0) != 0,
                        .classes_per_detection = options.Integer("max_classes_per_detection"),
                        .detections_per_class = options.Integer("detections_per_class", 100),
                        .min_score = static_cast<float>(options.Number("nms_score_threshold", 0)),
                        .max_overlap = number("nms_iou_threshold"),
                        .divisors = {number("y_scale"), number("x_scale"), number("h_scale"), number("w_scale")}});
}

// Converters copy all of a TensorFlow node's attributes, its type "T" among them.
void ConvertSpectrogram(NodeContext& node) {
  const FlexMap options = node.FlexOptions();
  options.ExpectOnly({"window_size", "stride", "magnitude_squared", "T"});
  node.Emit(Spectrogram{options.Integer("window_size"), options.Integer("stride"),
                        options.Integer("magnitude_squared", 0) != 0});
}

// Upstream drops the fractions of the limits.
void ConvertMfcc(NodeContext& node) {
  const FlexMap options = node.FlexOptions();
  options.ExpectOnly(
      {"lower_frequency_limit", "upper_frequency_limit", "filterbank_channel_count", "dct_coefficient_count", "T"});
  node.Emit(Mfcc{.lowest_hertz = std::trunc(options.Number("lower_frequency_limit", 0)),
                 .highest_hertz = std::trunc(options.Number("upper_frequency_limit")),
                 .bands = options.Integer("filterbank_channel_count"),
                 .coefficients = options.Integer("dct_coefficient_count")});
}

constexpr Converter kStateConverters[] = {
    {"IF", ConvertIf},
    {"WHILE", ConvertWhile},
    {"CALL_ONCE", ConvertCallOnce},
    {"STABLEHLO_CASE", ConvertCase},
    {"STABLEHLO_COMPOSITE", ConvertComposite},
    {"VAR_HANDLE", ConvertVarHandle},
    {"READ_VARIABLE", ConvertReadVariable},
    {"ASSIGN_VARIABLE", ConvertPlain<AssignVariable>},
    {"HASHTABLE", ConvertHashtable},
    {"HASHTABLE_FIND", ConvertPlain<TableFind>},
    {"HASHTABLE_IMPORT", ConvertPlain<TableImport>},
    {"HASHTABLE_SIZE", [](NodeContext& node) { node.Emit(TableSize{{1}}); }},
    {"HASHTABLE_LOOKUP", ConvertPlain<SortedLookup>},
    {"EMBEDDING_LOOKUP_SPARSE", ConvertSparseEmbedding},
    {"LSH_PROJECTION", ConvertLshProjection},
    {"SKIP_GRAM", ConvertSkipGram},
    {"LSTM", ConvertLstm},
    {"UNIDIRECTIONAL_SEQUENCE_LSTM", ConvertSequenceLstm},
    {"BIDIRECTIONAL_SEQUENCE_LSTM", ConvertBidirectionalLstm},
    {"RNN", ConvertRnn},
    {"UNIDIRECTIONAL_SEQUENCE_RNN", ConvertSequenceRnn},
    {"BIDIRECTIONAL_SEQUENCE_RNN", ConvertBidirectionalRnn},
    {"SVDF", ConvertSvdf},
    {"RANDOM_UNIFORM", ConvertRandomFill<RandomFill::Distribution::kUniform>},
    {"RANDOM_STANDARD_NORMAL", ConvertRandomFill<RandomFill::Distribution::kNormal>},
    {"MULTINOMIAL", [](NodeContext& node) { node.Emit(Multinomial{StreamOf(node)}); }},
    {"RFFT2D", [](NodeContext& node) { node.Emit(Fourier{.real = true, .dimensions = 2}); }},
    {"NON_MAX_SUPPRESSION_V4", ConvertPlain<NonMaxSuppression>},
    {"NON_MAX_SUPPRESSION_V5", [](NodeContext& node) { node.Emit(NonMaxSuppression{.soft = true}); }},
    {"TFLite_Detection_PostProcess", ConvertDetection},
    {"AudioSpectrogram", ConvertSpectrogram},
    {"Mfcc", ConvertMfcc},
};

}  // namespace

std::span<const Converter> StateConverters() { return kStateConverters; }

// Upstream starts only int8 at its zero point.
Op LoadVariableTensor(const std::string& name, const TensorType& type) {
  const int32_t zero = type.dtype == DType::kI8 && type.quantization ? type.quantization->zero_point() : 0;
  return LoadState{name, type.shape, static_cast<uint8_t>(zero)};
}

Op StoreVariableTensor(const std::string& name) { return StoreState{name}; }

}  // namespace tl::tflite
