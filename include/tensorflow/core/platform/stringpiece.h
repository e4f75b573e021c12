// A view of characters, with the members of both TensorFlow 1's StringPiece and std::string_view.
#ifndef TENSORFLOW_CORE_PLATFORM_STRINGPIECE_H_
#define TENSORFLOW_CORE_PLATFORM_STRINGPIECE_H_

#include <algorithm>
#include <cstring>
#include <ostream>
#include <string>
#include <type_traits>

#include "tensorflow/core/platform/macros.h"

namespace tensorflow {

class StringPiece {
 public:
  typedef char value_type;
  typedef std::char_traits<char> traits_type;
  typedef size_t size_type;
  typedef const char* iterator;
  typedef const char* const_iterator;
  enum : size_t { npos = static_cast<size_t>(-1) };

  TL_CONSTEXPR StringPiece() : data_(""), size_(0) {}
  TL_CONSTEXPR StringPiece(const char* data, size_t size) : data_(data), size_(size) {}
#if defined(__GNUC__) || defined(TL_CXX17)
  constexpr StringPiece(const char* text) : data_(text ? text : ""), size_(text ? __builtin_strlen(text) : 0) {}
#else
  StringPiece(const char* text) : data_(text ? text : ""), size_(text ? std::strlen(text) : 0) {}
#endif
  // From a string, or from anyone's view of one.
  template <class Text, class = typename std::enable_if<std::is_same<typename Text::traits_type, traits_type>::value &&
                                                        std::is_same<typename Text::value_type, char>::value>::type>
  StringPiece(const Text& text) : data_(text.data()), size_(text.size()) {}

  template <class View, class = typename std::enable_if<std::is_same<typename View::traits_type, traits_type>::value &&
                                                        std::is_trivially_destructible<View>::value>::type>
  operator View() const {
    return View(data_, size_);
  }
  explicit operator std::string() const { return ToString(); }
  std::string ToString() const { return std::string(begin(), end()); }

  const char* data() const { return data_; }
  size_t size() const { return size_; }
  size_t length() const { return size_; }
  bool empty() const { return size_ == 0; }
  const char* begin() const { return data_; }
  const char* end() const { return data_ + size_; }
  const char& operator[](size_t i) const { return data_[i]; }
  const char& front() const { return data_[0]; }
  const char& back() const { return data_[size_ - 1]; }

  void clear() { *this = StringPiece(); }
  void remove_prefix(size_t count) { *this = substr(count); }
  void remove_suffix(size_t count) { size_ -= count; }
  StringPiece substr(size_t start, size_t count = npos) const {
    start = (std::min)(start, size_);
    return StringPiece(data_ + start, (std::min)(count, size_ - start));
  }

  int compare(StringPiece other) const {
    const int order = traits_type::compare(data_, other.data_, (std::min)(size_, other.size_));
    return order != 0 ? order : (size_ > other.size_) - (size_ < other.size_);
  }
  bool starts_with(StringPiece start) const { return substr(0, start.size_) == start; }
  bool ends_with(StringPiece tail) const { return size_ >= tail.size_ && substr(size_ - tail.size_) == tail; }
  bool contains(StringPiece part) const { return find(part) != npos; }
  bool Consume(StringPiece start) {
    if (!starts_with(start)) return false;
    remove_prefix(start.size_);
    return true;
  }

  size_t find(StringPiece part, size_t from = 0) const {
    if (from > size_) return npos;
    return part.empty() ? from : PlaceOf(std::search(begin() + from, end(), part.begin(), part.end()));
  }
  size_t find(char letter, size_t from = 0) const { return find(StringPiece(&letter, 1), from); }
  size_t rfind(StringPiece part) const {
    return part.empty() ? size_ : PlaceOf(std::find_end(begin(), end(), part.begin(), part.end()));
  }
  size_t rfind(char letter) const { return rfind(StringPiece(&letter, 1)); }
  size_t find_first_of(StringPiece letters, size_t from = 0) const {
    return PlaceOf(std::find_first_of(substr(from).begin(), end(), letters.begin(), letters.end()));
  }
  size_t find_last_of(StringPiece letters) const {
    size_t i = size_;
    while (i > 0 && letters.find(data_[i - 1]) == npos) --i;
    return i - 1;
  }

  friend bool operator==(StringPiece a, StringPiece b) { return a.size_ == b.size_ && a.compare(b) == 0; }
  friend bool operator!=(StringPiece a, StringPiece b) { return !(a == b); }
  friend bool operator<(StringPiece a, StringPiece b) { return a.compare(b) < 0; }
  friend std::ostream& operator<<(std::ostream& out, StringPiece text) { return out << text.ToString(); }

 private:
  size_t PlaceOf(const char* found) const { return found == end() ? size_t(npos) : static_cast<size_t>(found - data_); }

  const char* data_;
  size_t size_;
};

}  // namespace tensorflow

namespace tensorling {
namespace abseil_names {
typedef ::tensorflow::StringPiece string_view;
}
}  // namespace tensorling

#endif
