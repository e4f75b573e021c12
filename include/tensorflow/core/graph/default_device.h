// Devices are recorded in a graph. The session decides where a node runs.
#ifndef TENSORFLOW_CORE_GRAPH_DEFAULT_DEVICE_H_
#define TENSORFLOW_CORE_GRAPH_DEFAULT_DEVICE_H_

#include "tensorflow/core/framework/node_def_util.h"

namespace tensorflow {
namespace graph {

inline void SetDefaultDevice(const string& device, GraphDef* graph_def) {
  for (NodeDef& node : *graph_def->mutable_node()) {
    if (node.device().empty()) node.set_device(device);
  }
}

}  // namespace graph
}  // namespace tensorflow

#endif
