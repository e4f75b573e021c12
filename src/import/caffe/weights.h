// The blobs that come with a net's own definition. net.h has the rest of what weights.cc defines.
#pragma once

#include "import/caffe/net.h"

namespace tl::caffe {

void CopyWrittenBlobs(Net& net);  // The `blobs { }` of a prototxt.

// Those of a binary NetParameter. Unless they are `required`, a layer there may have none.
void CopyStoredBlobs(std::string_view net_parameter, bool required, Net& net);

// Whether it begins as a binary NetParameter with layers does.
bool IsBinaryNet(std::string_view file);

}  // namespace tl::caffe
