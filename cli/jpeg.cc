#include <csetjmp>
#include <cstdio>
#include <vector>
// After <cstdio>, which they need.
#include <jerror.h>
#include <jpeglib.h>

#include "base/checked.h"
#include "base/function_ref.h"
#include "cli/picture.h"

namespace tl::cli {
namespace {

// Each scan of a progressive file costs a pass over the whole picture. Encoders write about ten.
constexpr int kMaxScans = 100;

// libjpeg, with its failures turned into exceptions.
class Decoder {
 public:
  Decoder() {
    jpeg_.err = jpeg_std_error(&errors_);
    jpeg_.client_data = this;
    errors_.error_exit = Stop;
    errors_.emit_message = OnMessage;
    Call([&] { jpeg_create_decompress(&jpeg_); });
    progress_.progress_monitor = OnProgress;
    jpeg_.progress = &progress_;
  }
  ~Decoder() { jpeg_destroy_decompress(&jpeg_); }
  Decoder(const Decoder&) = delete;
  Decoder& operator=(const Decoder&) = delete;

  jpeg_decompress_struct& jpeg() { return jpeg_; }

  // A failure jumps out of `calls`, so it must hold nothing that has a destructor.
  void Call(FunctionRef<void()> calls) {
    if (setjmp(escape_) == 0) return calls();
    Require(jpeg_.input_scan_number <= kMaxScans, "the JPEG has more than {} scans, which is the limit", kMaxScans);
    char message[JMSG_LENGTH_MAX];
    errors_.format_message(reinterpret_cast<j_common_ptr>(&jpeg_), message);
    Invalid("the JPEG cannot be decoded: {}", message);
  }

 private:
  [[noreturn]] static void Stop(j_common_ptr jpeg) {
    std::longjmp(static_cast<Decoder*>(jpeg->client_data)->escape_, 1);
  }

  // libjpeg only warns of lost pixels. The warnings let pass here come from cameras' harmless habits.
  static void OnMessage(j_common_ptr jpeg, int level) {
    const int code = jpeg->err->msg_code;
    if (level < 0 && code != JWRN_EXTRANEOUS_DATA && code != JWRN_JFIF_MAJOR && code != JWRN_NOT_SEQUENTIAL &&
        code != JWRN_ADOBE_XFORM) {
      Stop(jpeg);
    }
  }

  static void OnProgress(j_common_ptr jpeg) {
    if (reinterpret_cast<j_decompress_ptr>(jpeg)->input_scan_number > kMaxScans) Stop(jpeg);
  }

  jpeg_decompress_struct jpeg_ = {};
  jpeg_error_mgr errors_ = {};
  jpeg_progress_mgr progress_ = {};
  std::jmp_buf escape_;
};

// Adobe's programs store 255 for no ink, and mark the file.
void CmykToRgb(std::span<const uint8_t> cmyk, bool inverted, uint8_t* rgb) {
  const auto light = [&](size_t i) { return inverted ? cmyk[i] : 255 - cmyk[i]; };
  for (size_t pixel = 0; pixel < cmyk.size(); pixel += 4) {
    for (size_t c = 0; c < 3; ++c) *rgb++ = static_cast<uint8_t>((light(pixel + c) * light(pixel + 3) + 127) / 255);
  }
}

}  // namespace

Picture DecodeJpeg(std::string_view file) {
  Decoder decoder;
  jpeg_decompress_struct& jpeg = decoder.jpeg();
  const auto size = CheckedCast<uint32_t>(file.size());
  decoder.Call([&] {
    jpeg_mem_src(&jpeg, reinterpret_cast<const unsigned char*>(file.data()), size);
    jpeg_save_markers(&jpeg, JPEG_APP0 + 1, 0xffff);
    jpeg_read_header(&jpeg, TRUE);
  });
  const bool cmyk = jpeg.out_color_space == JCS_CMYK;
  const bool grey = jpeg.out_color_space == JCS_GRAYSCALE;
  Require(cmyk || grey || jpeg.out_color_space == JCS_RGB, "the JPEG has {} channels", jpeg.num_components);

  Picture picture(jpeg.image_width, jpeg.image_height, grey ? 1 : 3);
  constexpr std::string_view kExif("Exif\0\0", 6);
  for (jpeg_saved_marker_ptr marker = jpeg.marker_list; marker; marker = marker->next) {
    const std::string_view block(reinterpret_cast<const char*>(marker->data), marker->data_length);
    if (block.starts_with(kExif)) picture.ReadExif(block.substr(kExif.size()));
  }

  std::vector<uint8_t> inks(cmyk ? picture.width() * 4 : 0);
  decoder.Call([&] {
    jpeg_start_decompress(&jpeg);
    for (int y = 0; y < picture.height(); ++y) {
      JSAMPROW row = cmyk ? inks.data() : picture.row(y);
      jpeg_read_scanlines(&jpeg, &row, 1);
      if (cmyk) CmykToRgb(inks, jpeg.saw_Adobe_marker, picture.row(y));
    }
  });
  return picture;
}

}  // namespace tl::cli
