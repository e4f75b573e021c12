#include "import/proto/wire.h"

#include <cstring>
#include <string>

#include "base/error.h"

namespace tl::proto {
namespace {

using protozero::pbf_wire_type;

template <class Read>
auto Guarded(Read read) {
  try {
    return read();
  } catch (const protozero::end_of_buffer_exception&) {
    Invalid("a field runs past the end: the file is cut off or damaged");
  } catch (const protozero::exception& error) {
    Invalid("it is not a valid protocol buffer ({})", error.what());
  }
}

template <class T>
void AppendPacked(std::string_view bytes, std::vector<T>& list) {
  Require(bytes.size() % sizeof(T) == 0, "a list of {}-byte numbers has {} bytes", sizeof(T), bytes.size());
  if (bytes.empty()) return;
  const size_t old_size = list.size();
  list.resize(old_size + bytes.size() / sizeof(T));
  std::memcpy(&list[old_size], bytes.data(), bytes.size());
}

}  // namespace

Bytes Own(std::string bytes) {
  const auto owner = std::make_shared<std::string>(std::move(bytes));
  return {std::as_bytes(std::span(*owner)), owner};
}

template <class Read>
auto Reader::Take(pbf_wire_type type, Read read) {
  Require(unread_ && reader_.wire_type() == type, "field {} of a message has wire type {}, expected {}", number(),
          static_cast<int>(reader_.wire_type()), static_cast<int>(type));
  unread_ = false;
  return Guarded(read);
}

bool Reader::Next() {
  return Guarded([&] {
    if (unread_) reader_.skip();
    unread_ = reader_.next();
    number_ = reader_.tag();
    return unread_;
  });
}

int64_t Reader::Integer() {
  return Take(pbf_wire_type::varint, [&] { return reader_.get_int64(); });
}

uint32_t Reader::Fixed32() {
  return Take(pbf_wire_type::fixed32, [&] { return reader_.get_fixed32(); });
}

float Reader::Float() {
  return Take(pbf_wire_type::fixed32, [&] { return reader_.get_float(); });
}

double Reader::Double() {
  return Take(pbf_wire_type::fixed64, [&] { return reader_.get_double(); });
}

std::string_view Reader::Text() {
  const protozero::data_view view = Take(pbf_wire_type::length_delimited, [&] { return reader_.get_view(); });
  return {view.data(), view.size()};
}

void Reader::AppendTo(std::vector<int64_t>& integers) {
  if (!has_length()) return integers.push_back(Integer());
  Take(pbf_wire_type::length_delimited, [&] {
    for (const int64_t integer : reader_.get_packed_int64()) integers.push_back(integer);
  });
}

void Reader::AppendTo(std::vector<float>& floats) {
  has_length() ? AppendPacked(Text(), floats) : floats.push_back(Float());
}

void Reader::AppendTo(std::vector<double>& doubles) {
  has_length() ? AppendPacked(Text(), doubles) : doubles.push_back(Double());
}

std::string_view TextField(std::string_view message, uint32_t number) {
  std::string_view text;
  for (Reader field(message); field.Next();) {
    if (field.number() == number) text = field.Text();
  }
  return text;
}

std::vector<std::string_view> TextFields(std::string_view message, uint32_t number) {
  std::vector<std::string_view> texts;
  for (Reader field(message); field.Next();) {
    if (field.number() == number) texts.push_back(field.Text());
  }
  return texts;
}

int64_t IntegerField(std::string_view message, uint32_t number) {
  int64_t integer = 0;
  for (Reader field(message); field.Next();) {
    if (field.number() == number) integer = field.Integer();
  }
  return integer;
}

std::map<std::string_view, std::string_view> MapField(std::string_view message, uint32_t number) {
  std::map<std::string_view, std::string_view> map;
  for (const std::string_view entry : TextFields(message, number)) map[TextField(entry, 1)] = TextField(entry, 2);
  return map;
}

uint64_t TakeVarint(std::string_view& bytes) {
  const char* next = bytes.data();
  const uint64_t number = Guarded([&] { return protozero::decode_varint(&next, bytes.data() + bytes.size()); });
  bytes.remove_prefix(next - bytes.data());
  return number;
}

std::string_view TakeBytes(std::string_view& bytes, uint64_t count) {
  Require(count <= bytes.size(), "{} bytes are needed where {} are left: the file is cut off or damaged", count,
          bytes.size());
  const std::string_view taken = bytes.substr(0, static_cast<size_t>(count));
  bytes.remove_prefix(taken.size());
  return taken;
}

}  // namespace tl::proto
