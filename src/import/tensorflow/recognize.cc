#include "import/tensorflow/recognize.h"

#include <algorithm>
#include <optional>
#include <string>

#include "import/proto/wire.h"
#include "import/tensorflow/text_format.h"

namespace tl::tf {
namespace {

bool IsWordCharacter(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_';
}

// Takes the first field if it has this number and a length. In a file that is cut off it gives what there is.
std::optional<std::string_view> TakeField(std::string_view& bytes, int number) {
  if (!bytes.starts_with(static_cast<char>(number << 3 | 2))) return std::nullopt;
  uint64_t length = 0;
  size_t next = 1;
  for (bool more = true; more && next < std::min<size_t>(bytes.size(), 6); ++next) {
    length |= uint64_t{static_cast<uint8_t>(bytes[next]) & 127U} << (7 * (next - 1));
    more = (bytes[next] & 128) != 0;
  }
  const std::string_view field = bytes.substr(next, static_cast<size_t>(std::min<uint64_t>(length, bytes.size())));
  bytes.remove_prefix(next + field.size());
  return field;
}

bool IsGraphDef(std::string_view bytes) {
  std::string_view node = TakeField(bytes, 1).value_or("");
  const std::string_view op = TakeField(node, 1) ? TakeField(node, 2).value_or("") : "";
  return !op.empty() && std::ranges::all_of(op, [](char c) { return IsWordCharacter(c) || c == '>'; });
}

bool IsMetaGraphDef(std::string_view bytes) {
  TakeField(bytes, 1);
  return IsGraphDef(TakeField(bytes, 2).value_or(""));
}

// It passes over the marks and zeros of UTF-16 too, so that the parser can say what is wrong with such a file.
FileKind RecognizeText(std::string_view file) {
  std::string word;
  bool in_comment = false;
  for (const char c : file) {
    in_comment = in_comment ? c != '\n' && c != '\r' : c == '#';
    if (c == '\0' || (word.empty() && (in_comment || std::string_view(" \t\r\n\xef\xbb\xbf\xff\xfe").find(c) !=
                                                         std::string_view::npos)))
      continue;
    if (!IsWordCharacter(c) || word.size() > 32) break;
    word += c;
  }
  if (word == "node" || word == "library" || word == "versions") return FileKind::kGraphDef;
  if (word == "meta_info_def" || word == "graph_def") return FileKind::kMetaGraphDef;
  return word == "saved_model_schema_version" || word == "meta_graphs" ? FileKind::kSavedModel : FileKind::kOther;
}

FileKind RecognizeBinary(std::string_view file) {
  if (IsGraphDef(file)) return FileKind::kGraphDef;
  if (IsMetaGraphDef(file)) return FileKind::kMetaGraphDef;
  const bool is_saved_model = file.starts_with("\x08\x01\x12") || IsMetaGraphDef(TakeField(file, 2).value_or(""));
  return is_saved_model ? FileKind::kSavedModel : FileKind::kOther;
}

}  // namespace

FileKind Recognize(std::string_view file) {
  const FileKind kind = RecognizeBinary(file);
  return kind != FileKind::kOther ? kind : RecognizeText(file);
}

Bytes AsBinary(std::string_view message, const Bytes& file) {
  const std::string_view bytes = proto::View(file);
  const bool is_text = RecognizeBinary(bytes) == FileKind::kOther && RecognizeText(bytes) != FileKind::kOther;
  return is_text ? proto::Own(BinaryFromText(message, bytes)) : file;
}

}  // namespace tl::tf
