// A node that a program is describing, for a graph or for an eager call.
#pragma once

#include <exception>
#include <string>
#include <vector>

#include "api/tensorflow/tensor.h"
#include "import/tensorflow/op_table.h"

namespace tl::tf_api {

class Draft {
 public:
  tf::NodeDef node;
  bool inputs_decide_types = false;  // Whatever the attributes say. Eager callers rely on it.

  // Runs `step`. Many calls have no status, so the first fault is kept for Complete.
  void Try(FunctionRef<void()> step) noexcept;

  // One argument of the op: a tensor, or a list of them.
  void AddArgument(std::span<const tf::DataType> types);

  void CheckFault() const;
  std::string Arguments() const;  // Their types and sizes, as a key.

  // Sets the attributes that follow from the inputs, and checks the inputs against the signature.
  void Complete();

 private:
  size_t CountFor(const tf::OpDef& op, size_t argument) const;
  void InferAttributes(const tf::OpDef& op);

  std::vector<tf::DataType> input_types_;
  std::vector<size_t> argument_sizes_;
  std::exception_ptr fault_;
};

tf::Attr TypeAttr(tf::DataType type);
tf::Attr StringAttr(std::string_view text);
tf::Attr StringListAttr(const std::vector<std::string>& texts);

// Fields of a message, which is their concatenation.
std::string TextField(uint32_t number, std::string_view text);
std::string NumberField(uint32_t number, int64_t value);
std::string AttrFields(uint32_t number, const tf::Attrs& attrs);

std::string SerializeNode(const tf::NodeDef& node);

// The number of tensors that the argument of this name stands for.
int ListLength(const tf::NodeDef& node, std::vector<tf::Argument> tf::OpDef::*arguments, const char* name);

const tf::OpDef& OpNamed(std::string_view name, TF_Code if_unknown = TF_NOT_FOUND);

}  // namespace tl::tf_api

struct TF_OperationDescription : tl::tf_api::Draft {
  TF_Graph* graph = nullptr;
  std::vector<std::string> control_inputs;
  std::vector<std::string> colocations;
};

// Its attributes are set as those of a graph's operation are.
struct TFE_Op : TF_OperationDescription {
  TFE_Context* context = nullptr;
  std::vector<std::shared_ptr<TFE_TensorHandle>> inputs;
};
