#include <spng.h>

#include <cstdlib>
#include <new>

#include "base/error.h"
#include "base/picture/picture.h"

namespace tl {
namespace {

using Context = std::unique_ptr<spng_ctx, decltype(&spng_ctx_free)>;

Context NewContext(int flags) {
  Context context(spng_ctx_new(flags), spng_ctx_free);
  if (!context) throw std::bad_alloc();
  return context;
}

void Check(int status) { Require(status == 0, "the PNG cannot be decoded: {}", spng_strerror(status)); }

int ChannelsOf(const Context& png, const spng_ihdr& header) {
  if (header.color_type == SPNG_COLOR_TYPE_GRAYSCALE) return 1;
  if (header.color_type == SPNG_COLOR_TYPE_GRAYSCALE_ALPHA) return 2;
  if (header.color_type == SPNG_COLOR_TYPE_TRUECOLOR_ALPHA) return 4;
  spng_trns transparency;
  return header.color_type == SPNG_COLOR_TYPE_INDEXED && spng_get_trns(png.get(), &transparency) == 0 ? 4 : 3;
}

// In the nearest form that the library gives.
Picture ReadPixels(const Context& png, const spng_ihdr& header, int channels) {
  const auto read = [&](spng_format format, int read_channels, int sample_bytes) {
    Picture picture(header.width, header.height, read_channels, sample_bytes);
    Check(spng_decode_image(png.get(), picture.row(0), picture.bytes(), format,
                            read_channels == 4 ? SPNG_DECODE_TRNS : 0));
    return picture;
  };
  if (header.bit_depth == 16) return read(SPNG_FMT_RGBA16, 4, 2);
  if (channels == 1 && header.color_type == SPNG_COLOR_TYPE_GRAYSCALE) return read(SPNG_FMT_G8, 1, 1);
  return channels % 2 == 1 ? read(SPNG_FMT_RGB8, 3, 1) : read(SPNG_FMT_RGBA8, 4, 1);
}

// Grey has libpng's weights and rounding.
Picture Converted(const Picture& from, int channels, int sample_bytes) {
  if (from.channels() == channels && from.sample_bytes() == sample_bytes) return from;
  Picture to(from.width(), from.height(), channels, sample_bytes);
  const bool deep = from.sample_bytes() == 2;
  const uint8_t* stored = from.row(0);
  const auto load = [&](size_t i) -> uint32_t {
    return deep ? reinterpret_cast<const uint16_t*>(stored)[i] : stored[i];
  };
  size_t next = 0;
  const auto store = [&, bytes = to.row(0)](uint32_t level) {
    if (sample_bytes == 2) {
      reinterpret_cast<uint16_t*>(bytes)[next++] = static_cast<uint16_t>(deep ? level : level * 257);
    } else {
      bytes[next++] = static_cast<uint8_t>(deep ? level >> 8 : level);
    }
  };
  for (size_t i = 0, count = from.bytes() / from.sample_bytes(); i < count; i += from.channels()) {
    if (channels >= 3 || from.channels() == 1) {
      for (int c = 0; c < channels; ++c) store(load(i + c));
    } else {
      store((9797 * load(i) + 19234 * load(i + 1) + 3737 * load(i + 2) + (deep ? 1 << 14 : 0)) >> 15);
      if (channels == 2) store(load(i + 3));
    }
  }
  return to;
}

}  // namespace

Picture DecodePng(std::string_view file, int channels, int sample_bytes) {
  constexpr size_t kMaxChunkBytes = 64 << 20;  // Text and colour profiles are compressed, and are held in memory.
  const Context png = NewContext(0);
  Check(spng_set_chunk_limits(png.get(), kMaxChunkBytes, kMaxChunkBytes));
  Check(spng_set_png_buffer(png.get(), file.data(), file.size()));
  spng_ihdr header;
  Check(spng_get_ihdr(png.get(), &header));

  if (channels == 0) channels = ChannelsOf(png, header);
  Picture picture = Converted(ReadPixels(png, header, channels), channels, sample_bytes);
  // EXIF may follow the pixels. Other faults there do no harm.
  spng_decode_chunks(png.get());
  if (spng_exif exif; spng_get_exif(png.get(), &exif) == 0) picture.ReadExif({exif.data, exif.length});
  return picture;
}

std::string EncodePng(const Picture& picture, int compression) {
  const auto check = [](int status) { Require(status == 0, "the PNG cannot be encoded: {}", spng_strerror(status)); };
  const Context png = NewContext(SPNG_CTX_ENCODER);
  spng_ihdr header = {.width = static_cast<uint32_t>(picture.width()),
                      .height = static_cast<uint32_t>(picture.height()),
                      .bit_depth = static_cast<uint8_t>(8 * picture.sample_bytes()),
                      .color_type = SPNG_COLOR_TYPE_TRUECOLOR};
  if (picture.channels() == 1) header.color_type = SPNG_COLOR_TYPE_GRAYSCALE;
  if (picture.channels() == 2) header.color_type = SPNG_COLOR_TYPE_GRAYSCALE_ALPHA;
  if (picture.channels() == 4) header.color_type = SPNG_COLOR_TYPE_TRUECOLOR_ALPHA;
  check(spng_set_option(png.get(), SPNG_ENCODE_TO_BUFFER, 1));
  check(spng_set_option(png.get(), SPNG_IMG_COMPRESSION_LEVEL, compression));
  check(spng_set_ihdr(png.get(), &header));
  check(spng_encode_image(png.get(), picture.row(0), picture.bytes(), SPNG_FMT_PNG, SPNG_ENCODE_FINALIZE));

  size_t size = 0;
  int status = 0;
  const std::unique_ptr<void, void (*)(void*)> file(spng_get_png_buffer(png.get(), &size, &status), std::free);
  check(status);
  return {static_cast<const char*>(file.get()), size};
}

}  // namespace tl
