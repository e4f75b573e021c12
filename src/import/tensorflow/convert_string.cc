#include "import/proto/wire.h"
#include "import/tensorflow/node_context.h"
#include "ops/reshape.h"
#include "ops/text.h"
#include "ops/text_codes.h"
#include "ops/text_hash.h"
#include "ops/text_numbers.h"
#include "ops/text_tensor.h"
#include "ops/tile.h"

namespace tl::tf {
namespace {

// From a serialised TensorProto.
struct TensorFromProto {
  static constexpr std::string_view kName = "TensorFromProto";

  void Infer(InferContext& context) const {
    ExpectOneString(context, 0);
    if (context.output().dtype == DType::kResource) Unsupported("a handle cannot be parsed");
    context.SetDynamicOutput(0, context.output().dtype);
  }

  void Run(RunContext& context) const {
    const Tensor parsed = ParseTensor(proto::Own(std::string(TextAt(context.input(0), 0))));
    Require(parsed.dtype == context.output().dtype, "the tensor is {}, expected {}", parsed.dtype,
            context.output().dtype);
    context.AllocateOutput(0, parsed.shape);
    if (parsed.dtype != DType::kString) return CopyBytes(context.output().data, parsed.data, parsed.bytes());
    WriteStrings(context, [&](int64_t i, TextWriter& writer) { writer.Append(TextAt(parsed, i)); });
  }
};

struct TensorToProto {
  static constexpr std::string_view kName = "TensorToProto";

  DataType type = DataType::kFloat;

  void Infer(InferContext& context) const {
    if (context.input(0).dtype == DType::kResource) Unsupported("a handle cannot be serialised");
    context.SetOutput(0, DType::kString, {});
  }

  void Run(RunContext& context) const {
    *context.output().as<StringRef>() = context.environment().Intern(SerializeTensor(context.input(0), type));
  }
};

void ConvertSerialize(NodeContext& node) { node.Emit(TensorToProto{node.Get("T").Type()}); }

// ---- Cutting and joining ----

bool CountsCodePoints(NodeContext& node) { return node.Choice("unit", {"BYTE", "UTF8_CHAR"}) == 1; }
std::string Separator(NodeContext& node) { return node.String("separator", ""); }

void ConvertLength(NodeContext& node) { node.Emit(TextLength{CountsCodePoints(node)}); }
void ConvertJoin(NodeContext& node) { node.Emit(TextJoin{Separator(node)}); }
void ConvertReduceJoin(NodeContext& node) { node.Emit(TextReduce{Separator(node), node.Bool("keep_dims", false)}); }
void ConvertSegmentJoin(NodeContext& node) { node.Emit(TextSegmentJoin{Separator(node)}); }
void ConvertSplitV2(NodeContext& node) { node.Emit(TextSplit{.max_splits = node.Int("maxsplit", -1)}); }

void ConvertSplitText(NodeContext& node) {
  node.Emit(TextSplit{.kind = TextSplit::Kind::kAtAnyByte, .skip_empty = node.Bool("skip_empty", true)});
}

void ConvertSubstr(NodeContext& node) {
  Builder& graph = node.graph;
  const ValueId shape = graph.Compute(BroadcastShapes{}, {graph.ShapeOf(node.input(0)), graph.ShapeOf(node.input(1))});
  std::vector<ValueId> inputs = node.inputs();
  for (ValueId& input : inputs) input = graph.Compute(BroadcastTo{}, {input, shape});
  node.Emit(Substring{CountsCodePoints(node)}, inputs);
}

void ConvertNGrams(NodeContext& node) {
  node.Emit(NGrams{.widths = node.Get("ngram_widths").Ints(),
                   .separator = Separator(node),
                   .left_pad = node.String("left_pad", ""),
                   .right_pad = node.String("right_pad", ""),
                   .pad_width = node.Get("pad_width").Int(),
                   .keep_short = node.Get("preserve_short_sequences").Bool()});
}

// ---- Numbers ----

void ConvertAsString(NodeContext& node) {
  const std::string fill = node.String("fill", "");
  const bool scientific = node.Bool("scientific", false);
  const bool shortest = node.Bool("shortest", false);
  const int64_t precision = node.Int("precision", -1);
  Require(fill.size() <= 1 && fill.find_first_not_of("+- 0#") == std::string::npos, "it cannot fill with \"{}\"", fill);
  Require(!(scientific && shortest), "it cannot be both scientific and shortest");
  node.Emit(NumberToText{.flag = fill[0],
                         .width = std::max<int64_t>(node.Int("width", -1), 0),
                         .precision = precision < 0 ? 6 : precision,
                         .notation = scientific ? 'e' : (shortest ? 'g' : 'f')});
}

void ConvertFormat(NodeContext& node) {
  const std::string text = node.String("template", "%s");
  const std::string placeholder = node.String("placeholder", "%s");
  Require(!placeholder.empty(), "the placeholder is empty");
  PrintTensors print{.edge = node.Int("summarize", 3)};
  for (size_t begin = 0; begin <= text.size(); begin += print.parts.back().size() + placeholder.size()) {
    print.parts.push_back(text.substr(begin, text.find(placeholder, begin) - begin));
  }
  node.Emit(print);
}

void ConvertDecodeRaw(NodeContext& node) { node.Emit(BytesToNumbers{.big_endian = !node.Bool("little_endian", true)}); }

void ConvertDecodeCsv(NodeContext& node) {
  const std::string delimiter = node.String("field_delim", ",");
  Require(delimiter.size() == 1, "the delimiter is \"{}\", expected one character", delimiter);
  node.Emit(ParseCsv{.delimiter = delimiter[0],
                     .quotes = node.Bool("use_quote_delim", true),
                     .missing = node.String("na_value", ""),
                     .columns = node.Ints("select_cols", {})});
}

// ---- Hashes ----

void ConvertMurmurHash(NodeContext& node) {
  node.Emit(HashToBucket{HashToBucket::Kind::kMurmur, node.Get("num_buckets").Int(), {0xDECAFCAFFE, 0}});
}

void ConvertFastHash(NodeContext& node) { node.Emit(HashToBucket{.buckets = node.Get("num_buckets").Int()}); }

void ConvertStrongHash(NodeContext& node) {
  const std::vector<int64_t> key = node.Get("key").Ints();
  Require(key.size() == 2, "the key has {} numbers, expected 2", key.size());
  node.Emit(HashToBucket{HashToBucket::Kind::kSip,
                         node.Get("num_buckets").Int(),
                         {static_cast<uint64_t>(key[0]), static_cast<uint64_t>(key[1])}});
}

// Fails the run unless the method is the only one that there is.
struct FingerprintByName : Fingerprint {
  void Infer(InferContext& context) const {
    ExpectOneString(context, 1);
    Fingerprint::Infer(context);
  }

  void Run(RunContext& context) const {
    const std::string_view method = TextAt(context.input(1), 0);
    Require(method == "farmhash64", "the method is \"{}\", expected \"farmhash64\"", method);
    Fingerprint::Run(context);
  }
};

// ---- Characters ----

ValueId TextAttr(NodeContext& node, std::string_view name) {
  const std::string_view text = node.Get(name).String();
  return node.graph.Constant(Tensor::OfStrings({}, {&text, 1}));
}

std::optional<Regex> Compiled(const NodeContext& node, ValueId pattern) {
  const Tensor* text = node.graph.constant(pattern);
  if (text == nullptr || text->dtype != DType::kString || text->count() != 1) return std::nullopt;
  return Regex::Compile(TextAt(*text, 0));
}

void ConvertRegexMatch(NodeContext& node) {
  const ValueId pattern = node.input_count() > 1 ? node.input(1) : TextAttr(node, "pattern");
  node.Emit(RegexMatch{Compiled(node, pattern)}, {node.input(0), pattern});
}

void ConvertRegexReplace(NodeContext& node) {
  std::vector<ValueId> inputs = node.inputs();
  if (inputs.size() == 1) inputs.insert(inputs.end(), {TextAttr(node, "pattern"), TextAttr(node, "rewrite")});
  node.Emit(RegexReplace{Compiled(node, inputs[1]), node.Bool("replace_global", true)}, inputs);
}

void ConvertCase(NodeContext& node) {
  node.Emit(ChangeCase{.upper = node.op() == "StringUpper", .utf8 = node.Choice("encoding", {"", "utf-8"}) == 1});
}

void ConvertEncodeBase64(NodeContext& node) { node.Emit(Base64{.pad = node.Bool("pad", false)}); }
void ConvertDecodeBase64(NodeContext& node) { node.Emit(Base64{.decode = true}); }

BadCharacters BadCharactersOf(NodeContext& node) {
  return {static_cast<BadCharacters::Action>(node.Choice("errors", {"replace", "strict", "ignore"})),
          node.Int("replacement_char", 0xFFFD), node.Bool("replace_control_characters", false)};
}

Utf8Decode Utf8DecoderOf(NodeContext& node) {
  node.Choice("input_encoding", {"UTF-8", "utf-8", "UTF8", "utf8", "Utf-8", "utf_8", "UTF_8"});
  return {BadCharactersOf(node)};
}

UnicodeEncode::Encoding OutputEncoding(NodeContext& node) {
  return static_cast<UnicodeEncode::Encoding>(node.Choice("output_encoding", {"UTF-8", "UTF-16-BE", "UTF-32-BE"}));
}

void ConvertUnicodeDecode(NodeContext& node) { node.Emit(Utf8DecoderOf(node)); }
void ConvertEncode(NodeContext& node) { node.Emit(UnicodeEncode{BadCharactersOf(node), OutputEncoding(node)}); }

void ConvertTranscode(NodeContext& node) {
  Builder& graph = node.graph;
  const std::vector<ValueId> decoded = graph.Emit(Utf8DecoderOf(node), node.inputs(), {DType::kI64, DType::kI32});
  const ValueId list =
      graph.Compute(UnicodeEncode{.encoding = OutputEncoding(node)}, {decoded[1], decoded[0]}, DType::kString);
  node.Emit(Reshape{}, {list, graph.ShapeOf(node.input(0))});
}

constexpr OpEntry kStringOps[] = {
    {"ParseTensor", "serialized: string -> output: out_type", ConvertPlain<TensorFromProto>},
    {"SerializeTensor", "tensor: T -> serialized: string", ConvertSerialize},

    {"StringLength", "input: string -> output: int32", ConvertLength},
    {"StringStrip", "input: string -> output: string", ConvertPlain<TextStrip>},
    {"Substr", "input: string, pos: T, len: T -> output: string", ConvertSubstr},
    {"StringJoin", "inputs: N*string -> output: string", ConvertJoin},
    {"ReduceJoin", "inputs: string, reduction_indices: int32 -> output: string", ConvertReduceJoin},
    {"UnsortedSegmentJoin", "inputs: string, segment_ids: Tindices, num_segments: Tnumsegments=int32 -> output: string",
     ConvertSegmentJoin},
    {"StringSplit", "input: string, delimiter: string -> indices: int64, values: string, shape: int64",
     ConvertSplitText},
    {"StringSplitV2", "input: string, sep: string -> indices: int64, values: string, shape: int64", ConvertSplitV2},
    {"StringNGrams", "data: string, data_splits: Tsplits=int64 -> ngrams: string, ngrams_splits: Tsplits=int64",
     ConvertNGrams},

    {"AsString", "input: T -> output: string", ConvertAsString},
    {"StringFormat", "inputs: *T -> output: string", ConvertFormat},
    {"StringToNumber", "string_tensor: string -> output: out_type=float", ConvertPlain<TextToNumber>},
    {"DecodeRaw", "bytes: string -> output: out_type", ConvertDecodeRaw},
    {"DecodePaddedRaw", "input_bytes: string, fixed_length: int32 -> output: out_type", ConvertDecodeRaw},
    {"DecodeCSV", "records: string, record_defaults: *OUT_TYPE -> output: *OUT_TYPE", ConvertDecodeCsv},

    {"StringToHashBucket", "string_tensor: string -> output: int64", ConvertMurmurHash},
    {"StringToHashBucketFast", "input: string -> output: int64", ConvertFastHash},
    {"StringToHashBucketStrong", "input: string -> output: int64", ConvertStrongHash},
    {"Fingerprint", "data: T, method: string -> fingerprint: uint8", ConvertPlain<FingerprintByName>},

    {"RegexFullMatch", "input: string, pattern: string -> output: bool", ConvertRegexMatch},
    {"StaticRegexFullMatch", "input: string -> output: bool", ConvertRegexMatch},
    {"RegexReplace", "input: string, pattern: string, rewrite: string -> output: string", ConvertRegexReplace},
    {"StaticRegexReplace", "input: string -> output: string", ConvertRegexReplace},
    {"StringLower StringUpper", "input: string -> output: string", ConvertCase},
    {"EncodeBase64", "input: string -> output: string", ConvertEncodeBase64},
    {"DecodeBase64", "input: string -> output: string", ConvertDecodeBase64},
    {"UnicodeDecode", "input: string -> row_splits: Tsplits=int64, char_values: int32", ConvertUnicodeDecode},
    {"UnicodeDecodeWithOffsets",
     "input: string -> row_splits: Tsplits=int64, char_values: int32, char_to_byte_starts: int64",
     ConvertUnicodeDecode},
    {"UnicodeEncode", "input_values: int32, input_splits: Tsplits=int64 -> output: string", ConvertEncode},
    {"UnicodeTranscode", "input: string -> output: string", ConvertTranscode},
};

}  // namespace

std::span<const OpEntry> StringOps() { return kStringOps; }

}  // namespace tl::tf
