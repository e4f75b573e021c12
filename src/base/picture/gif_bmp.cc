// The two formats that are simple enough to need no library.
#include <algorithm>
#include <cstdlib>
#include <utility>
#include <vector>

#include "base/fields.h"
#include "base/picture/picture.h"

namespace tl {
namespace {

struct GifFrame {
  uint32_t left = 0;
  uint32_t top = 0;
  uint32_t width = 0;
  uint32_t height = 0;
  bool interlaced = false;
  std::optional<uint8_t> transparent;
  std::string_view palette;
  uint32_t index_bits = 0;
  std::string codes;
};

class GifReader {
 public:
  explicit GifReader(std::string_view file) : fields_(file, "the GIF") {
    const uint32_t flags = Number(1);
    Number(2);
    palette_ = Palette(flags);
  }

  // Empty after the last.
  std::optional<GifFrame> NextFrame() {
    GifFrame frame;
    for (uint32_t mark = Number(1); mark != ','; mark = Number(1)) {
      if (mark == ';') return std::nullopt;
      Require(mark == '!', "the GIF is damaged at byte {}", at_ - 1);
      constexpr uint32_t kGraphicControl = 0xF9;
      const bool is_control = Number(1) == kGraphicControl;
      const std::string extension = Blocks();
      if (is_control && extension.size() >= 4 && (extension[0] & 1) != 0) frame.transparent = extension[3];
    }
    for (uint32_t* field : {&frame.left, &frame.top, &frame.width, &frame.height}) *field = Number(2);
    const uint32_t flags = Number(1);
    frame.interlaced = (flags & 0x40) != 0;
    frame.palette = Palette(flags);
    if (frame.palette.empty()) frame.palette = palette_;
    frame.index_bits = Number(1);
    Require(frame.index_bits >= 1 && frame.index_bits <= 8, "the GIF has colours of {} bits", frame.index_bits);
    frame.codes = Blocks();
    return frame;
  }

 private:
  uint32_t Number(size_t size) { return fields_.Number((at_ += size) - size, size); }
  std::string_view Bytes(size_t size) { return fields_.Slice((at_ += size) - size, size); }
  std::string_view Palette(uint32_t flags) { return Bytes((flags & 0x80) != 0 ? 6 << (flags & 7) : 0); }

  std::string Blocks() {
    std::string joined;
    while (const uint32_t size = Number(1)) joined += Bytes(size);
    return joined;
  }

  Fields fields_;
  uint64_t at_ = 10;  // After the signature and the size of the screen.
  std::string_view palette_;
};

// Lempel-Ziv-Welch. An entry of the table is a piece of the output: what one code gave, and the byte after it.
std::vector<uint8_t> Decompress(const GifFrame& frame) {
  struct Piece {
    size_t start;
    size_t size;
  };
  constexpr uint32_t kMaxBits = 12;
  const uint32_t clear = 1U << frame.index_bits;
  const uint32_t first_entry = clear + 2;
  const size_t count = size_t{frame.width} * frame.height;
  std::vector<uint8_t> indices;
  std::vector<Piece> table;
  uint32_t bits = frame.index_bits + 1;
  uint32_t held = 0;
  uint32_t held_bits = 0;
  for (size_t next = 0; indices.size() < count;) {
    for (; held_bits < bits; held_bits += 8) {
      Require(next < frame.codes.size(), "a frame of the GIF is cut off");
      held |= uint32_t{static_cast<uint8_t>(frame.codes[next++])} << held_bits;
    }
    const uint32_t code = held & ((1U << bits) - 1);
    held >>= bits;
    held_bits -= bits;
    if (code == clear) {
      table.clear();
      bits = frame.index_bits + 1;
      continue;
    }
    const size_t start = indices.size();
    if (code < clear) {
      indices.push_back(static_cast<uint8_t>(code));
    } else {
      Require(code >= first_entry && code - first_entry < table.size(), "a frame of the GIF is damaged");
      const Piece piece = table[code - first_entry];
      indices.resize(start + piece.size);
      for (size_t i = 0; i < piece.size; ++i) indices[start + i] = indices[piece.start + i];
    }
    if (first_entry + table.size() == 1U << kMaxBits) continue;
    table.push_back({start, indices.size() - start + 1});
    if (first_entry + table.size() > 1U << bits) ++bits;
  }
  return indices;
}

// What lies beyond the picture is left out.
void Draw(const GifFrame& frame, const Picture& picture, int first_row) {
  const std::vector<uint8_t> indices = Decompress(frame);
  constexpr uint32_t kPasses[][2] = {{0, 1}, {0, 8}, {4, 8}, {2, 4}, {1, 2}};  // The first row, and the step.
  size_t line = 0;
  for (int pass = frame.interlaced ? 1 : 0; pass < (frame.interlaced ? 5 : 1); ++pass) {
    for (uint32_t y = kPasses[pass][0]; y < frame.height; y += kPasses[pass][1], line += frame.width) {
      if (std::cmp_greater_equal(frame.top + y, picture.height())) continue;
      uint8_t* row = picture.row(first_row + static_cast<int>(frame.top + y));
      for (size_t x = 0; x < frame.width && std::cmp_less(frame.left + x, picture.width()); ++x) {
        const uint8_t index = indices[line + x];
        if (index == frame.transparent) continue;
        Require(3U * index < frame.palette.size(), "the GIF has no colour {}", index);
        std::copy_n(frame.palette.data() + 3 * index, 3, row + 3 * (frame.left + x));
      }
    }
  }
}

}  // namespace

Picture DecodeGif(std::string_view file, bool first_frame_only) {
  std::vector<GifFrame> frames;
  uint32_t width = 0;
  uint32_t height = 0;
  for (GifReader reader(file); std::optional<GifFrame> frame = reader.NextFrame();) {
    width = std::max(width, frame->width);
    height = std::max(height, frame->height);
    frames.push_back(std::move(*frame));
    if (first_frame_only) break;
  }
  Picture picture(width, height, 3, 1, std::ssize(frames));
  std::fill(picture.row(0), picture.row(picture.height()), 0);
  for (int i = 0; i < picture.frames(); ++i) {
    const int first_row = i * picture.height();
    if (i > 0) std::copy(picture.row(first_row - picture.height()), picture.row(first_row), picture.row(first_row));
    Draw(frames[i], picture, first_row);
  }
  return picture;
}

Picture DecodeBmp(std::string_view file, int channels) {
  const Fields fields(file, "the BMP");
  const int64_t width = static_cast<int32_t>(fields.Number(18, 4));
  const int64_t height = static_cast<int32_t>(fields.Number(22, 4));  // The rows go upwards unless it is negative.
  const uint32_t bits = fields.Number(28, 2);
  const uint32_t compression = fields.Number(30, 4);
  constexpr uint32_t kBitFields = 3;
  const bool plain = compression == 0 || (compression == kBitFields && bits == 32 && fields.Number(54, 4) == 0xFF0000 &&
                                          fields.Number(62, 4) == 0xFF);
  if (fields.Number(14, 4) < 40 || !plain || (bits != 8 && bits != 24 && bits != 32)) {
    Unsupported("the BMP has {} bits to a pixel and compression {}; expected 8, 24 or 32 bits and none", bits,
                compression);
  }
  const auto stored = static_cast<int>(bits / 8);
  Require(channels == 0 || channels >= std::min(stored, 3), "the BMP cannot give {} channels", channels);
  Picture::CheckSize(width, std::abs(height));
  const int64_t row_bytes = (width * stored + 3) / 4 * 4;
  const std::string_view pixels = fields.Slice(fields.Number(10, 4), row_bytes * std::abs(height));
  Picture picture(width, std::abs(height), channels == 0 ? stored : channels);
  for (int y = 0; y < picture.height(); ++y) {
    const char* from = pixels.data() + (height < 0 ? y : height - 1 - y) * row_bytes;
    uint8_t* to = picture.row(y);
    for (int64_t x = 0; x < width; ++x, from += stored) {
      for (int c = 0; c < std::min(picture.channels(), 3); ++c) *to++ = from[stored == 1 ? 0 : 2 - c];
      if (picture.channels() == 4) *to++ = stored == 4 ? from[3] : 255;
    }
  }
  return picture;
}

}  // namespace tl
