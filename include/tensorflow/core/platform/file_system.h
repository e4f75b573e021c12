// Open files. Env makes them, and they hold the whole of their contents in memory.
#ifndef TENSORFLOW_CORE_PLATFORM_FILE_SYSTEM_H_
#define TENSORFLOW_CORE_PLATFORM_FILE_SYSTEM_H_

#include <cstring>

#include "tensorflow/core/lib/gtl/array_slice.h"
#include "tensorling/compat/tensorflow_call.h"

namespace tensorflow {

struct FileStatistics {
  FileStatistics() : length(-1), is_directory(false) {}
  int64 length;
  bool is_directory;
};

class ReadOnlyMemoryRegion {
 public:
  explicit ReadOnlyMemoryRegion(const ::tensorling::compat::Encoded& contents) : contents_(contents) {}
  const void* data() const { return contents_.data; }
  uint64 length() const { return contents_.size; }

 private:
  ::tensorling::compat::Encoded contents_;
};

class RandomAccessFile {
 public:
  explicit RandomAccessFile(const ::tensorling::compat::Encoded& contents) : contents_(contents) {}

  // Fewer than `count` bytes give OUT_OF_RANGE, and `result` has those that there are.
  template <class View>
  Status Read(uint64 offset, size_t count, View* result, char* scratch) const {
    const size_t start = static_cast<size_t>((std::min)(offset, static_cast<uint64>(contents_.size)));
    const size_t got = (std::min)(count, contents_.size - start);
    if (got != 0) std::memcpy(scratch, contents_.data + start, got);
    *result = View(scratch, got);
    return got == count ? Status() : errors::OutOfRange("The file has only ", got, " of ", count, " bytes there");
  }
  template <class View, class Scratch>
  Status Read(uint64 offset, View& result, Scratch scratch) const {
    return Read(offset, scratch.size(), &result, scratch.data());
  }

 private:
  ::tensorling::compat::Encoded contents_;
};

class WritableFile {
 public:
  WritableFile(const string& path, StringPiece contents) : path_(path), contents_(contents.ToString()), saved_(false) {}
  ~WritableFile() { Flush(); }

  Status Append(StringPiece text) {
    contents_.append(text.data(), text.size());
    saved_ = false;
    return Status();
  }
  Status Flush() {
    if (saved_) return Status();
    const ::tensorling::compat::CallStatus status;
    Tensorling_WriteFile(path_.c_str(), contents_.data(), contents_.size(), status);
    saved_ = status.ok();
    return status.Get();
  }
  Status Sync() { return Flush(); }
  Status Close() { return Flush(); }

 private:
  TF_DISALLOW_COPY_AND_ASSIGN(WritableFile);
  string path_;
  string contents_;
  bool saved_;
};

}  // namespace tensorflow

#endif
