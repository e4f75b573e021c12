#include "import/tflite/flat.h"

#include <flatbuffers/base.h>
#include <flatbuffers/string.h>
#include <flatbuffers/table.h>
#include <flatbuffers/verifier.h>

#include <algorithm>

#include "base/checked.h"

namespace tl::tflite {
namespace {

using flatbuffers::uoffset_t;
using flatbuffers::voffset_t;

constexpr int64_t kFreeBytes = int64_t{128} << 20;
constexpr int64_t kMaxExpansion = 32;
constexpr int64_t kTableCost = 256;  // About the size of the value or node that a table becomes.
constexpr int kVtableHeader = 2;     // Its own size and the table's come before the fields.

const uint8_t* Raw(const std::byte* bytes) { return reinterpret_cast<const uint8_t*>(bytes); }
const flatbuffers::Table& AsTable(const std::byte* start) {
  return *reinterpret_cast<const flatbuffers::Table*>(start);
}

int FieldCount(const std::byte* table) {
  if (table == nullptr) return 0;
  const int vtable_bytes = flatbuffers::ReadScalar<voffset_t>(AsTable(table).GetVTable());
  return vtable_bytes / static_cast<int>(sizeof(voffset_t)) - kVtableHeader;
}

}  // namespace

Table::Table(FlatFile& file, const std::byte* start) : file_(&file), start_(start) {
  file.Spend(kTableCost);
  file.Expect(file.verifier_->VerifyTableStart(Raw(start)) && file.verifier_->EndTable());
}

const std::byte* Table::Find(int field, size_t bytes) const {
  if (field >= FieldCount(start_)) return nullptr;
  const auto slot = static_cast<voffset_t>((field + kVtableHeader) * sizeof(voffset_t));
  const voffset_t offset = AsTable(start_).GetOptionalFieldOffset(slot);
  if (offset == 0) return nullptr;
  file_->Expect(file_->verifier_->VerifyFieldStruct(Raw(start_), offset, bytes, std::min(bytes, sizeof(uoffset_t))));
  return start_ + offset;
}

int Table::FirstSetFrom(int field) const {
  for (; field < FieldCount(start_); ++field) {
    file_->Spend(sizeof(voffset_t));
    if (Has(field)) return field;
  }
  return -1;
}

std::span<const std::byte> Table::Elements(int field, size_t element_bytes, bool will_copy) const {
  const std::byte* offset = Find(field, sizeof(uoffset_t));
  if (offset == nullptr) return {};
  const std::byte* list = file_->Follow(offset);
  file_->Expect(file_->verifier_->VerifyVectorOrString(Raw(list), element_bytes));
  const std::span elements(list + sizeof(uoffset_t), flatbuffers::ReadScalar<uoffset_t>(list) * element_bytes);
  if (will_copy) file_->Spend(std::ssize(elements));
  return elements;
}

std::string_view Table::String(int field) const {
  const std::span<const std::byte> text = Elements(field, 1, true);
  return text.empty() ? "" : std::string_view(reinterpret_cast<const char*>(text.data()), text.size());
}

Table Table::Child(int field) const {
  const std::byte* offset = Find(field, sizeof(uoffset_t));
  return offset != nullptr ? Table(*file_, file_->Follow(offset)) : Table();
}

std::vector<Table> Table::Children(int field) const {
  const std::span<const std::byte> offsets = Elements(field, sizeof(uoffset_t), false);
  std::vector<Table> children;
  for (size_t at = 0; at < offsets.size(); at += sizeof(uoffset_t)) {
    children.push_back(Table(*file_, file_->Follow(&offsets[at])));
  }
  return children;
}

FlatFile::FlatFile(const Bytes& bytes) : bytes_(bytes) {
  if (reinterpret_cast<uintptr_t>(bytes.view.data()) % sizeof(uint64_t) != 0) bytes_ = Bytes::CopyOf(bytes.view);
  flatbuffers::Verifier::Options options;
  options.max_tables = UINT32_MAX;  // Spend sets the limit.
  const size_t tables_end = std::min<size_t>(bytes.view.size(), FLATBUFFERS_MAX_BUFFER_SIZE - 1);
  verifier_ = std::make_unique<flatbuffers::Verifier>(Raw(bytes_.view.data()), tables_end, options);
}

FlatFile::~FlatFile() = default;

Table FlatFile::Root() { return {*this, Follow(bytes_.view.data())}; }

std::span<const std::byte> FlatFile::Payload(const Table& table, int inline_field, int offset_field,
                                             int size_field) const {
  const auto offset = table.Get<uint64_t>(offset_field);
  if (offset <= 1) return table.Blob(inline_field);  // 1 is the writer's placeholder.
  const auto size = table.Get<uint64_t>(size_field);
  Expect(offset <= bytes_.view.size() && size <= bytes_.view.size() - offset);
  return bytes_.view.subspan(static_cast<size_t>(offset), static_cast<size_t>(size));
}

void FlatFile::Spend(int64_t bytes) {
  const int64_t limit = kFreeBytes + kMaxExpansion * static_cast<int64_t>(bytes_.view.size());
  spent_ = CheckedAdd(spent_, bytes);
  Require(spent_ <= limit, "a file of {} bytes may unpack to {} bytes, and this one needs more", bytes_.view.size(),
          limit);
}

const std::byte* FlatFile::Follow(const std::byte* offset) const {
  const uoffset_t distance = verifier_->VerifyOffset(static_cast<size_t>(offset - bytes_.view.data()));
  Expect(distance != 0);
  return offset + distance;
}

void FlatFile::Expect(bool sound) const {
  Require(sound, "the TensorFlow Lite model is cut off or damaged: it refers to data that its {} bytes do not hold",
          bytes_.view.size());
}

}  // namespace tl::tflite
