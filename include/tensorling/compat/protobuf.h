// The names of protobuf that programs use with the messages of the stand-ins. The real protobuf hides them.
#ifndef TENSORLING_COMPAT_PROTOBUF_H_
#define TENSORLING_COMPAT_PROTOBUF_H_

#include <algorithm>
#include <cerrno>
#include <cstdio>

#include "tensorling/compat/fields.h"

#ifdef _WIN32
#include <io.h>
#else
#include <unistd.h>
#endif

namespace tensorling {
namespace protobuf_names {

using compat::Map;
using compat::RepeatedField;
using compat::RepeatedPtrField;
typedef std::int32_t int32;
typedef std::int64_t int64;
typedef std::uint32_t uint32;
typedef std::uint64_t uint64;

// These streams can only be parsed, and all at once.
namespace io {

class ZeroCopyInputStream {
 public:
  virtual ~ZeroCopyInputStream() {}
  virtual bool ReadAll(std::string* bytes) = 0;
};

class ArrayInputStream : public ZeroCopyInputStream {
 public:
  ArrayInputStream(const void* data, int size, int = -1) : data_(static_cast<const char*>(data)), size_(size) {}
  bool ReadAll(std::string* bytes) override {
    if (size_ > 0) bytes->assign(data_, static_cast<size_t>(size_));
    return size_ >= 0;
  }

 private:
  const char* data_;
  int size_;
};

class IstreamInputStream : public ZeroCopyInputStream {
 public:
  explicit IstreamInputStream(std::istream* in, int = -1) : in_(in) {}
  bool ReadAll(std::string* bytes) override { return compat::ReadToEnd(in_, bytes); }

 private:
  std::istream* in_;
};

class FileInputStream : public ZeroCopyInputStream {
 public:
  explicit FileInputStream(int descriptor, int = -1) : descriptor_(descriptor) {}
  bool ReadAll(std::string* bytes) override {
    for (char block[16384];;) {
#ifdef _WIN32
      const auto size = ::_read(descriptor_, block, sizeof block);
#else
      const auto size = ::read(descriptor_, block, sizeof block);
#endif
      if (size > 0) bytes->append(block, static_cast<size_t>(size));
      if (size == 0 || (size < 0 && errno != EINTR)) return size == 0;
    }
  }

 private:
  int descriptor_;
};

class CodedInputStream {
 public:
  explicit CodedInputStream(ZeroCopyInputStream* in) : in_(in) {}
  void SetTotalBytesLimit(int, int = 0) {}
  bool ReadAll(std::string* bytes) { return in_->ReadAll(bytes); }

 private:
  ZeroCopyInputStream* in_;
};

}  // namespace io

class Message : public compat::Message {
 public:
  std::string DebugString() const {
    std::string text;
    const std::string cause = WriteText(&text);
    return cause.empty() ? text : cause;
  }
  std::string Utf8DebugString() const { return DebugString(); }
  std::string ShortDebugString() const {
    std::string text;
    for (const char letter : DebugString()) {
      const bool is_indent = letter == ' ' && !text.empty() && text.back() == '\n';
      if (!is_indent) text += letter;
    }
    std::replace(text.begin(), text.end(), '\n', ' ');
    return text.substr(0, text.size() - 1);
  }
  void PrintDebugString() const { std::fputs(DebugString().c_str(), stdout); }

  bool ParseFromCodedStream(io::CodedInputStream* in) { return ParseAll(in); }
  bool ParseFromZeroCopyStream(io::ZeroCopyInputStream* in) { return ParseAll(in); }
  bool ParsePartialFromString(std::string bytes) { return ParseFromString(std::move(bytes)); }
  bool SerializePartialToOstream(std::ostream* out) const { return SerializeToOstream(out); }

  // ---- Not in protobuf ----

  // The library has the text form. These give the cause of a failure, and else nothing.
  virtual std::string WriteText(std::string* text) const = 0;
  virtual std::string ReadText(const char* text, size_t size) = 0;

 private:
  template <class Stream>
  bool ParseAll(Stream* in) {
    std::string bytes;
    return in->ReadAll(&bytes) && ParseFromString(std::move(bytes));
  }
};
typedef Message MessageLite;

struct TextFormat {
  template <class Text>
  static bool ParseFromString(const Text& text, Message* message) {
    const std::string cause = message->ReadText(text.data(), text.size());
    if (!cause.empty()) std::fprintf(stderr, "%s\n", cause.c_str());
    return cause.empty();
  }
  static bool ParseFromString(const char* text, Message* message) {
    return ParseFromString(std::string(text), message);
  }
  static bool Parse(io::ZeroCopyInputStream* in, Message* message) {
    std::string text;
    return in->ReadAll(&text) && ParseFromString(text, message);
  }
  static bool PrintToString(const Message& message, std::string* text) { return message.WriteText(text).empty(); }
};

}  // namespace protobuf_names
}  // namespace tensorling

namespace google {
namespace protobuf {
using namespace ::tensorling::protobuf_names;
}
}  // namespace google

#endif
