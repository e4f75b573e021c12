// The containers of a message's fields, with the member names of protobuf's.
#ifndef TENSORLING_COMPAT_CONTAINERS_H_
#define TENSORLING_COMPAT_CONTAINERS_H_

#include <cstddef>
#include <iterator>
#include <map>
#include <memory>
#include <type_traits>
#include <utility>
#include <vector>

namespace tensorling {
namespace compat {

// Numbers, side by side in memory. An index out of range throws std::out_of_range, here and below.
template <class T>
class RepeatedField {
 public:
  typedef T value_type;
  typedef T* iterator;
  typedef const T* const_iterator;

  RepeatedField() {}
  template <class Iterator>
  RepeatedField(Iterator first, Iterator last) : items_(first, last) {}

  int size() const { return static_cast<int>(items_.size()); }
  bool empty() const { return items_.empty(); }
  const T* data() const { return reinterpret_cast<const T*>(items_.data()); }
  T* mutable_data() { return reinterpret_cast<T*>(items_.data()); }
  const T* begin() const { return data(); }
  const T* end() const { return data() + items_.size(); }
  T* begin() { return mutable_data(); }
  T* end() { return mutable_data() + items_.size(); }

  const T& Get(int i) const { return reinterpret_cast<const T&>(items_.at(static_cast<size_t>(i))); }
  T* Mutable(int i) { return const_cast<T*>(&Get(i)); }
  const T& at(int i) const { return Get(i); }
  const T& operator[](int i) const { return Get(i); }
  T& operator[](int i) { return *Mutable(i); }
  void Set(int i, T value) { *Mutable(i) = value; }

  void Add(T value) { items_.push_back(value); }
  template <class Iterator>
  void Add(Iterator first, Iterator last) {
    items_.insert(items_.end(), first, last);
  }
  void Reserve(int count) { items_.reserve(static_cast<size_t>(count)); }
  void Resize(int count, T value) { items_.resize(static_cast<size_t>(count), value); }
  void Truncate(int count) { Resize(count, T()); }
  void RemoveLast() { items_.pop_back(); }
  void Clear() { items_.clear(); }
  void CopyFrom(const RepeatedField& other) { *this = other; }
  void MergeFrom(const RepeatedField& other) { Add(other.begin(), other.end()); }
  void Swap(RepeatedField* other) { items_.swap(other->items_); }

 private:
  // std::vector<bool> has no data().
  std::vector<typename std::conditional<std::is_same<T, bool>::value, unsigned char, T>::type> items_;
};

// Walks over pointers, and gives what they point to.
template <class T>
class PointeeIterator {
 public:
  typedef std::random_access_iterator_tag iterator_category;
  typedef typename std::remove_const<T>::type value_type;
  typedef std::ptrdiff_t difference_type;
  typedef T* pointer;
  typedef T& reference;

  explicit PointeeIterator(const std::unique_ptr<value_type>* place = nullptr) : place_(place) {}
  template <class Other, class = typename std::enable_if<std::is_same<const Other, T>::value>::type>
  PointeeIterator(const PointeeIterator<Other>& other) : place_(other.place()) {}
  const std::unique_ptr<value_type>* place() const { return place_; }

  T& operator*() const { return **place_; }
  T* operator->() const { return place_->get(); }
  T& operator[](difference_type n) const { return *place_[n]; }
  PointeeIterator operator+(difference_type n) const { return PointeeIterator(place_ + n); }
  PointeeIterator operator-(difference_type n) const { return PointeeIterator(place_ - n); }
  PointeeIterator& operator+=(difference_type n) { return *this = *this + n; }
  PointeeIterator& operator-=(difference_type n) { return *this = *this - n; }
  PointeeIterator& operator++() { return *this += 1; }
  PointeeIterator& operator--() { return *this -= 1; }
  PointeeIterator operator++(int) { return PointeeIterator(place_++); }
  PointeeIterator operator--(int) { return PointeeIterator(place_--); }
  friend difference_type operator-(PointeeIterator a, PointeeIterator b) { return a.place_ - b.place_; }
  friend bool operator==(PointeeIterator a, PointeeIterator b) { return a.place_ == b.place_; }
  friend bool operator!=(PointeeIterator a, PointeeIterator b) { return a.place_ != b.place_; }
  friend bool operator<(PointeeIterator a, PointeeIterator b) { return a.place_ < b.place_; }

 private:
  const std::unique_ptr<value_type>* place_;
};

// Strings or messages, which stay where they are as more are added.
template <class T>
class RepeatedPtrField {
 public:
  typedef T value_type;
  typedef PointeeIterator<T> iterator;
  typedef PointeeIterator<const T> const_iterator;

  RepeatedPtrField() {}
  RepeatedPtrField(const RepeatedPtrField& other) { MergeFrom(other); }
  template <class Iterator>
  RepeatedPtrField(Iterator first, Iterator last) {
    for (; first != last; ++first) *Add() = *first;
  }
  RepeatedPtrField& operator=(RepeatedPtrField other) {
    Swap(&other);
    return *this;
  }

  int size() const { return static_cast<int>(items_.size()); }
  bool empty() const { return items_.empty(); }
  const_iterator begin() const { return const_iterator(items_.data()); }
  const_iterator end() const { return begin() + size(); }
  const_iterator cbegin() const { return begin(); }
  const_iterator cend() const { return end(); }
  iterator begin() { return iterator(items_.data()); }
  iterator end() { return begin() + size(); }

  const T& Get(int i) const { return *items_.at(static_cast<size_t>(i)); }
  T* Mutable(int i) { return items_.at(static_cast<size_t>(i)).get(); }
  const T& at(int i) const { return Get(i); }
  const T& operator[](int i) const { return Get(i); }
  T& operator[](int i) { return *Mutable(i); }

  T* Add() {
    items_.push_back(std::unique_ptr<T>(new T()));
    return items_.back().get();
  }
  void Add(const T& value) { *Add() = value; }
  void Reserve(int count) { items_.reserve(static_cast<size_t>(count)); }
  void RemoveLast() { items_.pop_back(); }
  void DeleteSubrange(int start, int count) { items_.erase(items_.begin() + start, items_.begin() + start + count); }
  iterator erase(const_iterator where) { return erase(where, where + 1); }
  iterator erase(const_iterator first, const_iterator last) {
    const int start = static_cast<int>(first - cbegin());
    DeleteSubrange(start, static_cast<int>(last - first));
    return begin() + start;
  }
  void SwapElements(int i, int j) { items_.at(static_cast<size_t>(i)).swap(items_.at(static_cast<size_t>(j))); }
  void Clear() { items_.clear(); }
  void CopyFrom(const RepeatedPtrField& other) { *this = other; }
  void MergeFrom(const RepeatedPtrField& other) {
    for (int i = 0, count = other.size(); i < count; ++i) Add(other.Get(i));
  }
  void Swap(RepeatedPtrField* other) { items_.swap(other->items_); }

 private:
  std::vector<std::unique_ptr<T>> items_;
};

template <class Key, class Value>
class Map : public std::map<Key, Value> {
 public:
  bool contains(const Key& key) const { return this->count(key) != 0; }
};

}  // namespace compat
}  // namespace tensorling

#endif
