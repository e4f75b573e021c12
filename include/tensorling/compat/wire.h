// Protobuf's wire format, for message.h.
#ifndef TENSORLING_COMPAT_WIRE_H_
#define TENSORLING_COMPAT_WIRE_H_

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <string>

namespace tensorling {
namespace compat {

// A share of bytes that never change.
struct Encoded {
  Encoded() : data(""), size(0), foreign(false) {}
  Encoded(std::shared_ptr<const void> keeper, const char* start, size_t bytes, bool is_foreign)
      : owner(std::move(keeper)), data(start), size(bytes), foreign(is_foreign) {}
  Encoded(std::string text, bool is_foreign) : foreign(is_foreign) {
    const std::shared_ptr<const std::string> kept = std::make_shared<std::string>(std::move(text));
    owner = kept;
    data = kept->data();
    size = kept->size();
  }

  std::shared_ptr<const void> owner;
  const char* data;
  size_t size;
  bool foreign;  // Some of them were parsed, and not set by the program field by field.
};

enum WireType { kVarintWire = 0, kFixed64Wire = 1, kBytesWire = 2, kFixed32Wire = 5 };

// One occurrence of a field. `data` and `size` are its value alone, without tag or length.
struct WireField {
  int number;
  int type;
  const char* data;
  size_t size;
};

class WireReader {
 public:
  WireReader(const char* data, size_t size) : next_(data), end_(data + size) {}
  bool done() const { return next_ == end_; }
  const char* position() const { return next_; }

  // Each of these is false if the bytes are malformed.
  bool Varint(uint64_t* value) {
    *value = 0;
    for (int shift = 0; shift < 70 && next_ != end_; shift += 7) {
      const unsigned char byte = static_cast<unsigned char>(*next_++);
      *value |= static_cast<uint64_t>(byte & 127) << shift;
      if (byte < 128) return true;
    }
    return false;
  }

  bool Next(WireField* field) {
    uint64_t tag = 0;
    if (!Varint(&tag) || tag < 8 || tag >> 32 != 0) return false;
    field->number = static_cast<int>(tag >> 3);
    field->type = static_cast<int>(tag & 7);
    return Value(field);
  }

  // Reads a value of `field->type` that has no tag.
  bool Value(WireField* field) {
    uint64_t size = field->type == kFixed32Wire ? 4 : 8;
    if (field->type == kVarintWire) {
      field->data = next_;
      if (!Varint(&size)) return false;
    } else {
      if (field->type == kBytesWire ? !Varint(&size) : field->type != kFixed32Wire && field->type != kFixed64Wire)
        return false;
      if (size > static_cast<uint64_t>(end_ - next_)) return false;
      field->data = next_;
      next_ += size;
    }
    field->size = static_cast<size_t>(next_ - field->data);
    return true;
  }

 private:
  const char* next_;
  const char* end_;
};

// Appends to a string, or without one only counts.
class WireWriter {
 public:
  explicit WireWriter(std::string* out = nullptr) : size(0), foreign(false), out_(out) {}

  void Raw(const void* data, size_t bytes) {
    size += bytes;
    if (out_ && bytes != 0) out_->append(static_cast<const char*>(data), bytes);
  }
  void Varint(uint64_t value) {
    unsigned char bytes[10];
    size_t count = 0;
    for (; value >= 128; value >>= 7) bytes[count++] = static_cast<unsigned char>(value | 128);
    bytes[count++] = static_cast<unsigned char>(value);
    Raw(bytes, count);
  }
  void Tag(int number, int type) { Varint(static_cast<uint64_t>(number) << 3 | static_cast<uint64_t>(type)); }

  // Writes the length of what `content.WriteTo` writes, and then that.
  template <class T>
  void Nested(const T& content) {
    WireWriter counter;
    content.WriteTo(&counter);
    Varint(counter.size);
    foreign = foreign || counter.foreign;
    if (out_) return content.WriteTo(this);
    size += counter.size;
  }

  size_t size;
  bool foreign;

 private:
  std::string* out_;
};

}  // namespace compat
}  // namespace tensorling

#endif
