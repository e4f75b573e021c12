// Messages in files. A file that cannot be opened throws; one that cannot be parsed gives false, or with OrDie throws.
// The calls that take or give a cv::Mat need USE_OPENCV.
#ifndef CAFFE_UTIL_IO_H_
#define CAFFE_UTIL_IO_H_

#include "caffe/common.hpp"
#include "caffe/proto/caffe.pb.h"
#include "caffe/util/format.hpp"

#ifdef USE_OPENCV
#include "caffe/detail/opencv.hpp"
#endif

namespace caffe {
namespace detail {

// These give the cause of a failure, and else nothing.
inline string ReadText(const string& path, Message* message) {
  const Encoded text = ReadFile(path);
  const string cause = message->ReadText(text.data, text.size);
  return cause.empty() ? cause : path + ": " + cause;
}

inline string ReadBinary(const string& path, Message* message) {
  const Encoded bytes = ReadFile(path);
  if (message->Parse(bytes)) return string();
  return path + " (" + std::to_string(bytes.size) + " bytes) is not a binary " + message->GetTypeName() +
         ", or is cut off";
}

inline bool Report(const string& cause) {
  LOG_IF(ERROR, !cause.empty()) << cause;
  return cause.empty();
}

inline void Insist(const string& cause) { TL_CAFFE_REQUIRE(cause.empty()) << cause; }

inline void WriteFile(const string& path, const Encoded& bytes) {
  const tl_caffe_bytes lent = Lend(bytes);
  Check(tl_caffe_write_file(path.c_str(), &lent));
}

inline string Decode(int channels, int height, int width, Datum* datum) {
  const tl_caffe_bytes file = {datum->data().data(), datum->data().size()};
  int shape[] = {channels, height, width};
  tl_caffe_bytes* bytes = nullptr;
  if (tl_error* error = tl_caffe_decode_picture(&file, shape, &bytes)) return MessageOf(error);
  const Encoded planes = Adopt(bytes);
  datum->set_data(planes.data, planes.size);
  datum->set_channels(shape[0]);
  datum->set_height(shape[1]);
  datum->set_width(shape[2]);
  datum->set_encoded(false);
  datum->clear_float_data();
  return string();
}

}  // namespace detail

inline bool ReadProtoFromTextFile(const string& path, Message* message) {
  return detail::Report(detail::ReadText(path, message));
}
inline bool ReadProtoFromBinaryFile(const string& path, Message* message) {
  return detail::Report(detail::ReadBinary(path, message));
}
inline void ReadProtoFromTextFileOrDie(const string& path, Message* message) {
  detail::Insist(detail::ReadText(path, message));
}
inline void ReadProtoFromBinaryFileOrDie(const string& path, Message* message) {
  detail::Insist(detail::ReadBinary(path, message));
}

inline void WriteProtoToTextFile(const Message& message, const string& path) {
  string text;
  detail::Insist(message.WriteText(&text));
  detail::WriteFile(path, detail::Encoded(std::move(text), false));
}
inline void WriteProtoToBinaryFile(const Message& message, const string& path) {
  detail::WriteFile(path, message.Encode());
}

// The file's bytes, as an encoded Datum. False if it cannot be read.
inline bool ReadFileToDatum(const string& path, int label, Datum* datum) {
  tl_caffe_bytes* bytes = nullptr;
  if (tl_error* error = tl_caffe_read_file(path.c_str(), &bytes)) return detail::Report(detail::MessageOf(error));
  const detail::Encoded file = detail::Adopt(bytes);
  datum->set_data(file.data, file.size);
  datum->set_label(label);
  datum->set_encoded(true);
  return true;
}
inline bool ReadFileToDatum(const string& path, Datum* datum) { return ReadFileToDatum(path, -1, datum); }

// These decode a JPEG or a PNG, and give false if the Datum was not encoded.
inline bool DecodeDatumNative(Datum* datum) {
  return datum->encoded() && (detail::Insist(detail::Decode(0, 0, 0, datum)), true);
}
inline bool DecodeDatum(Datum* datum, bool is_color) {
  return datum->encoded() && (detail::Insist(detail::Decode(is_color ? 3 : 1, 0, 0, datum)), true);
}

// A JPEG or a PNG, upright and with blue first. It is resized if both sizes are above 0.
inline bool ReadImageToDatum(const string& path, int label, int height, int width, bool is_color, Datum* datum) {
  if (!ReadFileToDatum(path, label, datum)) return false;
  const string cause = detail::Decode(is_color ? 3 : 1, height, width, datum);
  return detail::Report(cause.empty() ? cause : path + ": " + cause);
}
inline bool ReadImageToDatum(const string& path, int label, int height, int width, Datum* datum) {
  return ReadImageToDatum(path, label, height, width, true, datum);
}
inline bool ReadImageToDatum(const string& path, int label, bool is_color, Datum* datum) {
  return ReadImageToDatum(path, label, 0, 0, is_color, datum);
}
inline bool ReadImageToDatum(const string& path, int label, Datum* datum) {
  return ReadImageToDatum(path, label, true, datum);
}

}  // namespace caffe

#endif  // CAFFE_UTIL_IO_H_
