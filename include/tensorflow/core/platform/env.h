// Files and the clock. Paths are UTF-8.
#ifndef TENSORFLOW_CORE_PLATFORM_ENV_H_
#define TENSORFLOW_CORE_PLATFORM_ENV_H_

#include <chrono>
#include <vector>

#include "tensorflow/core/platform/file_system.h"
#include "tensorflow/core/platform/path.h"
#include "tensorflow/core/platform/protobuf.h"

namespace tensorling {
namespace compat {

inline tensorflow::Status ReadWholeFile(const std::string& path, Encoded* contents) {
  const CallBuffer buffer;
  const CallStatus status;
  Tensorling_ReadFile(path.c_str(), buffer, status);
  *contents = buffer.Share(true);
  return status.Get();
}

}  // namespace compat
}  // namespace tensorling

namespace tensorflow {

class Env {
 public:
  static Env* Default() {
    static Env env;
    return &env;
  }

  Status Stat(const string& path, FileStatistics* statistics) {
    uint64_t size = 0;
    unsigned char is_folder = 0;
    const ::tensorling::compat::CallStatus status;
    Tensorling_StatFile(path.c_str(), &size, &is_folder, status);
    statistics->length = static_cast<int64>(size);
    statistics->is_directory = is_folder != 0;
    return status.Get();
  }
  Status FileExists(const string& path) {
    FileStatistics statistics;
    return Stat(path, &statistics);
  }
  Status IsDirectory(const string& path) {
    FileStatistics statistics;
    TF_RETURN_IF_ERROR(Stat(path, &statistics));
    return statistics.is_directory ? Status() : errors::FailedPrecondition(path, " is not a folder");
  }
  // uint64 has been both unsigned long and unsigned long long.
  template <class Size>
  Status GetFileSize(const string& path, Size* size) {
    FileStatistics statistics;
    const Status status = Stat(path, &statistics);
    *size = static_cast<Size>(statistics.length);
    return status;
  }

  Status GetChildren(const string& folder, std::vector<string>* names) {
    const ::tensorling::compat::CallBuffer list;
    const ::tensorling::compat::CallStatus status;
    Tensorling_ListFolder(folder.c_str(), list, status);
    *names = str_util::Split(list.text(), '\0', str_util::SkipEmpty());
    return status.Get();
  }

  Status NewRandomAccessFile(const string& path, std::unique_ptr<RandomAccessFile>* file) { return Open(path, file); }
  Status NewReadOnlyMemoryRegionFromFile(const string& path, std::unique_ptr<ReadOnlyMemoryRegion>* region) {
    return Open(path, region);
  }
  Status NewWritableFile(const string& path, std::unique_ptr<WritableFile>* file) {
    file->reset(new WritableFile(path, StringPiece()));
    return (*file)->Flush();
  }
  Status NewAppendableFile(const string& path, std::unique_ptr<WritableFile>* file) {
    ::tensorling::compat::Encoded contents;
    if (FileExists(path).ok()) TF_RETURN_IF_ERROR(::tensorling::compat::ReadWholeFile(path, &contents));
    file->reset(new WritableFile(path, StringPiece(contents.data, contents.size)));
    return (*file)->Flush();
  }

  uint64 NowNanos() const {
    const auto now = std::chrono::system_clock::now().time_since_epoch();
    return static_cast<uint64>(std::chrono::duration_cast<std::chrono::nanoseconds>(now).count());
  }
  uint64 NowMicros() const { return NowNanos() / 1000; }
  uint64 NowSeconds() const { return NowMicros() / 1000000; }

 private:
  template <class File>
  static Status Open(const string& path, std::unique_ptr<File>* file) {
    ::tensorling::compat::Encoded contents;
    TF_RETURN_IF_ERROR(::tensorling::compat::ReadWholeFile(path, &contents));
    file->reset(new File(contents));
    return Status();
  }
};

inline Status ReadFileToString(Env*, const string& path, string* text) {
  ::tensorling::compat::Encoded contents;
  TF_RETURN_IF_ERROR(::tensorling::compat::ReadWholeFile(path, &contents));
  text->assign(contents.data, contents.size);
  return Status();
}

inline Status WriteStringToFile(Env*, const string& path, StringPiece text) {
  const ::tensorling::compat::CallStatus status;
  Tensorling_WriteFile(path.c_str(), text.data(), text.size(), status);
  return status.Get();
}

// The message keeps the bytes that were read, and a session takes them from it as they are.
inline Status ReadBinaryProto(Env*, const string& path, protobuf::Message* message) {
  ::tensorling::compat::Encoded contents;
  TF_RETURN_IF_ERROR(::tensorling::compat::ReadWholeFile(path, &contents));
  if (message->Parse(contents)) return Status();
  return errors::DataLoss(path, " (", contents.size, " bytes) is not a whole binary ", message->GetTypeName(),
                          ". `tensorling info` tells what kind of file it is.");
}

inline Status ReadTextProto(Env*, const string& path, protobuf::Message* message) {
  ::tensorling::compat::Encoded contents;
  TF_RETURN_IF_ERROR(::tensorling::compat::ReadWholeFile(path, &contents));
  const string cause = message->ReadText(contents.data, contents.size);
  return cause.empty() ? Status() : errors::DataLoss(path, ": ", cause);
}

inline Status ReadTextOrBinaryProto(Env* env, const string& path, protobuf::Message* message) {
  return ReadTextProto(env, path, message).ok() ? Status() : ReadBinaryProto(env, path, message);
}

inline Status WriteBinaryProto(Env* env, const string& path, const protobuf::Message& message) {
  const ::tensorling::compat::Encoded bytes = message.Encode();
  return WriteStringToFile(env, path, StringPiece(bytes.data, bytes.size));
}

inline Status WriteTextProto(Env* env, const string& path, const protobuf::Message& message) {
  string text;
  const string cause = message.WriteText(&text);
  return cause.empty() ? WriteStringToFile(env, path, text) : errors::InvalidArgument(cause);
}

}  // namespace tensorflow

#endif
