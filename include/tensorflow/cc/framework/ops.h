// What the wrappers in tensorflow::ops take and give.
#ifndef TENSORFLOW_CC_FRAMEWORK_OPS_H_
#define TENSORFLOW_CC_FRAMEWORK_OPS_H_

#include "tensorflow/core/framework/tensor_util.h"
#include "tensorflow/core/graph/graph.h"

namespace tensorflow {

class Output;

class Operation {
 public:
  Operation() : node_(nullptr) {}
  explicit Operation(Node* node) : node_(node) {}

  Node* node() const { return node_; }
  int32 num_inputs() const { return node_->num_inputs(); }
  int32 num_outputs() const { return node_->num_outputs(); }
  DataType input_type(int32 index) const { return node_->input_type(index); }
  DataType output_type(int32 index) const { return node_->output_type(index); }
  inline Output output(int32 index) const;
  uint64 hash(int32 index) const { return std::hash<Node*>()(node_) + static_cast<uint64>(index); }
  bool operator==(const Operation& other) const { return node_ == other.node_; }

 private:
  Node* node_;
};

// It has no node if the op could not be made. The scope's status then says why.
class Output {
 public:
  Output() : index_(0) {}
  explicit Output(Node* node, int32 index = 0) : op_(node), index_(index) {}
  Output(const Operation& op, int32 index) : op_(op), index_(index) {}

  Operation op() const { return op_; }
  Node* node() const { return op_.node(); }
  int32 index() const { return index_; }
  DataType type() const { return node() ? op_.output_type(index_) : DT_INVALID; }
  string name() const { return node() ? node()->name() + ":" + std::to_string(index_) : string(); }
  uint64 hash() const { return op_.hash(index_); }
  bool operator==(const Output& other) const { return op_ == other.op_ && index_ == other.index_; }

 private:
  Operation op_;
  int32 index_;
};

inline Output Operation::output(int32 index) const { return Output(*this, index); }

struct OutputHash {
  size_t operator()(const Output& output) const { return static_cast<size_t>(output.hash()); }
};

typedef std::vector<Output> OutputList;

}  // namespace tensorflow

namespace tensorling {
namespace compat {

// Only for a number or a text: the type of a tensor's element that holds it.
template <class T>
using LiteralElement =
    typename std::enable_if<std::is_arithmetic<T>::value || std::is_convertible<T, std::string>::value,
                            typename std::conditional<std::is_arithmetic<T>::value, T, std::string>::type>::type;

}  // namespace compat
}  // namespace tensorling

namespace tensorflow {

// An Output, or a value that becomes a constant.
class Input {
 public:
  // A tensor from a number, a text, or braces around those, nested to any depth.
  struct Initializer {
    Initializer(const Tensor& value) : tensor(value) {}
    template <class T, class Element = ::tensorling::compat::LiteralElement<T>>
    Initializer(const T& value, const TensorShape& shape = TensorShape())
        : tensor(DataTypeToEnum<Element>::v(), shape) {
      tensor.flat<Element>().setConstant(Element(value));
    }
    template <class T, class = ::tensorling::compat::LiteralElement<T>>
    Initializer(const std::initializer_list<T>& values)
        : Initializer(values, TensorShape({static_cast<int64>(values.size())})) {}
    template <class T, class Element = ::tensorling::compat::LiteralElement<T>>
    Initializer(const std::initializer_list<T>& values, const TensorShape& shape)
        : tensor(DataTypeToEnum<Element>::v(), shape) {
      if (shape.num_elements() == static_cast<int64>(values.size())) {
        std::copy(values.begin(), values.end(), tensor.flat<Element>().data());
      } else {
        status = errors::InvalidArgument(values.size(), " values do not fill the shape ", shape);
      }
    }
    Initializer(const std::initializer_list<Initializer>& rows) {
      std::vector<Tensor> parts(rows.size());
      Tensor* part = parts.data();
      for (const Initializer& row : rows) {
        TensorShape shape = row.tensor.shape();
        shape.InsertDim(0, 1);
        part++->CopyFrom(row.tensor, shape);
        status.Update(row.status);
      }
      if (!parts.empty()) status.Update(::tensorflow::tensor::Concat(parts, &tensor));
    }

    TensorProto AsTensorProto() const {
      TensorProto proto;
      tensor.AsProtoTensorContent(&proto);
      return proto;
    }

    Status status;
    Tensor tensor;
  };

  Input(const Output& output) : output_(output), literal_(Tensor()), is_literal_(false) {}
  Input(const Initializer& value) : literal_(value), is_literal_(true) {}
  Input(const Tensor& value) : Input(Initializer(value)) {}
  template <class T, class = ::tensorling::compat::LiteralElement<T>>
  Input(const T& value) : Input(Initializer(value)) {}
  Input(const std::initializer_list<Initializer>& values) : Input(Initializer(values)) {}

  Node* node() const { return output_.node(); }
  int32 index() const { return output_.index(); }
  DataType data_type() const { return is_literal_ ? literal_.tensor.dtype() : output_.type(); }
  Status status() const { return literal_.status; }
  const Tensor& tensor() const { return literal_.tensor; }
  bool is_literal() const { return is_literal_; }  // Not in TensorFlow.

 private:
  Output output_;
  Initializer literal_;
  bool is_literal_;
};

class InputList {
 public:
  InputList(const OutputList& outputs) : inputs_(outputs.begin(), outputs.end()) {}
  InputList(const std::initializer_list<Input>& inputs) : inputs_(inputs) {}
  // A template, so that braces around wrappers do not match it too.
  template <class T, class = typename std::enable_if<std::is_same<T, Output>::value>::type>
  InputList(const std::initializer_list<T>& outputs) : inputs_(outputs.begin(), outputs.end()) {}
  InputList(const gtl::ArraySlice<Input>& inputs) : inputs_(inputs.begin(), inputs.end()) {}

  std::vector<Input>::const_iterator begin() const { return inputs_.begin(); }
  std::vector<Input>::const_iterator end() const { return inputs_.end(); }

 private:
  std::vector<Input> inputs_;
};

}  // namespace tensorflow

#endif
