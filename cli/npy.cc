#include "cli/npy.h"

#include <algorithm>
#include <charconv>
#include <cstring>
#include <optional>

#include "base/checked.h"
#include "base/fields.h"
#include "cli/files.h"

namespace tl::cli {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";

// NumPy has no bfloat16: ml_dtypes saves it as two plain bytes.
constexpr std::pair<tl_type, std::string_view> kTypeCodes[] = {
    {TL_FLOAT32, "f4"}, {TL_FLOAT16, "f2"}, {TL_BFLOAT16, "V2"}, {TL_FLOAT64, "f8"},   {TL_INT8, "i1"},
    {TL_UINT8, "u1"},   {TL_INT16, "i2"},   {TL_UINT16, "u2"},   {TL_INT32, "i4"},     {TL_UINT32, "u4"},
    {TL_INT64, "i8"},   {TL_UINT64, "u8"},  {TL_BOOL, "b1"},     {TL_COMPLEX64, "c8"}, {TL_COMPLEX128, "c16"}};

struct Header {
  tl_type type = {};
  size_t item_size = 0;
  bool big_endian = false;
  bool fortran_order = false;
  Shape shape;
};

// Reads the Python literal {'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }.
class HeaderParser {
 public:
  explicit HeaderParser(std::string_view text) : rest_(text) {}

  Header Parse() {
    std::optional<std::string_view> type;
    std::optional<bool> fortran_order;
    std::optional<Shape> shape;
    Expect(Take("{"));
    while (!Take("}")) {
      const std::string_view key = Quoted();
      Expect(Take(":"));
      if (key == "descr") {
        Require(!Take("["), "it holds records; save one plain array per input");
        type = Quoted();
      } else if (key == "fortran_order") {
        fortran_order = Take("True");
        Expect(*fortran_order || Take("False"));
      } else {
        Expect(key == "shape");
        shape = Sizes();
      }
      Take(",");
    }
    Expect(type && fortran_order && shape);
    Header header = {.fortran_order = *fortran_order, .shape = *shape};
    ReadType(*type, header);
    return header;
  }

 private:
  static void Expect(bool found) { Require(found, "its .npy header is damaged"); }

  static void ReadType(std::string_view description, Header& header) {
    header.big_endian = description.starts_with('>');
    const std::string_view code =
        description.substr(std::min(description.find_first_not_of("<>|="), description.size()));
    Require(!code.starts_with('U'), "it holds Unicode strings; save bytes instead: numpy.char.encode(array, 'utf-8')");
    Require(!code.starts_with('O'), "it holds Python objects; save numbers, or strings with dtype S");
    if (code.starts_with('S')) {
      header.type = TL_STRING;
      header.item_size = CheckedCast<size_t>(HeaderParser(code.substr(1)).Size());
    }
    for (const auto& [type, known] : kTypeCodes) {
      if (code != known) continue;
      header.type = type;
      header.item_size = tl_type_size(type);
    }
    Require(header.item_size > 0, "no model takes its dtype, '{}'", description);
  }

  void SkipSpace() { rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size())); }

  bool Take(std::string_view token) {
    SkipSpace();
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  std::string_view Quoted() {
    const char quote = Take("'") ? '\'' : '"';
    Expect(quote == '\'' || Take("\""));
    const size_t end = rest_.find(quote);
    Expect(end != std::string_view::npos);
    const std::string_view text = rest_.substr(0, end);
    rest_.remove_prefix(end + 1);
    return text;
  }

  int64_t Size() {
    SkipSpace();
    int64_t size = 0;
    const auto [end, problem] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), size);
    Expect(problem == std::errc() && size >= 0);
    rest_.remove_prefix(end - rest_.data());
    Take("L");  // Python 2 wrote this.
    return size;
  }

  Shape Sizes() {
    Shape shape;
    for (Expect(Take("(")); !Take(")"); Take(",")) {
      Require(shape.size() < TL_MAX_RANK, "it has more than {} axes, which is the limit", TL_MAX_RANK);
      shape.push_back(Size());
    }
    return shape;
  }

  std::string_view rest_;
};

// Where the element at row-major `index` lies when the first axis varies fastest.
size_t FortranIndex(size_t index, const Shape& shape) {
  size_t place = 0;
  for (size_t axis = shape.size(); axis-- > 0;) {
    const auto size = static_cast<size_t>(shape[axis]);
    place = place * size + index % size;
    index /= size;
  }
  return place;
}

std::string EncodeHeader(std::string_view type, const Shape& shape) {
  std::string sizes;
  for (const int64_t size : shape) sizes += fmt::format("{}, ", size);
  std::string text = fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': ({})}}", type, sizes);
  const size_t prefix_size = kMagic.size() + 4;
  text.resize(RoundUp(prefix_size + text.size() + 1, 64) - prefix_size - 1, ' ');
  text += '\n';
  const char version_and_size[] = {1, 0, static_cast<char>(text.size() & 0xff), static_cast<char>(text.size() >> 8)};
  return std::string(kMagic).append(version_and_size, 4) + text;
}

std::string EncodeStrings(const Tensor& tensor) {
  const auto strings = tensor.as<const tl_string>();
  size_t width = 1;
  for (const tl_string& text : strings) width = std::max(width, text.size);
  std::string file = EncodeHeader(fmt::format("|S{}", width), tensor.shape());
  for (const tl_string& text : strings) {
    file.append(std::string_view(text.data, text.size)).append(width - text.size, '\0');
  }
  return file;
}

}  // namespace

bool IsNpy(std::string_view file) { return file.starts_with(kMagic); }

Array DecodeNpy(const Bytes& file) {
  const Fields fields(AsText(file), "the .npy file");
  const uint32_t version = fields.Number(kMagic.size(), 1);
  Require(version >= 1 && version <= 3, "it is in version {} of the .npy format; 1 to 3 can be read", version);
  const size_t length_size = version == 1 ? 2 : 4;
  const std::string_view text = fields.Slice(8 + length_size, fields.Number(8, length_size));
  const Header header = HeaderParser(text).Parse();

  const std::string_view data = AsText(file).substr(8 + length_size + text.size());
  const int64_t needed = CheckedMul(ElementCount(header.shape), CheckedCast<int64_t>(header.item_size));
  Require(std::cmp_equal(data.size(), needed), "its shape needs {} bytes of data, but it has {}", needed, data.size());

  Array array(header.type, header.shape);
  const std::span<std::byte> out = array.bytes();
  for (size_t i = 0; i < data.size() / header.item_size; ++i) {
    const size_t place = header.fortran_order ? FortranIndex(i, header.shape) : i;
    const std::string_view item = data.substr(place * header.item_size, header.item_size);
    if (header.type == TL_STRING) {
      array.SetString(i, item.substr(0, item.find_last_not_of('\0') + 1), file.owner);
    } else if (header.type == TL_BOOL) {
      out[i] = static_cast<std::byte>(item[0] != 0);
    } else {
      std::memcpy(&out[i * item.size()], item.data(), item.size());
    }
  }
  if (header.big_endian && header.type != TL_STRING) {
    const size_t word = header.item_size / (header.type == TL_COMPLEX64 || header.type == TL_COMPLEX128 ? 2 : 1);
    for (auto at = out.begin(); at != out.end(); at += word) std::reverse(at, at + word);
  }
  return array;
}

std::string EncodeNpy(const Tensor& tensor) {
  if (tensor.type() == TL_STRING) return EncodeStrings(tensor);
  for (const auto& [type, code] : kTypeCodes) {
    if (type != tensor.type()) continue;
    return EncodeHeader(fmt::format("<{}", code), tensor.shape())
        .append(std::string_view(static_cast<const char*>(tensor.data()), tensor.bytes()));
  }
  Invalid("a .npy file cannot hold a {}", tl_type_name(tensor.type()));
}

}  // namespace tl::cli
