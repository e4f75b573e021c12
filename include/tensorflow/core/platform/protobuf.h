// What TensorFlow's messages share.
#ifndef TENSORFLOW_CORE_PLATFORM_PROTOBUF_H_
#define TENSORFLOW_CORE_PLATFORM_PROTOBUF_H_

#include "tensorling/compat/protobuf.h"
#include "tensorling/compat/tensorflow_call.h"

namespace tensorling {
namespace compat {

class TensorFlowMessage : public protobuf_names::Message {
 public:
  std::string WriteText(std::string* text) const override {
    const Encoded bytes = Encode();
    const CallBuffer result;
    const CallStatus status;
    Tensorling_TextFromBinary(ShortName().c_str(), bytes.data, bytes.size, result, status);
    *text = result.text().ToString();
    return status.Get().error_message();
  }
  std::string ReadText(const char* text, size_t size) override {
    const CallBuffer result;
    const CallStatus status;
    Tensorling_BinaryFromText(ShortName().c_str(), text, size, result, status);
    return Parse(result.Share(true)) ? status.Get().error_message() : "The text is not a valid " + ShortName();
  }

 private:
  std::string ShortName() const { return GetTypeName().substr(sizeof "tensorflow"); }
};

}  // namespace compat
}  // namespace tensorling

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
