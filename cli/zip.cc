#include "cli/zip.h"

#include <zlib.h>

#include "base/fields.h"

namespace tl::cli {
namespace {

constexpr uint32_t kMaxMemberBytes = 64 << 20;
constexpr size_t kEndRecordSize = 22;
constexpr size_t kEntrySize = 46;
constexpr size_t kLocalHeaderSize = 30;
constexpr uint32_t kStored = 0;
constexpr uint32_t kDeflated = 8;

// Damage shows in the checksum, which the caller tests.
std::string Inflate(std::string_view packed, uint32_t size) {
  std::string text(size, '\0');
  z_stream stream = {.next_in = reinterpret_cast<const Bytef*>(packed.data()),
                     .avail_in = static_cast<uInt>(packed.size()),
                     .next_out = reinterpret_cast<Bytef*>(text.data()),
                     .avail_out = size};
  if (inflateInit2(&stream, -MAX_WBITS) != Z_OK) Fail(ErrorCode::kOutOfMemory, "out of memory");
  inflate(&stream, Z_FINISH);
  inflateEnd(&stream);
  return text;
}

// `entry` is the member's record in the directory; `start` is what the archive's offsets count from.
std::string ReadMember(const Fields& zip, uint64_t entry, uint64_t start) {
  const uint32_t method = zip.Number(entry + 10, 2);
  const uint32_t size = zip.Number(entry + 24, 4);
  Require(method == kStored || method == kDeflated, "it is packed by zip method {}, which cannot be read", method);
  Require(size <= kMaxMemberBytes, "it has {} bytes; the limit is {}", size, kMaxMemberBytes);

  const uint64_t header = start + zip.Number(entry + 42, 4);
  const uint64_t data = header + kLocalHeaderSize + zip.Number(header + 26, 2) + zip.Number(header + 28, 2);
  const std::string_view packed = zip.Slice(data, zip.Number(entry + 20, 4));
  std::string text = method == kStored ? std::string(packed) : Inflate(packed, size);
  const uLong checksum = crc32_z(0, reinterpret_cast<const Bytef*>(text.data()), text.size());
  Require(checksum == zip.Number(entry + 16, 4), "it is damaged: its checksum is wrong");
  return text;
}

}  // namespace

std::optional<std::string> ReadZipMember(std::string_view file, std::string_view name) {
  // Only a comment, of up to 65535 bytes, may follow the end record.
  const size_t tail = file.size() - std::min(file.size(), kEndRecordSize + 0xffff);
  const size_t found = file.substr(tail).rfind("PK\5\6");
  if (found == std::string_view::npos) return std::nullopt;
  const uint64_t end = tail + found;

  const Fields zip(file, "the attached zip archive");
  uint64_t entry = end - zip.Number(end + 12, 4);
  // Offsets count from the start of the file or of the archive, depending on how it was appended.
  const uint64_t start = entry - zip.Number(end + 16, 4);
  for (uint32_t left = zip.Number(end + 10, 2); left > 0; --left) {
    Require(zip.Slice(entry, 4) == "PK\1\2", "the attached zip archive is damaged");
    const std::string_view member = zip.Slice(entry + kEntrySize, zip.Number(entry + 28, 2));
    if (member == name) return ReadMember(zip, entry, start);
    entry += kEntrySize + member.size() + zip.Number(entry + 30, 2) + zip.Number(entry + 32, 2);
  }
  return std::nullopt;
}

}  // namespace tl::cli
