// Declares the fields of a message, a line each, with the accessors that protoc would write:
//
//   class Blob : public tensorling::compat::Message {
//     TL_PROTO_TYPE(Blob, "caffe.BlobProto")
//     TL_PROTO_NUMBER(int32_t, width, 4)
//     TL_PROTO_NUMBERS(float, data, 5)
//     TL_PROTO_MESSAGE(BlobShape, shape, 7)
//   };
//
// A number is an integer (as a varint), bool, float, double or an enum whose underlying type is int. The type of a
// message field may be defined later. Fields that are not declared are kept as they are.
#ifndef TENSORLING_COMPAT_FIELDS_H_
#define TENSORLING_COMPAT_FIELDS_H_

#include <string>

#include "tensorling/compat/containers.h"
#include "tensorling/compat/message.h"

namespace tensorling {
namespace compat {

template <class T>
const T& DefaultInstance() {
  static const T instance = T();
  return instance;
}

// ---- How one value lies on the wire ----

template <class T>
struct VarintCodec {
  enum { kWire = kVarintWire };
  static bool IsValid(const WireField&, int) { return true; }
  static void Read(const WireField& from, const Encoded&, T* value) {
    uint64_t bits = 0;
    WireReader(from.data, from.size).Varint(&bits);
    *value = static_cast<T>(bits);
  }
  static void Write(T value, WireWriter* out) { out->Varint(static_cast<uint64_t>(value)); }
};

template <class T>
struct FixedCodec {
  enum { kWire = sizeof(T) == 4 ? kFixed32Wire : kFixed64Wire };
  static bool IsValid(const WireField&, int) { return true; }
  static void Read(const WireField& from, const Encoded&, T* value) { std::memcpy(value, from.data, sizeof(T)); }
  static void Write(T value, WireWriter* out) { out->Raw(&value, sizeof(T)); }
};

template <class T>
struct NumberCodec : std::conditional<std::is_floating_point<T>::value, FixedCodec<T>, VarintCodec<T>>::type {};

template <class T>
struct BytesCodec {
  enum { kWire = kBytesWire };
  static bool IsValid(const WireField& from, int depth) {
    return DefaultInstance<T>().IsValid(from.data, from.size, depth);
  }
  static void Read(const WireField& from, const Encoded& within, T* value) {
    value->Merge(Encoded(within.owner, from.data, from.size, within.foreign));
  }
  static void Write(const Message& value, WireWriter* out) { out->Nested(value); }
};

template <>
struct BytesCodec<std::string> {
  enum { kWire = kBytesWire };
  static bool IsValid(const WireField&, int) { return true; }
  static void Read(const WireField& from, const Encoded&, std::string* value) { value->assign(from.data, from.size); }
  static void Write(const std::string& value, WireWriter* out) {
    out->Varint(value.size());
    out->Raw(value.data(), value.size());
  }
};

// ---- Kinds of field ----

// Holds a `Value`, which a copy of the field starts without.
template <class Value, class Codec>
class FieldOf : public Field {
 public:
  FieldOf(Message* message, int field_number) : Field(message, field_number), value() {}
  FieldOf(const FieldOf& other) : Field(other), value() {}
  FieldOf& operator=(const FieldOf&) { return *this; }

  bool Accepts(int wire_type) const override { return wire_type == Codec::kWire; }
  bool IsValid(const WireField& from, int depth) const override { return Codec::IsValid(from, depth); }
  void Reset() override { value = Value(); }

  Value value;

 protected:
  ~FieldOf() {}
  template <class T>
  void WriteOne(const T& item, WireWriter* out) const {
    out->Tag(number, Codec::kWire);
    Codec::Write(item, out);
  }
};

template <class T, class Codec = NumberCodec<T>>
struct SingleField final : FieldOf<T, Codec> {
  SingleField(Message* message, int field_number) : FieldOf<T, Codec>(message, field_number) {}
  void Read(const WireField& from, const Encoded& within) override { Codec::Read(from, within, &this->value); }
  void WriteTo(WireWriter* out) const override { this->WriteOne(this->value, out); }
};
typedef SingleField<std::string, BytesCodec<std::string>> StringField;

template <class T>
struct MessageField final : FieldOf<std::unique_ptr<Message>, BytesCodec<T>> {
  MessageField(Message* message, int field_number)
      : FieldOf<std::unique_ptr<Message>, BytesCodec<T>>(message, field_number) {}
  MessageField(const MessageField& other) : FieldOf<std::unique_ptr<Message>, BytesCodec<T>>(other) {}
  MessageField& operator=(const MessageField&) { return *this; }
  const T& Get() const { return this->value ? static_cast<const T&>(*this->value) : DefaultInstance<T>(); }
  T* Mutable() {
    if (!this->value) this->value.reset(new T());
    return static_cast<T*>(this->value.get());
  }
  void Adopt(T* message) { this->value.reset(message); }
  void Read(const WireField& from, const Encoded& within) override { BytesCodec<T>::Read(from, within, Mutable()); }
  void WriteTo(WireWriter* out) const override { this->WriteOne(*this->value, out); }
};

// Reads numbers packed or one by one, and writes them packed.
template <class T>
struct NumbersField final : FieldOf<RepeatedField<T>, NumberCodec<T>> {
  typedef NumberCodec<T> Codec;
  static const bool kFixed = std::is_floating_point<T>::value;

  NumbersField(Message* message, int field_number) : FieldOf<RepeatedField<T>, Codec>(message, field_number) {}
  bool Accepts(int wire_type) const override { return wire_type == Codec::kWire || wire_type == kBytesWire; }
  bool IsValid(const WireField& from, int) const override {
    if (kFixed) return from.size % sizeof(T) == 0;
    uint64_t bits = 0;
    for (WireReader reader(from.data, from.size); !reader.done();) {
      if (!reader.Varint(&bits)) return false;
    }
    return true;
  }
  void Read(const WireField& from, const Encoded&) override {
    RepeatedField<T>& items = this->value;
    if (kFixed && from.size != 0) {
      const int start = items.size();
      items.Resize(start + static_cast<int>(from.size / sizeof(T)), T());
      std::memcpy(items.Mutable(start), from.data, from.size);
      return;
    }
    uint64_t bits = 0;
    for (WireReader reader(from.data, from.size); reader.Varint(&bits);) items.Add(static_cast<T>(bits));
  }
  void WriteTo(WireWriter* out) const override {
    if (this->value.empty()) return;
    out->Tag(this->number, kBytesWire);
    const Packed packed = {&this->value};
    out->Nested(packed);
  }

 private:
  struct Packed {
    const RepeatedField<T>* items;
    void WriteTo(WireWriter* out) const {
      if (kFixed) return out->Raw(items->data(), static_cast<size_t>(items->size()) * sizeof(T));
      for (const T item : *items) Codec::Write(item, out);
    }
  };
};

// Strings or messages.
template <class T>
struct ObjectsField final : FieldOf<RepeatedPtrField<T>, BytesCodec<T>> {
  ObjectsField(Message* message, int field_number)
      : FieldOf<RepeatedPtrField<T>, BytesCodec<T>>(message, field_number) {}
  void Read(const WireField& from, const Encoded& within) override {
    BytesCodec<T>::Read(from, within, this->value.Add());
  }
  void WriteTo(WireWriter* out) const override {
    for (const T& item : this->value) this->WriteOne(item, out);
  }
};

// An entry of a map is a message whose field 1 is the key and 2 the value.
template <class T, class Codec>
struct EntryCodec {
  enum { kWire = kBytesWire };
  static bool IsValid(const WireField& from, int depth) {
    WireField part;
    for (WireReader reader(from.data, from.size); !reader.done();) {
      if (!reader.Next(&part) || (IsValue(part) && !Codec::IsValid(part, depth))) return false;
    }
    return true;
  }
  static void Read(const WireField& from, const Encoded& within, Map<std::string, T>* map) {
    std::string key;
    T value = T();
    WireField part;
    for (WireReader reader(from.data, from.size); reader.Next(&part);) {
      if (part.number == 1 && part.type == kBytesWire) key.assign(part.data, part.size);
      if (IsValue(part)) Codec::Read(part, within, &value);
    }
    (*map)[key] = value;
  }
  static void Write(const std::pair<const std::string, T>& pair, WireWriter* out) {
    const Entry entry = {&pair};
    out->Nested(entry);
  }

 private:
  static bool IsValue(const WireField& part) { return part.number == 2 && part.type == Codec::kWire; }
  struct Entry {
    const std::pair<const std::string, T>* pair;
    void WriteTo(WireWriter* out) const {
      out->Tag(1, kBytesWire);
      BytesCodec<std::string>::Write(pair->first, out);
      out->Tag(2, Codec::kWire);
      Codec::Write(pair->second, out);
    }
  };
};

template <class T,
          class Codec =
              EntryCodec<T, typename std::conditional<std::is_class<T>::value, BytesCodec<T>, NumberCodec<T>>::type>>
struct MapField final : FieldOf<Map<std::string, T>, Codec> {
  MapField(Message* message, int field_number) : FieldOf<Map<std::string, T>, Codec>(message, field_number) {}
  void Read(const WireField& from, const Encoded& within) override { Codec::Read(from, within, &this->value); }
  void WriteTo(WireWriter* out) const override {
    for (const auto& pair : this->value) this->WriteOne(pair, out);
  }
};

}  // namespace compat
}  // namespace tensorling

// Each of these leaves the access `public`.

#define TL_PROTO_TYPE(Class, full_name)                          \
 public:                                                         \
  Class() {}                                                     \
  std::string GetTypeName() const override { return full_name; } \
  static const Class& default_instance() { return ::tensorling::compat::DefaultInstance<Class>(); }

// `members` has a bit for the number of each field in the oneof, and `Case` is an enum of those numbers.
#define TL_PROTO_ONEOF(Case, name, members)                  \
 protected:                                                  \
  uint32_t OneofMembers() const override { return members; } \
                                                             \
 public:                                                     \
  Case name##_case() const { return static_cast<Case>(OneofCase()); }

// Fields are mutable since a constant message decodes them too.
#define TL_PROTO_FIELD(Kind, name, number)                  \
 private:                                                   \
  mutable ::tensorling::compat::Kind name##_{this, number}; \
                                                            \
 public:                                                    \
  void clear_##name() { ClearField(&name##_); }

#define TL_PROTO_OPTIONAL(Kind, name, number) \
  TL_PROTO_FIELD(Kind, name, number)          \
  bool has_##name() const { return ToRead(name##_).present; }

#define TL_PROTO_REPEATED(Kind, Container, name, number)                                \
  TL_PROTO_FIELD(Kind, name, number)                                                    \
  const ::tensorling::compat::Container& name() const { return ToRead(name##_).value; } \
  ::tensorling::compat::Container* mutable_##name() { return &ToWrite(name##_).value; } \
  int name##_size() const { return name().size(); }

#define TL_PROTO_NUMBER_OR(Type, name, number, fallback)                                   \
  TL_PROTO_OPTIONAL(SingleField<Type>, name, number)                                       \
  Type name() const { return has_##name() ? name##_.value : static_cast<Type>(fallback); } \
  void set_##name(Type tl_value) { ToWrite(name##_).value = tl_value; }
#define TL_PROTO_NUMBER(Type, name, number) TL_PROTO_NUMBER_OR(Type, name, number, 0)

#define TL_PROTO_STRING(name, number)                                         \
  TL_PROTO_OPTIONAL(StringField, name, number)                                \
  const std::string& name() const { return ToRead(name##_).value; }           \
  std::string* mutable_##name() { return &ToWrite(name##_).value; }           \
  void set_##name(std::string tl_value) { mutable_##name()->swap(tl_value); } \
  void set_##name(const void* tl_data, size_t tl_size) {                      \
    mutable_##name()->assign(static_cast<const char*>(tl_data), tl_size);     \
  }

#define TL_PROTO_MESSAGE(Type, name, number)                    \
  TL_PROTO_OPTIONAL(MessageField<Type>, name, number)           \
  const Type& name() const { return ToRead(name##_).Get(); }    \
  Type* mutable_##name() { return ToWrite(name##_).Mutable(); } \
  void set_allocated_##name(Type* tl_value) { tl_value ? ToWrite(name##_).Adopt(tl_value) : clear_##name(); }

#define TL_PROTO_NUMBERS(Type, name, number)                                                  \
  TL_PROTO_REPEATED(NumbersField<Type>, RepeatedField<Type>, name, number)                    \
  Type name(int tl_index) const { return name().Get(tl_index); }                              \
  void set_##name(int tl_index, Type tl_value) { mutable_##name()->Set(tl_index, tl_value); } \
  void add_##name(Type tl_value) { mutable_##name()->Add(tl_value); }

#define TL_PROTO_MESSAGES(Type, name, number)                                        \
  TL_PROTO_REPEATED(ObjectsField<Type>, RepeatedPtrField<Type>, name, number)        \
  const Type& name(int tl_index) const { return name().Get(tl_index); }              \
  Type* mutable_##name(int tl_index) { return mutable_##name()->Mutable(tl_index); } \
  Type* add_##name() { return mutable_##name()->Add(); }

#define TL_PROTO_STRINGS(name, number)                                                              \
  TL_PROTO_MESSAGES(std::string, name, number)                                                      \
  void set_##name(int tl_index, std::string tl_value) { mutable_##name(tl_index)->swap(tl_value); } \
  void add_##name(std::string tl_value) { add_##name()->swap(tl_value); }                           \
  void add_##name(const void* tl_data, size_t tl_size) {                                            \
    add_##name()->assign(static_cast<const char*>(tl_data), tl_size);                               \
  }

// Keys are strings, and the type of the values must be complete.
#define TL_PROTO_MAP(Type, name, number)                                                             \
  TL_PROTO_FIELD(MapField<Type>, name, number)                                                       \
  const ::tensorling::compat::Map<std::string, Type>& name() const { return ToRead(name##_).value; } \
  ::tensorling::compat::Map<std::string, Type>* mutable_##name() { return &ToWrite(name##_).value; } \
  int name##_size() const { return static_cast<int>(name().size()); }

#endif
