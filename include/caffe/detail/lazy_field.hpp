// A field whose message is decoded at its first use.
//
// A LayerParameter has fifty kinds of message in it. This way a program compiles only those that it names, which keeps
// its object files well within the number of sections that Windows allows.
#ifndef CAFFE_DETAIL_LAZY_FIELD_HPP_
#define CAFFE_DETAIL_LAZY_FIELD_HPP_

#include "caffe/detail/library.hpp"
#include "tensorling/compat/fields.h"

namespace tensorling {
namespace compat {

class LazyField final : public Field {
 public:
  LazyField(Message* message, int field_number) : Field(message, field_number), value_(nullptr) {}
  LazyField(const LazyField& other) : Field(other), value_(nullptr) {}
  LazyField& operator=(const LazyField&) { return *this; }
  ~LazyField() { delete value_.load(); }

  // Several threads may read at once.
  template <class T>
  T* Get() {
    Message* known = value_;
    if (known) return static_cast<T*>(known);
    std::unique_ptr<T> made(new T());
    MergeInto(made.get(), bytes_.data(), bytes_.size());
    return value_.compare_exchange_strong(known, made.get()) ? made.release() : static_cast<T*>(known);
  }

  void Adopt(Message* message) {
    Reset();
    value_ = message;
  }

  bool Accepts(int wire_type) const override { return wire_type == kBytesWire; }
  bool IsValid(const WireField& from, int) const override {
    WireField part;
    for (WireReader reader(from.data, from.size); !reader.done();) {
      if (!reader.Next(&part)) return false;
    }
    return true;
  }
  void Read(const WireField& from, const Encoded&) override {
    if (value_) return MergeInto(value_, from.data, from.size);
    bytes_.append(from.data, from.size);
  }
  void WriteTo(WireWriter* out) const override {
    out->Tag(number, kBytesWire);
    if (value_) return out->Nested(*value_.load());
    BytesCodec<std::string>::Write(bytes_, out);
  }
  void Reset() override {
    delete value_.exchange(nullptr);
    bytes_.clear();
  }

 private:
  static void MergeInto(Message* message, const char* data, size_t size) {
    TL_CAFFE_REQUIRE(message->IsValid(data, size, 0)) << "a " << message->GetTypeName() << " is damaged";
    message->Merge(Encoded(std::string(data, size), true));
  }

  std::string bytes_;
  std::atomic<Message*> value_;
};

}  // namespace compat
}  // namespace tensorling

// As TL_PROTO_MESSAGE. The accessors are templates only so that `Type` may be defined later.
#define TL_CAFFE_LAZY_MESSAGE(Type, name, number)                                                  \
  TL_PROTO_OPTIONAL(LazyField, name, number)                                                       \
  template <class T = Type>                                                                        \
  const T& name() const {                                                                          \
    return has_##name() ? *name##_.template Get<T>() : ::tensorling::compat::DefaultInstance<T>(); \
  }                                                                                                \
  template <class T = Type>                                                                        \
  T* mutable_##name() {                                                                            \
    return ToWrite(name##_).template Get<T>();                                                     \
  }                                                                                                \
  template <class T = Type>                                                                        \
  void set_allocated_##name(typename std::enable_if<true, T>::type* tl_value) {                    \
    tl_value ? ToWrite(name##_).Adopt(tl_value) : clear_##name();                                  \
  }

#endif  // CAFFE_DETAIL_LAZY_FIELD_HPP_
