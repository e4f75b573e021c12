// What TensorFlow's messages share, and the few names of protobuf that programs use with them.
#ifndef TENSORFLOW_CORE_PLATFORM_PROTOBUF_H_
#define TENSORFLOW_CORE_PLATFORM_PROTOBUF_H_

#include "tensorling/compat/fields.h"
#include "tensorling/compat/tensorflow_call.h"

namespace tensorling {
namespace protobuf_names {

using compat::Map;
using compat::RepeatedField;
using compat::RepeatedPtrField;
typedef std::int32_t int32;
typedef std::int64_t int64;
typedef std::uint64_t uint64;

class Message : public compat::Message {
 public:
  std::string DebugString() const {
    std::string text;
    const tensorflow::Status status = ToText(&text);
    return status.ok() ? text : status.ToString();
  }
  std::string Utf8DebugString() const { return DebugString(); }
  std::string ShortDebugString() const {
    const std::string lines = DebugString();
    std::string text;
    for (const char letter : lines) {
      const bool is_indent = letter == ' ' && !text.empty() && text.back() == '\n';
      if (!is_indent) text += letter;
    }
    std::replace(text.begin(), text.end(), '\n', ' ');
    return text.substr(0, text.size() - 1);
  }

  // ---- Not in protobuf ----

  tensorflow::Status ToText(std::string* text) const {
    const compat::Encoded bytes = Encode();
    const compat::CallBuffer result;
    const compat::CallStatus status;
    Tensorling_TextFromBinary(ShortName().c_str(), bytes.data, bytes.size, result, status);
    *text = result.text().ToString();
    return status.Get();
  }
  tensorflow::Status FromText(tensorflow::StringPiece text) {
    const compat::CallBuffer result;
    const compat::CallStatus status;
    Tensorling_BinaryFromText(ShortName().c_str(), text.data(), text.size(), result, status);
    if (!Parse(result.Share(true))) return tensorflow::errors::DataLoss("The text is not a valid ", ShortName());
    return status.Get();
  }

 private:
  std::string ShortName() const { return GetTypeName().substr(sizeof "tensorflow"); }
};
typedef Message MessageLite;

struct TextFormat {
  static bool ParseFromString(tensorflow::StringPiece text, Message* message) { return message->FromText(text).ok(); }
  static bool PrintToString(const Message& message, std::string* text) { return message.ToText(text).ok(); }
};

}  // namespace protobuf_names
}  // namespace tensorling

// The real protobuf hides these: see macros.h.
namespace google {
namespace protobuf {
using namespace ::tensorling::protobuf_names;
}
}  // namespace google

namespace tensorflow {

namespace protobuf = ::tensorling::protobuf_names;

inline bool ParseProtoUnlimited(protobuf::Message* message, StringPiece bytes) {
  return message->ParseFromString(bytes.ToString());
}
inline bool ParseProtoUnlimited(protobuf::Message* message, const void* bytes, size_t size) {
  return ParseProtoUnlimited(message, StringPiece(static_cast<const char*>(bytes), size));
}

}  // namespace tensorflow

#define TL_TF_MESSAGE(Class) TL_PROTO_TYPE(Class, "tensorflow." #Class)
// Outer::Inner, which is defined before Outer as Outer_Inner.
#define TL_TF_NESTED_MESSAGE(Outer, Inner) TL_PROTO_TYPE(Outer##_##Inner, "tensorflow." #Outer "." #Inner)

#endif
