// Caffe's messages as programs have them: in binary, with the fields of include/caffe/proto/fields.inc.
#pragma once

#include "import/caffe/net.h"
#include "import/proto/schema.h"

namespace tl::caffe {

const proto::Schema& MessageSchema();

// A NetParameter of any age in the current form.
std::string Upgraded(std::string_view net_parameter);

// The LayerParameter of a layer as it is in the net, without weights.
std::string MessageOf(const Net& net, const Layer& layer);

// The bytes of a Datum from a JPEG or PNG: [channels, height, width], with blue first. With 1 or 3 `channels` it is
// turned upright; 0 takes it as the file has it. It is resized if both sizes are above 0.
Tensor DecodePlanes(std::string_view file, int channels, int height, int width);

}  // namespace tl::caffe
