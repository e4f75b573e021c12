// Declares the classes of tensorflow::ops, one to a row:
//
//   TL_OP(Class, Op, (Input, a)(Ints, strides), output, (TransposeA, Bool))
//
// `Op` is the op's type, where that is not the name of the class. Then come the constructor's arguments: the inputs,
// and the attributes that have no default. The last are the setters of the other attributes. TL_LIST_OP has one list
// of outputs, and TL_MULTI_OP any others: (Output, values)(OutputList, rest).
#ifndef TENSORFLOW_CC_FRAMEWORK_OP_WRAPPER_H_
#define TENSORFLOW_CC_FRAMEWORK_OP_WRAPPER_H_

#include "tensorflow/cc/framework/scope.h"

namespace tensorling {
namespace compat {

// The types that rows name.
namespace op_types {
typedef tensorflow::DataType Type;
using tensorflow::Input;
using tensorflow::InputList;
typedef int64_t Int;
typedef float Float;
typedef bool Bool;
typedef tensorflow::StringPiece String;
typedef tensorflow::PartialTensorShape Shape;
typedef tensorflow::gtl::ArraySlice<int> Ints;
typedef tensorflow::gtl::ArraySlice<float> Floats;
typedef tensorflow::gtl::ArraySlice<std::string> Strings;
typedef tensorflow::gtl::ArraySlice<Type> Types;
typedef tensorflow::gtl::ArraySlice<Shape> Shapes;
}  // namespace op_types

class OpAttrs {
 public:
  // TransposeA sets transpose_a. A few attributes are spelled like their setters.
  template <class T>
  void Set(const std::string& setter, const T& value) {
    std::string name;
    for (const char letter : setter) {
      const bool is_capital = letter >= 'A' && letter <= 'Z';
      if (is_capital && !name.empty()) name += '_';
      name += is_capital ? static_cast<char>(letter + 32) : letter;
    }
    if (name == "axis" && std::is_class<T>::value) name = "squeeze_dims";  // Only Squeeze has a list of them.
    const bool as_spelled =
        tensorflow::StringPiece(" Tactivation Targmax Tout Toutput Truncate ").contains(" " + setter + " ");
    tensorflow::SetAttrValue(value, &(values[as_spelled ? setter : name] = tensorflow::AttrValue()));
  }

  std::map<std::string, tensorflow::AttrValue> values;
};

// Gathers the arguments of one node, adds it, and hands out its outputs in order.
class OpBuilder {
 public:
  OpBuilder(const tensorflow::Scope& scope, const char* name, const char* type, const OpAttrs& attrs)
      : scope_(scope), name_(name), type_(*type ? type : name), attrs_(attrs), node_(nullptr), taken_(0) {}

  void Add(const char* name, const tensorflow::Input& input) {
    inputs_.push_back(Argument(false));
    inputs_.back().outputs.push_back(Resolve(name, input));
  }
  void Add(const char* name, const tensorflow::InputList& inputs) {
    inputs_.push_back(Argument(true));
    for (const tensorflow::Input& input : inputs) inputs_.back().outputs.push_back(Resolve(name, input));
  }
  template <class T>
  void Add(const char* name, const T& value) {
    tensorflow::SetAttrValue(value, &attrs_.values[name]);
  }

  tensorflow::Operation Finish() {
    if (!scope_.ok()) return tensorflow::Operation();
    const std::string name = scope_.GetUniqueNameForOp(name_);
    TF_OperationDescription* const description = TF_NewOperation(scope_.graph()->handle(), type_, name.c_str());
    for (const Argument& input : inputs_) {
      if (input.is_list) {
        TF_AddInputList(description, input.outputs.data(), static_cast<int>(input.outputs.size()));
      } else {
        TF_AddInput(description, input.outputs[0]);
      }
    }
    for (const tensorflow::Operation& before : scope_.control_deps()) {
      TF_AddControlInput(description, before.node() ? before.node()->handle() : nullptr);
    }
    TF_SetDevice(description, scope_.device().c_str());
    const CallStatus status;
    for (const auto& attr : attrs_.values) {
      const Encoded bytes = attr.second.Encode();
      TF_SetAttrValueProto(description, attr.first.c_str(), bytes.data, bytes.size, status);
    }
    if (TF_Operation* const operation = TF_FinishOperation(description, status))
      node_ = scope_.graph()->NodeOf(operation);
    scope_.UpdateStatus(status.Get());
    return tensorflow::Operation(node_);
  }

  void Take(const char*, tensorflow::Output* output) { *output = tensorflow::Output(node_, taken_++); }
  void Take(const char* name, tensorflow::OutputList* outputs) {
    const int count = node_ ? TF_OperationOutputListLength(node_->handle(), name, CallStatus()) : 0;
    for (int i = 0; i < count; ++i) outputs->push_back(tensorflow::Output(node_, taken_++));
  }

  static tensorflow::Output Const(const tensorflow::Scope& scope, const tensorflow::TensorProto& value) {
    OpBuilder builder(scope, "Const", "", OpAttrs());
    builder.Add("value", value);
    builder.Add("dtype", value.dtype());
    return builder.Finish().output(0);
  }

 private:
  struct Argument {
    explicit Argument(bool list) : is_list(list) {}
    bool is_list;
    std::vector<TF_Output> outputs;
  };

  TF_Output Resolve(const char* name, const tensorflow::Input& input) const {
    tensorflow::Node* node = input.node();
    scope_.UpdateStatus(input.status());
    if (input.is_literal() && scope_.ok()) {
      node = Const(scope_.NewSubScope("Const"), tensorflow::Input::Initializer(input.tensor()).AsTensorProto()).node();
    }
    if (!node)
      scope_.UpdateStatus(tensorflow::errors::InvalidArgument("The input ", name, " of ", name_, " was never set"));
    const TF_Output output = {node ? node->handle() : nullptr, input.index()};
    return output;
  }

  const tensorflow::Scope& scope_;
  const char* name_;
  const char* type_;
  OpAttrs attrs_;
  std::vector<Argument> inputs_;
  tensorflow::Node* node_;
  int taken_;
};

// The lists of an op that could not be made are empty.
inline tensorflow::Output OutputAt(const tensorflow::OutputList& outputs, size_t index) {
  return index < outputs.size() ? outputs[index] : tensorflow::Output();
}

}  // namespace compat
}  // namespace tensorling

// TL_EACH(TL_X, (a, b)(c, d)) walks over the pairs: TL_X_1 and TL_X_2 each end with the other's name, and the name that
// is left over becomes an empty macro.
#define TL_EACH(step, pairs) TL_END_WALK(step##_1 pairs)
#define TL_END_WALK(...) TL_END_WALK_NOW(__VA_ARGS__)
#define TL_END_WALK_NOW(...) __VA_ARGS__##_END

// clang-format off
#define TL_PARAMETER(Type, name) , const ::tensorling::compat::op_types::Type& tl_##name
#define TL_PARAMETER_1(Type, name) TL_PARAMETER(Type, name) TL_PARAMETER_2
#define TL_PARAMETER_2(Type, name) TL_PARAMETER(Type, name) TL_PARAMETER_1
#define TL_PARAMETER_1_END
#define TL_PARAMETER_2_END

#define TL_ADD_1(Type, name) tl_builder.Add(#name, tl_##name); TL_ADD_2
#define TL_ADD_2(Type, name) tl_builder.Add(#name, tl_##name); TL_ADD_1
#define TL_ADD_1_END
#define TL_ADD_2_END

#define TL_MEMBER_1(Type, name) ::tensorflow::Type name; TL_MEMBER_2
#define TL_MEMBER_2(Type, name) ::tensorflow::Type name; TL_MEMBER_1
#define TL_MEMBER_1_END
#define TL_MEMBER_2_END

#define TL_TAKE_1(Type, name) tl_builder.Take(#name, &name); TL_TAKE_2
#define TL_TAKE_2(Type, name) tl_builder.Take(#name, &name); TL_TAKE_1
#define TL_TAKE_1_END
#define TL_TAKE_2_END

#define TL_SETTER(Name, Type)                                             \
  Attrs Name(const ::tensorling::compat::op_types::Type& tl_value) const { \
    Attrs tl_attrs = *this;                                               \
    tl_attrs.Set(#Name, tl_value);                                        \
    return tl_attrs;                                                      \
  }
#define TL_SETTER_1(Name, Type) TL_SETTER(Name, Type) TL_SETTER_2
#define TL_SETTER_2(Name, Type) TL_SETTER(Name, Type) TL_SETTER_1
#define TL_SETTER_1_END
#define TL_SETTER_2_END

#define TL_STARTER(Name, Type) \
  static Attrs Name(const ::tensorling::compat::op_types::Type& tl_value) { return Attrs().Name(tl_value); }
#define TL_STARTER_1(Name, Type) TL_STARTER(Name, Type) TL_STARTER_2
#define TL_STARTER_2(Name, Type) TL_STARTER(Name, Type) TL_STARTER_1
#define TL_STARTER_1_END
#define TL_STARTER_2_END

#define TL_OP_MEMBERS(Class, Op, arguments, outputs, setters)                                                   \
 public:                                                                                                        \
  struct Attrs : ::tensorling::compat::OpAttrs { TL_EACH(TL_SETTER, setters) };                                 \
  TL_EACH(TL_STARTER, setters)                                                                                  \
  Class(const ::tensorflow::Scope& tl_scope TL_EACH(TL_PARAMETER, arguments), const Attrs& tl_attrs = Attrs()) { \
    ::tensorling::compat::OpBuilder tl_builder(tl_scope, #Class, "" #Op, tl_attrs);                             \
    TL_EACH(TL_ADD, arguments)                                                                                  \
    operation = tl_builder.Finish();                                                                            \
    TL_EACH(TL_TAKE, outputs)                                                                                   \
  }                                                                                                             \
  ::tensorflow::Operation operation;                                                                            \
  TL_EACH(TL_MEMBER, outputs)

#define TL_OP(Class, Op, arguments, name, setters)               \
  class Class {                                                  \
    TL_OP_MEMBERS(Class, Op, arguments, (Output, name), setters) \
    operator ::tensorflow::Output() const { return name; }       \
    operator ::tensorflow::Input() const { return name; }        \
    ::tensorflow::Node* node() const { return name.node(); }     \
  };

#define TL_LIST_OP(Class, Op, arguments, name, setters)                                                           \
  class Class {                                                                                                   \
    TL_OP_MEMBERS(Class, Op, arguments, (OutputList, name), setters)                                              \
    ::tensorflow::Output operator[](size_t tl_index) const { return ::tensorling::compat::OutputAt(name, tl_index); } \
  };

#define TL_MULTI_OP(Class, Op, arguments, outputs, setters)        \
  class Class {                                                    \
    TL_OP_MEMBERS(Class, Op, arguments, outputs, setters)          \
    operator ::tensorflow::Operation() const { return operation; } \
  };
// clang-format on

#endif
