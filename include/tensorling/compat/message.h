// The base of the stand-ins for protobuf messages. fields.h declares their fields.
//
// Parsing checks all of the bytes and keeps them. A message decodes its own fields when one is first asked for, and
// until it is changed it still is those bytes: copying it, or handing it to the library, then copies none of them.
#ifndef TENSORLING_COMPAT_MESSAGE_H_
#define TENSORLING_COMPAT_MESSAGE_H_

#include <atomic>
#include <istream>
#include <ostream>
#include <string>

#include "tensorling/compat/wire.h"

namespace tensorling {
namespace compat {

inline bool ReadToEnd(std::istream* in, std::string* bytes) {
  char block[16384];
  while (in->read(block, sizeof block).gcount() > 0) bytes->append(block, static_cast<size_t>(in->gcount()));
  return in->eof() && !in->bad();
}

class Message;

// The fields of a message form a list, linked by their distances from it, so that a copy of the links is valid too.
class Field {
 public:
  inline Field(Message* message, int field_number);
  Field(const Field& other) : number(other.number), present(false), next_(other.next_) {}
  Field& operator=(const Field&) { return *this; }  // Values are copied by Message, as bytes.

  // A value of another wire type than the field's is kept among the unknown ones.
  virtual bool Accepts(int wire_type) const = 0;
  virtual bool IsValid(const WireField& value, int depth) const = 0;
  virtual void Read(const WireField& value, const Encoded& within) = 0;
  virtual void WriteTo(WireWriter* out) const = 0;
  virtual void Reset() = 0;

  const int number;
  bool present;

 protected:
  ~Field() {}

 private:
  friend class Message;
  int next_;
};

class Message {
 public:
  Message() : first_(0), last_(0), changed_(false), state_(kDecoded) {}
  Message(const Message& other)
      : first_(other.first_), last_(other.last_), changed_(false), state_(kPending), bytes_(other.Encode()) {}
  Message& operator=(const Message& other) {
    Become(other.Encode());
    return *this;
  }
  virtual ~Message() {}

  virtual std::string GetTypeName() const = 0;
  bool IsInitialized() const { return true; }

  void Clear() { Become(Encoded()); }
  void CopyFrom(const Message& other) { *this = other; }
  void MergeFrom(const Message& other) { Merge(other.Encode()); }
  void Swap(Message* other) {
    const Encoded mine = Encode();
    *this = *other;
    other->Become(mine);
  }

  // A parse that fails leaves the message empty.
  bool ParseFromString(std::string bytes) { return Parse(Encoded(std::move(bytes), true)); }
  bool ParseFromArray(const void* data, int size) {
    return size >= 0 &&
           ParseFromString(size == 0 ? std::string()
                                     : std::string(static_cast<const char*>(data), static_cast<size_t>(size)));
  }
  bool ParseFromIstream(std::istream* in) {
    std::string bytes;
    return ReadToEnd(in, &bytes) && ParseFromString(std::move(bytes));
  }

  size_t ByteSizeLong() const {
    WireWriter counter;
    WriteTo(&counter);
    return counter.size;
  }
  int ByteSize() const { return static_cast<int>(ByteSizeLong()); }
  std::string SerializeAsString() const {
    std::string bytes;
    Serialize(&bytes);
    return bytes;
  }
  template <class String>
  bool SerializeToString(String* bytes) const {
    *bytes = SerializeAsString();
    return true;
  }
  bool SerializeToArray(void* data, int size) const {
    const Encoded bytes = Encode();
    if (size < 0 || bytes.size > static_cast<size_t>(size)) return false;
    if (bytes.size != 0) std::memcpy(data, bytes.data, bytes.size);
    return true;
  }
  bool SerializeToOstream(std::ostream* out) const {
    const Encoded bytes = Encode();
    return out->write(bytes.data, static_cast<std::streamsize>(bytes.size)).good();
  }

  // ---- Not in protobuf ----

  // Parsing and serialising that share the bytes.
  bool Parse(const Encoded& bytes) {
    const bool valid = IsValid(bytes.data, bytes.size, 0);
    Become(valid ? bytes : Encoded());
    return valid;
  }
  Encoded Encode() const {
    if (!changed_) return bytes_;
    std::string bytes;
    const bool foreign = Serialize(&bytes);
    return Encoded(std::move(bytes), foreign);
  }

  bool IsValid(const char* data, size_t size, int depth) const {
    if (depth > kMaxDepth) return false;
    WireField value;
    for (WireReader reader(data, size); !reader.done();) {
      if (!reader.Next(&value)) return false;
      const Field* field = Find(value);
      if (field && !field->IsValid(value, depth + 1)) return false;
    }
    return true;
  }

  // The bytes must be valid.
  void Merge(const Encoded& bytes) {
    if (!changed_ && bytes_.size == 0) return Become(bytes);
    Change();
    bytes_.foreign = bytes_.foreign || bytes.foreign;
    ReadFields(bytes);
  }

  void WriteTo(WireWriter* out) const {
    out->foreign = out->foreign || bytes_.foreign;
    if (!changed_) return out->Raw(bytes_.data, bytes_.size);
    for (const Field* field = At(first_); field; field = At(field->next_)) {
      if (field->present) field->WriteTo(out);
    }
    out->Raw(unknown_.data(), unknown_.size());
  }

 protected:
  // A bit for the number of each field of which only one can be set.
  virtual uint32_t OneofMembers() const { return 0; }
  int OneofCase() const {
    Decode();
    for (const Field* field = At(first_); field; field = At(field->next_)) {
      if (field->present && InOneof(*field)) return field->number;
    }
    return 0;
  }

  // Every accessor reaches its field through one of these.
  template <class F>
  const F& ToRead(const F& field) const {
    Decode();
    return field;
  }
  template <class F>
  F& ToWrite(F& field) {
    Change();
    MakePresent(&field);
    return field;
  }
  void ClearField(Field* field) {
    Change();
    Empty(field);
  }

 private:
  friend class Field;
  enum { kPending, kDecoding, kDecoded, kMaxDepth = 100 };

  Field* At(int distance) const {
    return distance == 0
               ? nullptr
               : reinterpret_cast<Field*>(reinterpret_cast<uintptr_t>(this) + static_cast<uintptr_t>(distance));
  }
  Field* Find(const WireField& value) const {
    Field* field = At(first_);
    while (field && field->number != value.number) field = At(field->next_);
    return field && field->Accepts(value.type) ? field : nullptr;
  }
  bool InOneof(const Field& field) const { return field.number < 32 && (OneofMembers() >> field.number & 1) != 0; }

  static void Empty(Field* field) {
    if (field->present) field->Reset();
    field->present = false;
  }
  void EmptyAll() const {
    for (Field* field = At(first_); field; field = At(field->next_)) Empty(field);
    unknown_.clear();
  }
  void MakePresent(Field* field) const {
    if (!field->present && InOneof(*field)) {
      for (Field* other = At(first_); other; other = At(other->next_)) {
        if (InOneof(*other)) Empty(other);
      }
    }
    field->present = true;
  }

  void Become(Encoded bytes) {
    EmptyAll();
    bytes_ = std::move(bytes);
    changed_ = false;
    state_ = kPending;
  }

  // Several threads may read one message: the first decodes it, and the others wait.
  void Decode() const {
    while (state_.load(std::memory_order_acquire) != kDecoded) {
      int expected = kPending;
      if (!state_.compare_exchange_weak(expected, kDecoding)) continue;
      struct Outcome {
        std::atomic<int>* state;
        int value;
        ~Outcome() { state->store(value); }
      } outcome = {&state_, kPending};
      EmptyAll();  // An earlier attempt may have run out of memory.
      ReadFields(bytes_);
      outcome.value = kDecoded;
    }
  }

  void ReadFields(const Encoded& bytes) const {
    WireReader reader(bytes.data, bytes.size);
    WireField value;
    for (const char* start = bytes.data; reader.Next(&value); start = reader.position()) {
      if (Field* field = Find(value)) {
        MakePresent(field);
        field->Read(value, bytes);
      } else {
        unknown_.append(start, reader.position());
      }
    }
  }

  void Change() {
    if (changed_) return;
    Decode();
    changed_ = true;
    bytes_ = Encoded(nullptr, "", 0, bytes_.foreign);
  }

  // Tells whether any of it is foreign.
  bool Serialize(std::string* bytes) const {
    bytes->reserve(ByteSizeLong());
    WireWriter out(bytes);
    WriteTo(&out);
    return out.foreign;
  }

  int first_;
  int last_;
  bool changed_;
  mutable std::atomic<int> state_;
  Encoded bytes_;
  mutable std::string unknown_;
};

inline Field::Field(Message* message, int field_number) : number(field_number), present(false), next_(0) {
  const int distance = static_cast<int>(reinterpret_cast<uintptr_t>(this) - reinterpret_cast<uintptr_t>(message));
  (message->last_ == 0 ? message->first_ : message->At(message->last_)->next_) = distance;
  message->last_ = distance;
}

}  // namespace compat
}  // namespace tensorling

#endif
