#include "import/tflite/flex_map.h"

#include <flatbuffers/flexbuffers.h>

#include <algorithm>
#include <cmath>

#include "graph/tensor.h"

namespace tl::tflite {

FlexMap::FlexMap(std::span<const std::byte> bytes) {
  if (bytes.empty()) return;
  if (std::ssize(bytes) > kMaxBytes) {
    Unsupported("its custom options have {} bytes, and the limit is {}", bytes.size(), kMaxBytes);
  }
  // The copy is aligned, and the zeros after it end any key and pad any number: the verifier is lax about both.
  std::vector<uint8_t> buffer(bytes.size() + 2 * sizeof(uint64_t));
  CopyBytes(buffer.data(), bytes.data(), std::ssize(bytes));
  std::vector<uint8_t> visited;
  const auto expect = [](bool sound) { Require(sound, "its custom options are not a sound FlexBuffers map"); };
  expect(flexbuffers::VerifyBuffer(buffer.data(), bytes.size(), &visited));
  const flexbuffers::Reference root = flexbuffers::GetRoot(buffer.data(), bytes.size());
  expect(root.IsMap());
  const flexbuffers::TypedVector keys = root.AsMap().Keys();
  const flexbuffers::Vector values = root.AsMap().Values();
  expect(keys.size() == values.size());
  for (size_t i = 0; i < keys.size(); ++i) {
    const flexbuffers::Reference value = values[i];
    Entry& entry = entries_[keys[i].AsKey()];
    if (value.IsIntOrUint() || value.IsBool()) entry = value.AsInt64();
    if (value.IsFloat()) entry = value.AsDouble();
    if (value.IsString()) entry = value.AsString().str();
  }
}

const FlexMap::Entry& FlexMap::At(std::string_view key) const {
  const auto found = entries_.find(key);
  Require(found != entries_.end(), "its option \"{}\" is missing", key);
  return found->second;
}

int64_t FlexMap::Integer(std::string_view key, std::optional<int64_t> fallback) const {
  if (fallback && !Has(key)) return *fallback;
  if (const auto* integer = std::get_if<int64_t>(&At(key))) return *integer;
  const double number = Number(key);
  Require(std::abs(number) < 0x1p53 && number == std::trunc(number), "its option \"{}\" is {}, expected an integer",
          key, number);
  return static_cast<int64_t>(number);
}

double FlexMap::Number(std::string_view key, std::optional<double> fallback) const {
  if (fallback && !Has(key)) return *fallback;
  if (const auto* integer = std::get_if<int64_t>(&At(key))) return static_cast<double>(*integer);
  const auto* number = std::get_if<double>(&At(key));
  if (number == nullptr) Invalid("its option \"{}\" is not a number", key);
  return *number;
}

std::string FlexMap::String(std::string_view key) const {
  const auto* text = std::get_if<std::string>(&At(key));
  if (text == nullptr) Invalid("its option \"{}\" is not a string", key);
  return *text;
}

void FlexMap::ExpectOnly(std::initializer_list<std::string_view> keys) const {
  for (const auto& [key, entry] : entries_) {
    if (!key.starts_with('_') && std::ranges::find(keys, key) == keys.end()) {
      Unsupported("its option \"{}\" is not known", key);
    }
  }
}

}  // namespace tl::tflite
