// Setting and reading the attributes of a node.
#ifndef TENSORFLOW_CORE_FRAMEWORK_NODE_DEF_UTIL_H_
#define TENSORFLOW_CORE_FRAMEWORK_NODE_DEF_UTIL_H_

#include "tensorflow/core/framework/graph.pb.h"
#include "tensorflow/core/framework/tensor.h"

namespace tensorflow {

inline void SetAttrValue(const AttrValue& value, AttrValue* attr) { *attr = value; }
inline void SetAttrValue(StringPiece value, AttrValue* attr) { attr->set_s(value.ToString()); }
inline void SetAttrValue(const char* value, AttrValue* attr) { attr->set_s(value); }
inline void SetAttrValue(int value, AttrValue* attr) { attr->set_i(value); }
inline void SetAttrValue(long value, AttrValue* attr) { attr->set_i(value); }
inline void SetAttrValue(long long value, AttrValue* attr) { attr->set_i(value); }
inline void SetAttrValue(double value, AttrValue* attr) { attr->set_f(static_cast<float>(value)); }
inline void SetAttrValue(bool value, AttrValue* attr) { attr->set_b(value); }
inline void SetAttrValue(DataType value, AttrValue* attr) { attr->set_type(value); }
inline void SetAttrValue(const TensorShapeProto& value, AttrValue* attr) { *attr->mutable_shape() = value; }
inline void SetAttrValue(const TensorShape& value, AttrValue* attr) { value.AsProto(attr->mutable_shape()); }
inline void SetAttrValue(const PartialTensorShape& value, AttrValue* attr) { value.AsProto(attr->mutable_shape()); }
inline void SetAttrValue(const TensorProto& value, AttrValue* attr) { *attr->mutable_tensor() = value; }
inline void SetAttrValue(const Tensor& value, AttrValue* attr) { value.AsProtoTensorContent(attr->mutable_tensor()); }

// A list's fields have the numbers of the single values', so a list is the bytes of its items one after another.
template <class List, class = typename std::enable_if<!std::is_same<typename List::value_type, char>::value>::type>
void SetAttrValue(const List& values, AttrValue* attr) {
  string bytes;
  for (const typename List::value_type& value : values) {
    AttrValue item;
    SetAttrValue(value, &item);
    bytes += item.SerializeAsString();
  }
  attr->mutable_list()->Parse(::tensorling::compat::Encoded(std::move(bytes), false));
}

inline bool HasNodeAttr(const NodeDef& node, StringPiece name) { return node.attr().contains(name.ToString()); }

// An attribute that the node has already stays as it is.
template <class T>
void AddNodeAttr(StringPiece name, const T& value, NodeDef* node) {
  if (!HasNodeAttr(*node, name)) SetAttrValue(value, &(*node->mutable_attr())[name.ToString()]);
}

#define TL_GET_ATTR(Type, kCase, read)                                                                             \
  inline Status GetNodeAttr(const NodeDef& node, StringPiece name, Type* value) {                                  \
    if (!HasNodeAttr(node, name)) return errors::NotFound("The node '", node.name(), "' has no attribute ", name); \
    const AttrValue& attr = node.attr().at(name.ToString());                                                       \
    if (attr.value_case() == AttrValue::kCase && (read)) return Status();                                          \
    return errors::InvalidArgument("The attribute ", name, " of '", node.name(), "' is not a valid " #Type);       \
  }
TL_GET_ATTR(string, kS, (*value = attr.s(), true))
TL_GET_ATTR(int64, kI, (*value = attr.i(), true))
TL_GET_ATTR(int32, kI, (*value = static_cast<int32>(attr.i())) == attr.i())
TL_GET_ATTR(float, kF, (*value = attr.f(), true))
TL_GET_ATTR(bool, kB, (*value = attr.b(), true))
TL_GET_ATTR(DataType, kType, (*value = attr.type(), true))
TL_GET_ATTR(TensorShape, kShape, TensorShape::BuildTensorShape(attr.shape(), value).ok())
TL_GET_ATTR(PartialTensorShape, kShape, PartialTensorShape::BuildTensorShape(attr.shape(), value).ok())
TL_GET_ATTR(Tensor, kTensor, value->FromProto(attr.tensor()))
TL_GET_ATTR(std::vector<int64>, kList, (value->assign(attr.list().i().begin(), attr.list().i().end()), true))
TL_GET_ATTR(std::vector<int32>, kList, (value->assign(attr.list().i().begin(), attr.list().i().end()), true))
TL_GET_ATTR(std::vector<float>, kList, (value->assign(attr.list().f().begin(), attr.list().f().end()), true))
TL_GET_ATTR(std::vector<string>, kList, (value->assign(attr.list().s().begin(), attr.list().s().end()), true))
#undef TL_GET_ATTR

}  // namespace tensorflow

#endif
