// The ops that we know, by TensorFlow's names. A converter turns one node of a file into nodes of ours:
//
//   void ConvertLeakyRelu(NodeContext& node) {
//     node.Emit(Unary{.kind = Unary::Kind::kLeakyRelu, .alpha = node.Float("alpha", 0.2F)});
//   }
//   {"LeakyRelu", "features: T=float -> activations: T", ConvertLeakyRelu},
//
// It checks only what it needs to, since the op's Infer checks the rest. If it throws Unsupported, the cause is listed
// among the problems of the request.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "import/tensorflow/graph_def.h"

namespace tl::tf {

class NodeContext;

struct OpEntry {
  std::string_view name;  // Several ops that differ in nothing else may share an entry: "Add AddV2".

  // The inputs and outputs of upstream's op definition, with their names: "values: N*T, axis: Tidx=int32 -> output: T".
  //   float       a fixed type            T            the type in that attribute, with T=int32 for a default
  //   N*T         N of them               *Tin         one for each type in that attribute
  //   &T          a reference, for Variable and its kin
  std::string_view signature;

  void (*convert)(NodeContext&);  // Null for an op that we can describe and not run.
};

// An input or output of an op, which may stand for several tensors.
struct Argument {
  std::string_view name;
  DataType type = DataType::kInvalid;  // The fixed type, or the default of `type_attr`.
  std::string_view type_attr;
  std::string_view count_attr;
  bool is_type_list = false;
  bool is_reference = false;

  // One for each tensor that it stands for in this node. An attribute that is missing or wrong is an Error.
  std::vector<DataType> TypesIn(const NodeDef& node) const;
};

struct OpDef {
  std::string_view name;
  std::vector<Argument> inputs;
  std::vector<Argument> outputs;
  void (*convert)(NodeContext&) = nullptr;
};

const OpDef* FindOp(std::string_view name);  // Null if it is unknown.
std::vector<const OpDef*> AllOps();          // By name.

std::vector<DataType> TypesOf(const std::vector<Argument>& arguments, const NodeDef& node);

// For an unknown op this is a guess from the usual attributes, and may be empty.
std::vector<DataType> OutputTypes(const NodeDef& node);

// One constant table for each family of ops.
std::span<const OpEntry> CoreOps();
std::span<const OpEntry> ConvolutionOps();
std::span<const OpEntry> LayerOps();
std::span<const OpEntry> QuantizedOps();
std::span<const OpEntry> RecurrentOps();
std::span<const OpEntry> ExampleOps();
std::span<const OpEntry> ListOps();
std::span<const OpEntry> SparseOps();
std::span<const OpEntry> StringOps();
std::span<const OpEntry> TableOps();
std::span<const OpEntry> MathOps();
std::span<const OpEntry> ReductionOps();
std::span<const OpEntry> ArrayOps();
std::span<const OpEntry> IndexingOps();
std::span<const OpEntry> MatrixOps();
std::span<const OpEntry> ImageOps();
std::span<const OpEntry> PictureOps();
std::span<const OpEntry> SignalOps();
std::span<const OpEntry> RandomOps();

}  // namespace tl::tf
