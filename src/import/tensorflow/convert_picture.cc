// Picture files.
#include "base/checked.h"
#include "import/tensorflow/node_context.h"
#include "ops/codec.h"

namespace tl::tf {
namespace {

using Frames = DecodeImage::Frames;

DecodeImage DecoderOf(NodeContext& node, Frames frames) {
  return {.channels = CheckedCast<int>(node.Int("channels", node.op() == "DecodeGif" ? 3 : 0)),
          .frames = frames,
          .jpeg = {.fast_dct = true, .tolerant = true}};
}

template <Frames kFrames>
void ConvertDecode(NodeContext& node) {
  node.Emit(DecoderOf(node, kFrames));
}

void ConvertDecodeImage(NodeContext& node) {
  node.Emit(DecoderOf(node, node.Bool("expand_animations", true) ? Frames::kOfGifs : Frames::kFirst));
}

void ConvertDecodeJpeg(NodeContext& node) {
  DecodeImage op = DecoderOf(node, Frames::kOnly);
  op.jpeg.ratio = CheckedCast<int>(node.Int("ratio", 1));
  op.jpeg.fancy_upsampling = node.Bool("fancy_upscaling", true);
  op.jpeg.fast_dct = node.Choice("dct_method", {"", "INTEGER_FAST", "INTEGER_ACCURATE"}) != 2;
  op.jpeg.recover_truncated = node.Bool("try_recover_truncated", false);
  op.jpeg.acceptable_fraction = node.Float("acceptable_fraction", 1);
  node.Emit(op);
}

void ConvertEncodeJpeg(NodeContext& node) {
  constexpr int kChannels[] = {0, 1, 3};
  const JpegEncoding options = {.quality = CheckedCast<int>(node.Int("quality", 95)),
                                .progressive = node.Bool("progressive", false),
                                .optimize = node.Bool("optimize_size", false),
                                .subsample = node.Bool("chroma_downsampling", true),
                                .per_centimetre = node.Choice("density_unit", {"in", "cm"}) == 1,
                                .x_density = CheckedCast<uint16_t>(node.Int("x_density", 300)),
                                .y_density = CheckedCast<uint16_t>(node.Int("y_density", 300)),
                                .xmp = node.String("xmp_metadata", "")};
  node.Emit(EncodeImage{.jpeg = options, .channels = kChannels[node.Choice("format", {"", "grayscale", "rgb"})]});
}

void ConvertEncodeJpegVariableQuality(NodeContext& node) { node.Emit(EncodeImage{.jpeg = JpegEncoding{}}); }

void ConvertEncodePng(NodeContext& node) {
  node.Emit(EncodeImage{.compression = CheckedCast<int>(node.Int("compression", -1))});
}

constexpr OpEntry kPictureOps[] = {
    {"DecodeJpeg", "contents: string -> image: uint8", ConvertDecodeJpeg},
    {"DecodeAndCropJpeg", "contents: string, crop_window: int32 -> image: uint8", ConvertDecodeJpeg},
    {"DecodePng", "contents: string -> image: dtype=uint8", ConvertDecode<Frames::kOnly>},
    {"DecodeBmp", "contents: string -> image: uint8", ConvertDecode<Frames::kOnly>},
    {"DecodeGif", "contents: string -> image: uint8", ConvertDecode<Frames::kAlways>},
    {"DecodeWebP", "contents: string -> image: dtype=uint8", ConvertDecode<Frames::kOfGifs>},
    {"DecodeImage", "contents: string -> image: dtype=uint8", ConvertDecodeImage},
    {"ExtractJpegShape", "contents: string -> image_shape: output_type=int32", ConvertPlain<MeasureJpeg>},
    {"EncodeJpeg", "image: uint8 -> contents: string", ConvertEncodeJpeg},
    {"EncodeJpegVariableQuality", "images: uint8, quality: int32 -> contents: string",
     ConvertEncodeJpegVariableQuality},
    {"EncodePng", "image: T=uint8 -> contents: string", ConvertEncodePng},
};

}  // namespace

std::span<const OpEntry> PictureOps() { return kPictureOps; }

}  // namespace tl::tf
