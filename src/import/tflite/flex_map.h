#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <variant>

namespace tl::tflite {

// The options of a custom op: a FlexBuffers map of numbers and strings. Bools count as integers.
class FlexMap {
 public:
  static constexpr int64_t kMaxBytes = 8192;  // Verifying a hostile buffer takes quadratic time.

  explicit FlexMap(std::span<const std::byte> bytes);  // No bytes are an empty map.

  bool Has(std::string_view key) const { return entries_.contains(key); }

  // An Error if the key holds something else, or is absent and has no fallback.
  int64_t Integer(std::string_view key, std::optional<int64_t> fallback = {}) const;
  double Number(std::string_view key, std::optional<double> fallback = {}) const;
  std::string String(std::string_view key) const;

  // Any other key is Unsupported, except for those that begin with "_": they are TensorFlow's annotations.
  void ExpectOnly(std::initializer_list<std::string_view> keys) const;

 private:
  using Entry = std::variant<std::monostate, int64_t, double, std::string>;

  const Entry& At(std::string_view key) const;

  std::map<std::string, Entry, std::less<>> entries_;
};

}  // namespace tl::tflite
