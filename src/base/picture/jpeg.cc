#include <algorithm>
#include <csetjmp>
#include <cstdio>
#include <cstdlib>
#include <vector>
// After <cstdio>, which they need.
#include <jerror.h>
#include <jpeglib.h>

#include "base/checked.h"
#include "base/function_ref.h"
#include "base/picture/picture.h"

namespace tl {
namespace {

// Each scan of a progressive file costs a pass over the whole picture. Encoders write about ten.
constexpr int kMaxScans = 100;

// A compressor or decompressor of libjpeg, which fails by jumping.
template <class Struct>
class Library {
 public:
  Library(const Library&) = delete;
  Library& operator=(const Library&) = delete;

  Struct& jpeg() { return jpeg_; }

  // False if it fails. A failure jumps out of `calls`, so that must hold nothing that has a destructor.
  bool Try(FunctionRef<void()> calls) {
    if (setjmp(escape_) != 0) return false;
    calls();
    return true;
  }

  std::string Message() {
    char message[JMSG_LENGTH_MAX];
    errors_.format_message(reinterpret_cast<j_common_ptr>(&jpeg_), message);
    return message;
  }

 protected:
  Library() {
    jpeg_.err = jpeg_std_error(&errors_);
    jpeg_.client_data = this;
    errors_.error_exit = Stop;
    errors_.output_message = [](j_common_ptr) {};
  }
  ~Library() { jpeg_destroy(reinterpret_cast<j_common_ptr>(&jpeg_)); }

  [[noreturn]] static void Stop(j_common_ptr jpeg) {
    std::longjmp(static_cast<Library*>(jpeg->client_data)->escape_, 1);
  }

 private:
  Struct jpeg_ = {};
  jpeg_error_mgr errors_ = {};
  std::jmp_buf escape_;
};

// It has read the header once it is made.
class Decoder : public Library<jpeg_decompress_struct> {
 public:
  Decoder(std::string_view file, const JpegDecoding& options) : options_(options) {
    const auto size = CheckedCast<uint32_t>(file.size());
    jpeg().err->emit_message = OnMessage;
    progress_.progress_monitor = OnProgress;
    Call([&] {
      jpeg_create_decompress(&jpeg());
      jpeg().progress = &progress_;
      jpeg_mem_src(&jpeg(), reinterpret_cast<const unsigned char*>(file.data()), size);
      jpeg_save_markers(&jpeg(), JPEG_APP0 + 1, 0xffff);
      jpeg_read_header(&jpeg(), TRUE);
    });
  }

  void Call(FunctionRef<void()> calls) {
    if (!Try(calls)) Refuse();
  }

  [[noreturn]] void Refuse() {
    Require(jpeg().input_scan_number <= kMaxScans, "the JPEG has more than {} scans, which is the limit", kMaxScans);
    Invalid("the JPEG cannot be decoded: {}", Message());
  }

 private:
  // libjpeg only warns of lost pixels. The harmless warnings come from cameras' habits.
  static void OnMessage(j_common_ptr jpeg, int level) {
    const JpegDecoding& options = static_cast<Decoder*>(static_cast<Library*>(jpeg->client_data))->options_;
    const int code = jpeg->err->msg_code;
    const bool harmless = level >= 0 || code == JWRN_EXTRANEOUS_DATA || code == JWRN_JFIF_MAJOR ||
                          code == JWRN_NOT_SEQUENTIAL || code == JWRN_ADOBE_XFORM;
    if (!harmless && !(code == JWRN_JPEG_EOF ? options.recover_truncated : options.tolerant)) Stop(jpeg);
  }

  static void OnProgress(j_common_ptr jpeg) {
    if (reinterpret_cast<j_decompress_ptr>(jpeg)->input_scan_number > kMaxScans) Stop(jpeg);
  }

  JpegDecoding options_;
  jpeg_progress_mgr progress_ = {};
};

class Encoder : public Library<jpeg_compress_struct> {
 public:
  Encoder() {
    Call([&] {
      jpeg_create_compress(&jpeg());
      jpeg_mem_dest(&jpeg(), &file_, &size_);
    });
  }
  ~Encoder() {
    jpeg().dest->term_destination(&jpeg());  // It tells where the file has moved to.
    std::free(file_);
  }

  void Call(FunctionRef<void()> calls) {
    if (!Try(calls)) Invalid("the JPEG cannot be encoded: {}", Message());
  }

  std::string file() const { return {reinterpret_cast<const char*>(file_), size_}; }

 private:
  unsigned char* file_ = nullptr;
  unsigned long size_ = 0;
};

// Adobe's programs store 255 for no ink, and mark the file.
void CmykToRgb(const uint8_t* cmyk, size_t pixels, bool inverted, uint8_t* rgb) {
  const auto light = [&](size_t i) { return inverted ? cmyk[i] : 255 - cmyk[i]; };
  for (size_t pixel = 0; pixel < 4 * pixels; pixel += 4) {
    for (size_t c = 0; c < 3; ++c) *rgb++ = static_cast<uint8_t>(light(pixel + c) * light(pixel + 3) / 255);
  }
}

void ReadExif(const jpeg_decompress_struct& jpeg, Picture& picture) {
  constexpr std::string_view kExif("Exif\0\0", 6);
  for (jpeg_saved_marker_ptr marker = jpeg.marker_list; marker; marker = marker->next) {
    const std::string_view block(reinterpret_cast<const char*>(marker->data), marker->data_length);
    if (block.starts_with(kExif)) picture.ReadExif(block.substr(kExif.size()));
  }
}

// Reads the part of the picture that starts at this corner.
void ReadScanlines(Decoder& decoder, JDIMENSION top, JDIMENSION left, float acceptable_fraction,
                   const Picture& picture) {
  jpeg_decompress_struct& jpeg = decoder.jpeg();
  const size_t components = jpeg.out_color_components;
  std::vector<uint8_t> line(jpeg.output_width * components);
  int rows = 0;
  const bool whole = decoder.Try([&] {
    jpeg_start_decompress(&jpeg);
    JDIMENSION first = left;  // libjpeg moves it back to the start of a block.
    JDIMENSION width = picture.width();
    jpeg_crop_scanline(&jpeg, &first, &width);
    if (top > 0) jpeg_skip_scanlines(&jpeg, top);
    for (; rows < picture.height(); ++rows) {
      JSAMPROW row = line.data();
      jpeg_read_scanlines(&jpeg, &row, 1);
      row += (left - first) * components;
      if (components == 4) {
        CmykToRgb(row, picture.width(), jpeg.saw_Adobe_marker, picture.row(rows));
      } else {
        std::copy_n(row, picture.row_bytes(), picture.row(rows));
      }
    }
  });
  if (whole) return;
  const bool enough = static_cast<float>(rows) / static_cast<float>(picture.height()) >= acceptable_fraction;
  if (jpeg.err->msg_code != JWRN_JPEG_EOF || !enough) decoder.Refuse();
  std::fill(picture.row(rows), picture.row(picture.height()), 0);
}

}  // namespace

std::array<int64_t, 3> JpegShape(std::string_view file) {
  Decoder decoder(file, {.tolerant = true});
  return {decoder.jpeg().image_height, decoder.jpeg().image_width, decoder.jpeg().num_components};
}

Picture DecodeJpeg(std::string_view file, int channels, const JpegDecoding& options) {
  Decoder decoder(file, options);
  jpeg_decompress_struct& jpeg = decoder.jpeg();
  Picture::CheckSize(jpeg.image_width, jpeg.image_height);
  if (channels == 0) channels = std::min(jpeg.num_components, 3);
  Require(channels == 1 || channels == 3, "a JPEG gives 1 or 3 channels, not {}", channels);
  if (channels == 1) {
    jpeg.out_color_space = JCS_GRAYSCALE;
  } else if (jpeg.out_color_space != JCS_CMYK) {
    jpeg.out_color_space = JCS_RGB;
  }
  jpeg.scale_denom = options.ratio;
  jpeg.do_fancy_upsampling = options.fancy_upsampling;
  jpeg.dct_method = options.fast_dct ? JDCT_IFAST : JDCT_ISLOW;
  decoder.Call([&] { jpeg_calc_output_dimensions(&jpeg); });

  const auto [top, left, height, width] =
      options.crop.value_or(std::array<int64_t, 4>{0, 0, jpeg.output_height, jpeg.output_width});
  Require(top >= 0 && left >= 0 && height <= jpeg.output_height - top && width <= jpeg.output_width - left,
          "a window of {} x {} at ({}, {}) does not lie in a picture of {} x {}", width, height, left, top,
          jpeg.output_width, jpeg.output_height);
  Picture picture(width, height, channels);
  ReadExif(jpeg, picture);
  ReadScanlines(decoder, static_cast<JDIMENSION>(top), static_cast<JDIMENSION>(left), options.acceptable_fraction,
                picture);
  return picture;
}

std::string EncodeJpeg(const Picture& picture, const JpegEncoding& options) {
  Require(picture.channels() == 1 || picture.channels() == 3, "a JPEG takes 1 or 3 channels, not {}",
          picture.channels());
  Require(options.quality >= 0 && options.quality <= 100, "the quality is {}, expected 0 to 100", options.quality);
  const std::string xmp = std::string("http://ns.adobe.com/xap/1.0/") + '\0' + options.xmp;
  const auto xmp_size = CheckedCast<uint32_t>(xmp.size());
  Encoder encoder;
  jpeg_compress_struct& jpeg = encoder.jpeg();
  encoder.Call([&] {
    jpeg.image_width = picture.width();
    jpeg.image_height = picture.height();
    jpeg.input_components = picture.channels();
    jpeg.in_color_space = picture.channels() == 1 ? JCS_GRAYSCALE : JCS_RGB;
    jpeg_set_defaults(&jpeg);
    jpeg.optimize_coding = options.optimize;
    jpeg.density_unit = options.per_centimetre ? 2 : 1;
    jpeg.X_density = options.x_density;
    jpeg.Y_density = options.y_density;
    jpeg_set_quality(&jpeg, options.quality, TRUE);
    if (options.progressive) jpeg_simple_progression(&jpeg);
    if (!options.subsample) jpeg.comp_info[0].h_samp_factor = jpeg.comp_info[0].v_samp_factor = 1;
    jpeg_start_compress(&jpeg, TRUE);
    if (!options.xmp.empty())
      jpeg_write_marker(&jpeg, JPEG_APP0 + 1, reinterpret_cast<const JOCTET*>(xmp.data()), xmp_size);
    for (int y = 0; y < picture.height(); ++y) {
      JSAMPROW row = picture.row(y);
      jpeg_write_scanlines(&jpeg, &row, 1);
    }
    jpeg_finish_compress(&jpeg);
  });
  return encoder.file();
}

}  // namespace tl
