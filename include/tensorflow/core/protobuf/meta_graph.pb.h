// The messages of a checkpoint's .meta file and of a SavedModel.
#ifndef TENSORFLOW_CORE_PROTOBUF_META_GRAPH_PB_H_
#define TENSORFLOW_CORE_PROTOBUF_META_GRAPH_PB_H_

#include "tensorflow/core/framework/graph.pb.h"

namespace tensorflow {

class SaverDef : public ::tensorling::compat::TensorFlowMessage {
  TL_TF_MESSAGE(SaverDef)
  enum CheckpointFormatVersion : int { LEGACY, V1, V2 };
  TL_PROTO_STRING(filename_tensor_name, 1)
  TL_PROTO_STRING(save_tensor_name, 2)
  TL_PROTO_STRING(restore_op_name, 3)
  TL_PROTO_NUMBER(int32, max_to_keep, 4)
  TL_PROTO_NUMBER(bool, sharded, 5)
  TL_PROTO_NUMBER(CheckpointFormatVersion, version, 7)
};

class TensorInfo_CooSparse : public ::tensorling::compat::TensorFlowMessage {
  TL_TF_NESTED_MESSAGE(TensorInfo, CooSparse)
  TL_PROTO_STRING(values_tensor_name, 1)
  TL_PROTO_STRING(indices_tensor_name, 2)
  TL_PROTO_STRING(dense_shape_tensor_name, 3)
};

class TensorInfo : public ::tensorling::compat::TensorFlowMessage {
  TL_TF_MESSAGE(TensorInfo)
  typedef TensorInfo_CooSparse CooSparse;
  enum EncodingCase { ENCODING_NOT_SET = 0, kName = 1, kCooSparse = 4 };
  TL_PROTO_ONEOF(EncodingCase, encoding, 0x12)
  TL_PROTO_STRING(name, 1)
  TL_PROTO_NUMBER(DataType, dtype, 2)
  TL_PROTO_MESSAGE(TensorShapeProto, tensor_shape, 3)
  TL_PROTO_MESSAGE(CooSparse, coo_sparse, 4)
};

class SignatureDef : public ::tensorling::compat::TensorFlowMessage {
  TL_TF_MESSAGE(SignatureDef)
  TL_PROTO_MAP(TensorInfo, inputs, 1)
  TL_PROTO_MAP(TensorInfo, outputs, 2)
  TL_PROTO_STRING(method_name, 3)
  TL_PROTO_MAP(TensorProto, defaults, 4)
};

class AssetFileDef : public ::tensorling::compat::TensorFlowMessage {
  TL_TF_MESSAGE(AssetFileDef)
  TL_PROTO_MESSAGE(TensorInfo, tensor_info, 1)
  TL_PROTO_STRING(filename, 2)
};

class CollectionDef_NodeList : public ::tensorling::compat::TensorFlowMessage {
  TL_TF_NESTED_MESSAGE(CollectionDef, NodeList)
  TL_PROTO_STRINGS(value, 1)
};

class CollectionDef_BytesList : public ::tensorling::compat::TensorFlowMessage {
  TL_TF_NESTED_MESSAGE(CollectionDef, BytesList)
  TL_PROTO_STRINGS(value, 1)
};

class CollectionDef_Int64List : public ::tensorling::compat::TensorFlowMessage {
  TL_TF_NESTED_MESSAGE(CollectionDef, Int64List)
  TL_PROTO_NUMBERS(int64, value, 1)
};

class CollectionDef_FloatList : public ::tensorling::compat::TensorFlowMessage {
  TL_TF_NESTED_MESSAGE(CollectionDef, FloatList)
  TL_PROTO_NUMBERS(float, value, 1)
};

class CollectionDef : public ::tensorling::compat::TensorFlowMessage {
  TL_TF_MESSAGE(CollectionDef)
  typedef CollectionDef_NodeList NodeList;
  typedef CollectionDef_BytesList BytesList;
  typedef CollectionDef_Int64List Int64List;
  typedef CollectionDef_FloatList FloatList;
  enum KindCase { KIND_NOT_SET, kNodeList, kBytesList, kInt64List, kFloatList };
  TL_PROTO_ONEOF(KindCase, kind, 0x1E)
  TL_PROTO_MESSAGE(NodeList, node_list, 1)
  TL_PROTO_MESSAGE(BytesList, bytes_list, 2)
  TL_PROTO_MESSAGE(Int64List, int64_list, 3)
  TL_PROTO_MESSAGE(FloatList, float_list, 4)
};

class MetaGraphDef_MetaInfoDef : public ::tensorling::compat::TensorFlowMessage {
  TL_TF_NESTED_MESSAGE(MetaGraphDef, MetaInfoDef)
  TL_PROTO_STRING(meta_graph_version, 1)
  TL_PROTO_STRINGS(tags, 4)
  TL_PROTO_STRING(tensorflow_version, 5)
  TL_PROTO_STRING(tensorflow_git_version, 6)
  TL_PROTO_NUMBER(bool, stripped_default_attrs, 7)
};

class MetaGraphDef : public ::tensorling::compat::TensorFlowMessage {
  TL_TF_MESSAGE(MetaGraphDef)
  typedef MetaGraphDef_MetaInfoDef MetaInfoDef;
  TL_PROTO_MESSAGE(MetaInfoDef, meta_info_def, 1)
  TL_PROTO_MESSAGE(GraphDef, graph_def, 2)
  TL_PROTO_MESSAGE(SaverDef, saver_def, 3)
  TL_PROTO_MAP(CollectionDef, collection_def, 4)
  TL_PROTO_MAP(SignatureDef, signature_def, 5)
  TL_PROTO_MESSAGES(AssetFileDef, asset_file_def, 6)
};

class SavedModel : public ::tensorling::compat::TensorFlowMessage {
  TL_TF_MESSAGE(SavedModel)
  TL_PROTO_NUMBER(int64, saved_model_schema_version, 1)
  TL_PROTO_MESSAGES(MetaGraphDef, meta_graphs, 2)
};

}  // namespace tensorflow

#endif
