// Graphs as messages.
#ifndef TENSORFLOW_CORE_FRAMEWORK_GRAPH_PB_H_
#define TENSORFLOW_CORE_FRAMEWORK_GRAPH_PB_H_

#include "tensorflow/core/framework/tensor.pb.h"

namespace tensorflow {

class NameAttrList;

class AttrValue_ListValue : public ::tensorling::compat::TensorFlowMessage {
  TL_TF_NESTED_MESSAGE(AttrValue, ListValue)
  TL_PROTO_STRINGS(s, 2)
  TL_PROTO_NUMBERS(int64, i, 3)
  TL_PROTO_NUMBERS(float, f, 4)
  TL_PROTO_NUMBERS(bool, b, 5)
  TL_PROTO_NUMBERS(DataType, type, 6)
  TL_PROTO_MESSAGES(TensorShapeProto, shape, 7)
  TL_PROTO_MESSAGES(TensorProto, tensor, 8)
};

class AttrValue : public ::tensorling::compat::TensorFlowMessage {
  TL_TF_MESSAGE(AttrValue)
  typedef AttrValue_ListValue ListValue;
  enum ValueCase { VALUE_NOT_SET, kList, kS, kI, kF, kB, kType, kShape, kTensor, kPlaceholder, kFunc };
  TL_PROTO_ONEOF(ValueCase, value, 0x7FE)
  TL_PROTO_MESSAGE(ListValue, list, 1)
  TL_PROTO_STRING(s, 2)
  TL_PROTO_NUMBER(int64, i, 3)
  TL_PROTO_NUMBER(float, f, 4)
  TL_PROTO_NUMBER(bool, b, 5)
  TL_PROTO_NUMBER(DataType, type, 6)
  TL_PROTO_MESSAGE(TensorShapeProto, shape, 7)
  TL_PROTO_MESSAGE(TensorProto, tensor, 8)
  TL_PROTO_STRING(placeholder, 9)
  TL_PROTO_MESSAGE(NameAttrList, func, 10)
};

class NameAttrList : public ::tensorling::compat::TensorFlowMessage {
  TL_TF_MESSAGE(NameAttrList)
  TL_PROTO_STRING(name, 1)
  TL_PROTO_MAP(AttrValue, attr, 2)
};

class NodeDef : public ::tensorling::compat::TensorFlowMessage {
  TL_TF_MESSAGE(NodeDef)
  TL_PROTO_STRING(name, 1)
  TL_PROTO_STRING(op, 2)
  TL_PROTO_STRINGS(input, 3)
  TL_PROTO_STRING(device, 4)
  TL_PROTO_MAP(AttrValue, attr, 5)
};

class VersionDef : public ::tensorling::compat::TensorFlowMessage {
  TL_TF_MESSAGE(VersionDef)
  TL_PROTO_NUMBER(int32, producer, 1)
  TL_PROTO_NUMBER(int32, min_consumer, 2)
  TL_PROTO_NUMBERS(int32, bad_consumers, 3)
};

// Functions can be counted and copied. What is in them is kept, and has no accessors.
class FunctionDef : public ::tensorling::compat::TensorFlowMessage {
  TL_TF_MESSAGE(FunctionDef)
};

class FunctionDefLibrary : public ::tensorling::compat::TensorFlowMessage {
  TL_TF_MESSAGE(FunctionDefLibrary)
  TL_PROTO_MESSAGES(FunctionDef, function, 1)
};

class GraphDef : public ::tensorling::compat::TensorFlowMessage {
  TL_TF_MESSAGE(GraphDef)
  TL_PROTO_MESSAGES(NodeDef, node, 1)
  TL_PROTO_MESSAGE(FunctionDefLibrary, library, 2)
  TL_PROTO_NUMBER(int32, version, 3)
  TL_PROTO_MESSAGE(VersionDef, versions, 4)
};

}  // namespace tensorflow

#endif
