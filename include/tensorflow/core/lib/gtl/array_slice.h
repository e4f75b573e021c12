// A view of elements that lie side by side.
#ifndef TENSORFLOW_CORE_LIB_GTL_ARRAY_SLICE_H_
#define TENSORFLOW_CORE_LIB_GTL_ARRAY_SLICE_H_

#include <algorithm>
#include <cstddef>
#include <initializer_list>
#include <type_traits>
#include <utility>
#include <vector>

#include "tensorflow/core/platform/macros.h"

namespace tensorling {
namespace abseil_names {

template <class T>
class Span {
 public:
  typedef typename std::remove_const<T>::type value_type;
  typedef T* iterator;
  typedef const T* const_iterator;

  Span() : data_(nullptr), size_(0) {}
  Span(T* data, size_t size) : data_(data), size_(size) {}
  template <size_t N>
  Span(T (&items)[N]) : data_(items), size_(N) {}
  Span(const std::initializer_list<value_type>& items) : Span(items.begin(), items.size()) {}
  template <class Container, class = typename std::enable_if<std::is_same<
                                 typename std::decay<Container>::type::value_type, value_type>::value>::type>
  Span(Container&& items)
      : data_(items.size() != 0 ? &*items.begin() : nullptr), size_(static_cast<size_t>(items.size())) {}

  T* data() const { return data_; }
  size_t size() const { return size_; }
  size_t length() const { return size_; }
  bool empty() const { return size_ == 0; }
  T* begin() const { return data_; }
  T* end() const { return data_ + size_; }
  T& operator[](size_t i) const { return data_[i]; }
  T& front() const { return data_[0]; }
  T& back() const { return data_[size_ - 1]; }
  Span subspan(size_t start, size_t count = static_cast<size_t>(-1)) const {
    start = (std::min)(start, size_);
    return Span(data_ + start, (std::min)(count, size_ - start));
  }

 private:
  T* data_;
  size_t size_;
};

template <class T>
Span<T> MakeSpan(T* data, size_t size) {
  return Span<T>(data, size);
}
template <class Container>
Span<typename Container::value_type> MakeSpan(Container& items) {
  return items;
}
template <class T>
Span<const T> MakeConstSpan(const T* data, size_t size) {
  return Span<const T>(data, size);
}
template <class Container>
Span<const typename Container::value_type> MakeConstSpan(const Container& items) {
  return items;
}

}  // namespace abseil_names
}  // namespace tensorling

namespace tensorflow {
namespace gtl {

template <class T>
using ArraySlice = ::tensorling::abseil_names::Span<const T>;
template <class T>
using MutableArraySlice = ::tensorling::abseil_names::Span<T>;

template <class T, size_t N>
class InlinedVector : public std::vector<T> {
 public:
  InlinedVector() {}
  InlinedVector(std::initializer_list<T> items) : std::vector<T>(items) {}
  explicit InlinedVector(size_t count, const T& value = T()) : std::vector<T>(count, value) {}
  template <class Iterator>
  InlinedVector(Iterator first, Iterator last) : std::vector<T>(first, last) {}
};

}  // namespace gtl
}  // namespace tensorflow

#endif
