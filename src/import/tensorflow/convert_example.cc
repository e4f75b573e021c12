// The ops that parse Examples. They differ in where they keep their keys, and in which kinds of feature they have.
#include "import/tensorflow/example.h"
#include "import/tensorflow/node_context.h"
#include "ops/concat.h"

namespace tl::tf {
namespace {

using Feature = ParseExamples::Feature;
using Layout = Feature::Layout;

// Collects the features of a node, a group at a time and in the order of its outputs. A group has one layout, and the
// node lists the first output of each of its features, then the second of each, and so on.
class Parser {
 public:
  // With `keys_are_attributes`, the names of keys below are those of attributes, and else of inputs.
  Parser(NodeContext& node, bool keys_are_attributes) : node_(node), keys_are_attributes_(keys_are_attributes) {}

  void Sparse(const std::string& prefix) { Add(prefix, "sparse_keys", Layout::kSparse, prefix + "sparse_types"); }
  void Ragged(const std::string& prefix) { Add(prefix, "ragged_keys", Layout::kRagged, prefix + "ragged_value_types"); }

  void Dense(const std::string& prefix, const std::string& types) {
    const size_t first = op_.features.size();
    Add(prefix, "dense_keys", Layout::kDense, types);
    const Attr* attr = node_.Find(prefix + "dense_shapes");
    const std::vector<PartialShape> shapes = attr != nullptr ? attr->Shapes() : std::vector<PartialShape>();
    Require(shapes.size() == op_.features.size() - first, "it has {} shapes for {} dense features", shapes.size(),
            op_.features.size() - first);
    for (size_t i = 0; i < shapes.size(); ++i) {
      Require(shapes[i].has_value(), "dense feature {} has no shape", i);
      op_.features[first + i].shape = Shape(*shapes[i]);
    }
  }

  ValueId Texts(const std::string& attribute) {
    const Attr* attr = node_.Find(attribute);
    const std::vector<std::string> texts = attr != nullptr ? attr->Strings() : std::vector<std::string>();
    const std::vector<std::string_view> views(texts.begin(), texts.end());
    return node_.graph.Constant(Tensor::OfStrings({std::ssize(views)}, views));
  }

  // Outputs that the node lacks, which can only be lengths at the end, are dropped.
  void Finish(ValueId optional_sequences, std::string_view defaults) {
    keys_.push_back(Texts(""));
    std::vector<ValueId> inputs = {node_.input(0), node_.graph.Compute(Concat{}, keys_), optional_sequences};
    for (const ValueId fallback : node_.input_list(defaults)) inputs.push_back(fallback);
    const std::vector<DType> declared = node_.output_types();
    std::vector<DType> types;
    for (const size_t place : places_) types.push_back(place < declared.size() ? declared[place] : DType::kI64);
    const std::vector<ValueId> outputs = node_.graph.Emit(op_, inputs, types);
    Require(outputs.size() >= declared.size(), "its counts of features do not agree with their types");
    std::vector<ValueId> results(outputs.size());
    for (size_t i = 0; i < outputs.size(); ++i) results[places_[i]] = outputs[i];
    results.resize(declared.size());
    node_.Return(results);
  }

 private:
  void Add(const std::string& prefix, const std::string& keys, Layout layout, const std::string& types_name) {
    for (const ValueId list :
         keys_are_attributes_ ? std::vector{Texts(prefix + keys)} : node_.input_list(prefix + keys)) {
      keys_.push_back(node_.graph.Reshaped(list, {-1}));
    }
    const Attr* attr = node_.Find(types_name);
    const std::vector<DataType> types = attr != nullptr ? attr->Types() : std::vector<DataType>();
    const size_t first = places_.size();
    for (size_t i = 0; i < types.size(); ++i) {
      op_.features.push_back({layout, prefix == "feature_list_", DTypeOf(types[i])});
      for (int j = 0; j < op_.features.back().output_count(); ++j) places_.push_back(first + j * types.size() + i);
    }
  }

  NodeContext& node_;
  bool keys_are_attributes_;
  ParseExamples op_;
  std::vector<ValueId> keys_;
  std::vector<size_t> places_;  // Of each of the op's outputs, among the node's.
};

void ConvertExample(NodeContext& node) {
  Parser parser(node, node.op() == "ParseSingleExample");
  parser.Sparse("");
  parser.Dense("", "Tdense");
  if (node.op() == "ParseExampleV2") parser.Ragged("");
  parser.Finish(parser.Texts(""), "dense_defaults");
}

void ConvertSequenceExample(NodeContext& node) {
  node.Ignore({"Ncontext_dense"});
  const bool by_attributes = node.op() == "ParseSequenceExample";
  Parser parser(node, by_attributes);
  for (const std::string prefix : {"context_", "feature_list_"}) {
    parser.Sparse(prefix);
    parser.Dense(prefix, prefix == "context_" ? "Tcontext_dense" : "feature_list_dense_types");
    if (node.op() == "ParseSequenceExampleV2") parser.Ragged(prefix);
  }
  const std::string optional = "feature_list_dense_missing_assumed_empty";
  parser.Finish(by_attributes ? parser.Texts(optional) : node.input_list(optional)[0], "context_dense_defaults");
}

constexpr OpEntry kExampleOps[] = {
    {"ParseExample",
     "serialized: string, names: string, sparse_keys: Nsparse*string, dense_keys: Ndense*string, dense_defaults: "
     "*Tdense -> sparse_indices: Nsparse*int64, sparse_values: *sparse_types, sparse_shapes: Nsparse*int64, "
     "dense_values: *Tdense",
     ConvertExample},
    {"ParseExampleV2",
     "serialized: string, names: string, sparse_keys: string, dense_keys: string, ragged_keys: string, dense_defaults: "
     "*Tdense -> sparse_indices: num_sparse*int64, sparse_values: *sparse_types, sparse_shapes: num_sparse*int64, "
     "dense_values: *Tdense, ragged_values: *ragged_value_types, ragged_row_splits: *ragged_split_types",
     ConvertExample},
    {"ParseSingleExample",
     "serialized: string, dense_defaults: *Tdense -> sparse_indices: num_sparse*int64, sparse_values: *sparse_types, "
     "sparse_shapes: num_sparse*int64, dense_values: *Tdense",
     ConvertExample},
    {"ParseSequenceExample",
     "serialized: string, debug_name: string, context_dense_defaults: *Tcontext_dense -> context_sparse_indices: "
     "Ncontext_sparse*int64, context_sparse_values: *context_sparse_types, context_sparse_shapes: "
     "Ncontext_sparse*int64, context_dense_values: *Tcontext_dense, feature_list_sparse_indices: "
     "Nfeature_list_sparse*int64, feature_list_sparse_values: *feature_list_sparse_types, feature_list_sparse_shapes: "
     "Nfeature_list_sparse*int64, feature_list_dense_values: *feature_list_dense_types, feature_list_dense_lengths: "
     "Nfeature_list_dense*int64",
     ConvertSequenceExample},
    {"ParseSequenceExampleV2",
     "serialized: string, debug_name: string, context_sparse_keys: string, context_dense_keys: string, "
     "context_ragged_keys: string, feature_list_sparse_keys: string, feature_list_dense_keys: string, "
     "feature_list_ragged_keys: string, feature_list_dense_missing_assumed_empty: bool, context_dense_defaults: "
     "*Tcontext_dense -> context_sparse_indices: Ncontext_sparse*int64, context_sparse_values: *context_sparse_types, "
     "context_sparse_shapes: Ncontext_sparse*int64, context_dense_values: *Tcontext_dense, context_ragged_values: "
     "*context_ragged_value_types, context_ragged_row_splits: *context_ragged_split_types, "
     "feature_list_sparse_indices: Nfeature_list_sparse*int64, feature_list_sparse_values: *feature_list_sparse_types, "
     "feature_list_sparse_shapes: Nfeature_list_sparse*int64, feature_list_dense_values: *feature_list_dense_types, "
     "feature_list_dense_lengths: Nfeature_list_dense*int64, feature_list_ragged_values: "
     "*feature_list_ragged_value_types, feature_list_ragged_outer_splits: *feature_list_ragged_split_types, "
     "feature_list_ragged_inner_splits: *feature_list_ragged_split_types",
     ConvertSequenceExample},
    {"ParseSingleSequenceExample",
     "serialized: string, feature_list_dense_missing_assumed_empty: string, context_sparse_keys: "
     "Ncontext_sparse*string, context_dense_keys: Ncontext_dense*string, feature_list_sparse_keys: "
     "Nfeature_list_sparse*string, feature_list_dense_keys: Nfeature_list_dense*string, context_dense_defaults: "
     "*Tcontext_dense, debug_name: string -> context_sparse_indices: Ncontext_sparse*int64, context_sparse_values: "
     "*context_sparse_types, context_sparse_shapes: Ncontext_sparse*int64, context_dense_values: *Tcontext_dense, "
     "feature_list_sparse_indices: Nfeature_list_sparse*int64, feature_list_sparse_values: *feature_list_sparse_types, "
     "feature_list_sparse_shapes: Nfeature_list_sparse*int64, feature_list_dense_values: *feature_list_dense_types",
     ConvertSequenceExample},
};

}  // namespace

std::span<const OpEntry> ExampleOps() { return kExampleOps; }

}  // namespace tl::tf
