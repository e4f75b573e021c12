// The binary form of protocol buffers. To write one, use protozero::pbf_writer.
#pragma once

#include <map>
#include <protozero/pbf_reader.hpp>
#include <string_view>
#include <vector>

#include "base/file.h"

namespace tl::proto {

inline std::string_view View(const Bytes& bytes) {
  return {reinterpret_cast<const char*>(bytes.view.data()), bytes.view.size()};
}

// A part of `whole` that keeps it alive.
inline Bytes PartOf(const Bytes& whole, std::string_view part) { return {std::as_bytes(std::span(part)), whole.owner}; }

Bytes Own(std::string bytes);

// Steps through the fields of a message, and skips those that are not read:
//
//   for (Reader field(message); field.Next();) {
//     if (field.number() == 1) name = field.Text();
//   }
//
// Bytes that are no message, and a field of another wire type than its reading expects, are an Error.
class Reader {
 public:
  explicit Reader(std::string_view message) : reader_(message.data(), message.size()) {}

  bool Next();
  uint32_t number() const { return number_; }
  bool has_length() const { return reader_.wire_type() == protozero::pbf_wire_type::length_delimited; }

  int64_t Integer();  // Also an enum or a bool.
  uint32_t Fixed32();
  float Float();
  double Double();
  std::string_view Text();  // Also bytes or a message.

  // The elements in one occurrence of a repeated field, packed or not.
  void AppendTo(std::vector<int64_t>& integers);
  void AppendTo(std::vector<float>& floats);
  void AppendTo(std::vector<double>& doubles);

 private:
  template <class Read>
  auto Take(protozero::pbf_wire_type type, Read read);

  protozero::pbf_reader reader_;
  bool unread_ = false;
  uint32_t number_ = 0;  // Without NDEBUG, protozero forgets it once the field is read.
};

// The last occurrence of a field that holds text, bytes or a message. Empty if there is none.
std::string_view TextField(std::string_view message, uint32_t number);
std::vector<std::string_view> TextFields(std::string_view message, uint32_t number);
int64_t IntegerField(std::string_view message, uint32_t number);

// A map from text to text or messages. Writers emit one in any order, and this sorts it.
std::map<std::string_view, std::string_view> MapField(std::string_view message, uint32_t number);

// All the elements of a repeated field of int64_t, float or double.
template <class T>
std::vector<T> NumberFields(std::string_view message, uint32_t number) {
  std::vector<T> list;
  for (Reader field(message); field.Next();) {
    if (field.number() == number) field.AppendTo(list);
  }
  return list;
}

// For formats that use varints outside messages: these take from the front of `bytes`. Too few are an Error.
uint64_t TakeVarint(std::string_view& bytes);
std::string_view TakeBytes(std::string_view& bytes, uint64_t count);

}  // namespace tl::proto
