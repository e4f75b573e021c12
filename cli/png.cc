#include <spng.h>

#include <cstdlib>
#include <new>

#include "base/error.h"
#include "cli/picture.h"

namespace tl::cli {
namespace {

using Context = std::unique_ptr<spng_ctx, decltype(&spng_ctx_free)>;

Context NewContext(int flags) {
  Context context(spng_ctx_new(flags), spng_ctx_free);
  if (!context) throw std::bad_alloc();
  return context;
}

}  // namespace

Picture DecodePng(std::string_view file) {
  const auto check = [](int status) { Require(status == 0, "the PNG cannot be decoded: {}", spng_strerror(status)); };
  constexpr size_t kMaxChunkBytes = 64 << 20;  // Text and colour profiles are compressed, and are held in memory.
  const Context png = NewContext(0);
  check(spng_set_chunk_limits(png.get(), kMaxChunkBytes, kMaxChunkBytes));
  check(spng_set_png_buffer(png.get(), file.data(), file.size()));
  spng_ihdr header;
  check(spng_get_ihdr(png.get(), &header));

  Picture picture(header.width, header.height, 4);
  check(spng_decode_image(png.get(), picture.row(0), picture.bytes(), SPNG_FMT_RGBA8, SPNG_DECODE_TRNS));
  // EXIF may follow the pixels. Other faults there do no harm.
  spng_decode_chunks(png.get());
  if (spng_exif exif; spng_get_exif(png.get(), &exif) == 0) picture.ReadExif({exif.data, exif.length});
  return picture;
}

std::string EncodePng(const Picture& picture) {
  const auto check = [](int status) { Require(status == 0, "the PNG cannot be encoded: {}", spng_strerror(status)); };
  const Context png = NewContext(SPNG_CTX_ENCODER);
  spng_ihdr header = {.width = static_cast<uint32_t>(picture.width()),
                      .height = static_cast<uint32_t>(picture.height()),
                      .bit_depth = 8,
                      .color_type = SPNG_COLOR_TYPE_TRUECOLOR};
  if (picture.channels() == 1) header.color_type = SPNG_COLOR_TYPE_GRAYSCALE;
  if (picture.channels() == 4) header.color_type = SPNG_COLOR_TYPE_TRUECOLOR_ALPHA;
  check(spng_set_option(png.get(), SPNG_ENCODE_TO_BUFFER, 1));
  check(spng_set_ihdr(png.get(), &header));
  check(spng_encode_image(png.get(), picture.row(0), picture.bytes(), SPNG_FMT_PNG, SPNG_ENCODE_FINALIZE));

  size_t size = 0;
  int status = 0;
  const std::unique_ptr<void, void (*)(void*)> file(spng_get_png_buffer(png.get(), &size, &status), std::free);
  check(status);
  return {static_cast<const char*>(file.get()), size};
}

}  // namespace tl::cli
