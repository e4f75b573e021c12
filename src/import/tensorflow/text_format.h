// TensorFlow's messages in text form, such as a .pbtxt file.
#pragma once

#include <string>
#include <string_view>

namespace tl::tf {

// `message` names the type: "GraphDef", "MetaGraphDef", "SavedModel", "ConfigProto". An Error gives line and column.
std::string BinaryFromText(std::string_view message, std::string_view text);
std::string TextFromBinary(std::string_view message, std::string_view binary);

}  // namespace tl::tf
