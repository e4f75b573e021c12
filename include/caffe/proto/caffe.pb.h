// Caffe's messages, with the accessors that protoc would give them. fields.inc lists them.
//
// A field that is not listed, such as a fork's, is kept through reading, copying and writing.
#ifndef CAFFE_PROTO_CAFFE_PB_H_
#define CAFFE_PROTO_CAFFE_PB_H_

#include "caffe/detail/lazy_field.hpp"
#include "tensorling/compat/protobuf.h"

namespace caffe {

typedef ::tensorling::protobuf_names::Message Message;

namespace detail {

class CaffeMessage : public Message {
 public:
  std::string WriteText(std::string* text) const override {
    const Encoded binary = Encode();
    const tl_caffe_bytes lent = Lend(binary);
    tl_caffe_bytes* result = nullptr;
    if (tl_error* error = tl_caffe_to_text(ShortName().c_str(), &lent, &result)) return MessageOf(error);
    const Encoded written = Adopt(result);
    text->assign(written.data, written.size);
    return std::string();
  }

  std::string ReadText(const char* text, size_t size) override {
    const tl_caffe_bytes lent = {text, size};
    tl_caffe_bytes* result = nullptr;
    Clear();
    if (tl_error* error = tl_caffe_from_text(ShortName().c_str(), &lent, &result)) return MessageOf(error);
    Merge(Adopt(result));
    return std::string();
  }

 private:
  std::string ShortName() const { return GetTypeName().substr(sizeof "caffe"); }
};

}  // namespace detail

// <windows.h> has macros with the names of some fields.
#pragma push_macro("min")
#pragma push_macro("max")
#pragma push_macro("STRICT")
#undef min
#undef max
#undef STRICT

enum Phase : int { TRAIN = 0, TEST = 1 };

// First the names of the classes, and the enums.
#define TL_VALUE(type, name, number) type##_##name = number,
#define TL_TYPE(name, fields) \
  class name;                 \
  fields
#define TL_ENUM(message, name) enum message##_##name : int{TL_CAFFE_##name(TL_VALUE, message##_##name)};
#include "caffe/proto/no_fields.inc"
// The line between the two keeps them in order.
#include "caffe/proto/fields.inc"
#undef TL_VALUE

// The classes.
#define TL_VALUE(type, name, number) static TL_CONSTEXPR const type name = type##_##name;
#define TL_TYPE(name, fields)                \
  class name : public detail::CaffeMessage { \
    TL_PROTO_TYPE(name, "caffe." #name)      \
    fields                                   \
  };
#define TL_ENUM(message, name) TL_ENUM_OF(message, name) TL_CAFFE_##name(TL_VALUE, message##_##name)
#define TL_ENUM_OF(message, name) typedef message##_##name name;
#define TL_NUMBER TL_PROTO_NUMBER_OR
#define TL_NUMBERS TL_PROTO_NUMBERS
#define TL_STRING TL_PROTO_STRING
#define TL_STRING_OR(name, number, fallback)         \
  TL_PROTO_OPTIONAL(StringField, name, number)       \
  const std::string& name() const {                  \
    static const std::string otherwise = fallback;   \
    return has_##name() ? name##_.value : otherwise; \
  }                                                  \
  void set_##name(const std::string& value) { ToWrite(name##_).value = value; }
#define TL_STRINGS TL_PROTO_STRINGS
#define TL_MESSAGE TL_CAFFE_LAZY_MESSAGE
#define TL_MESSAGES TL_PROTO_MESSAGES
#include "caffe/proto/fields.inc"
#undef TL_VALUE

#pragma pop_macro("STRICT")
#pragma pop_macro("max")
#pragma pop_macro("min")

}  // namespace caffe

#endif  // CAFFE_PROTO_CAFFE_PB_H_
