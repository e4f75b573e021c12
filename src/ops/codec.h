// Between picture files, which are strings, and images [height, width, channels].
#pragma once

#include "base/picture/picture.h"
#include "graph/op.h"

namespace tl {

// Takes any format that we can read. The output is uint8, uint16, or float32 from 0 to 1. A second input, if there is
// one, is the top, left, height and width of the part of a JPEG to decode.
struct DecodeImage {
  static constexpr std::string_view kName = "DecodeImage";
  enum class Frames {
    kOnly,  // An animation is an Error.
    kFirst,
    kOfGifs,  // A GIF gets a first axis for them.
    kAlways,  // So does any picture.
  };

  int channels = 0;  // Or as the file has them.
  Frames frames = Frames::kOnly;
  JpegDecoding jpeg;

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// The height, width and channels of a JPEG, as int32 or int64.
struct MeasureJpeg {
  static constexpr std::string_view kName = "MeasureJpeg";

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// Of uint8, or for a PNG uint16. Further axes in front give a tensor of files. A second input, if there is one, is the
// quality of a JPEG.
struct EncodeImage {
  static constexpr std::string_view kName = "EncodeImage";

  std::optional<JpegEncoding> jpeg;  // Or else it is a PNG.
  int compression = -1;              // Of a PNG.
  int channels = 0;                  // What the image must have, if not 0.

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

}  // namespace tl
