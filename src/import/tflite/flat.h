// FlatBuffers, read by field number. Each access is checked against the file's bounds, and fails with an Error.
#pragma once

#include <cstring>
#include <memory>
#include <span>
#include <string_view>
#include <type_traits>
#include <vector>

#include "base/file.h"
#include "graph/tensor.h"

namespace flatbuffers {
class Verifier;
}

namespace tl::tflite {

class FlatFile;

// A table that is absent is false, and all its fields have their defaults.
class Table {
 public:
  Table() = default;
  explicit operator bool() const { return file_ != nullptr; }

  // T is the field's type in the schema. Most enums are int8_t.
  template <class T>
  T Get(int field, T fallback = {}) const {
    if constexpr (std::is_same_v<T, bool>) {
      return Get<uint8_t>(field, fallback) != 0;
    } else {
      if (const std::byte* stored = Find(field, sizeof(T))) std::memcpy(&fallback, stored, sizeof(T));
      return fallback;
    }
  }

  template <class T>
  std::vector<T> List(int field) const {
    const std::span<const std::byte> stored = Elements(field, sizeof(T), true);
    std::vector<T> list(stored.size() / sizeof(T));
    CopyBytes(list.data(), stored.data(), std::ssize(stored));
    return list;
  }

  bool Has(int field) const { return Find(field, 1) != nullptr; }
  int FirstSetFrom(int field) const;  // -1 if no field from there on is set.
  std::span<const std::byte> Blob(int field) const { return Elements(field, 1, false); }
  std::string_view String(int field) const;
  Table Child(int field) const;
  std::vector<Table> Children(int field) const;

 private:
  friend class FlatFile;
  Table(FlatFile& file, const std::byte* start);

  const std::byte* Find(int field, size_t bytes) const;
  std::span<const std::byte> Elements(int field, size_t element_bytes, bool will_copy) const;

  FlatFile* file_ = nullptr;
  const std::byte* start_ = nullptr;
};

class FlatFile {
 public:
  explicit FlatFile(const Bytes& bytes);
  ~FlatFile();
  FlatFile(const FlatFile&) = delete;
  FlatFile& operator=(const FlatFile&) = delete;

  Table Root();
  const std::shared_ptr<void>& owner() const { return bytes_.owner; }

  // A vector of bytes in `table`, or the range of the file that two other fields give, as in files above 2 GB.
  std::span<const std::byte> Payload(const Table& table, int inline_field, int offset_field, int size_field) const;

  // Accounts for bytes that are about to be made from the file. Tables and buffers can be shared and tensors can be
  // sparse, so without a bound a small file could cost any amount of time and memory.
  void Spend(int64_t bytes);

 private:
  friend class Table;

  const std::byte* Follow(const std::byte* offset) const;
  void Expect(bool sound) const;

  Bytes bytes_;
  std::unique_ptr<flatbuffers::Verifier> verifier_;
  int64_t spent_ = 0;
};

}  // namespace tl::tflite
