// The records that a ParseExample op reads.
#ifndef TENSORFLOW_CORE_EXAMPLE_EXAMPLE_PB_H_
#define TENSORFLOW_CORE_EXAMPLE_EXAMPLE_PB_H_

#include "tensorflow/core/platform/protobuf.h"

namespace tensorflow {

class BytesList : public ::tensorling::compat::TensorFlowMessage {
  TL_TF_MESSAGE(BytesList)
  TL_PROTO_STRINGS(value, 1)
};

class FloatList : public ::tensorling::compat::TensorFlowMessage {
  TL_TF_MESSAGE(FloatList)
  TL_PROTO_NUMBERS(float, value, 1)
};

class Int64List : public ::tensorling::compat::TensorFlowMessage {
  TL_TF_MESSAGE(Int64List)
  TL_PROTO_NUMBERS(int64, value, 1)
};

class Feature : public ::tensorling::compat::TensorFlowMessage {
  TL_TF_MESSAGE(Feature)
  enum KindCase { KIND_NOT_SET, kBytesList, kFloatList, kInt64List };
  TL_PROTO_ONEOF(KindCase, kind, 0xE)
  TL_PROTO_MESSAGE(BytesList, bytes_list, 1)
  TL_PROTO_MESSAGE(FloatList, float_list, 2)
  TL_PROTO_MESSAGE(Int64List, int64_list, 3)
};

class Features : public ::tensorling::compat::TensorFlowMessage {
  TL_TF_MESSAGE(Features)
  TL_PROTO_MAP(Feature, feature, 1)
};

class FeatureList : public ::tensorling::compat::TensorFlowMessage {
  TL_TF_MESSAGE(FeatureList)
  TL_PROTO_MESSAGES(Feature, feature, 1)
};

class FeatureLists : public ::tensorling::compat::TensorFlowMessage {
  TL_TF_MESSAGE(FeatureLists)
  TL_PROTO_MAP(FeatureList, feature_list, 1)
};

class Example : public ::tensorling::compat::TensorFlowMessage {
  TL_TF_MESSAGE(Example)
  TL_PROTO_MESSAGE(Features, features, 1)
};

class SequenceExample : public ::tensorling::compat::TensorFlowMessage {
  TL_TF_MESSAGE(SequenceExample)
  TL_PROTO_MESSAGE(Features, context, 1)
  TL_PROTO_MESSAGE(FeatureLists, feature_lists, 2)
};

}  // namespace tensorflow

#endif
