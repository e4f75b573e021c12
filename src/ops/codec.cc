#include "ops/codec.h"

#include "ops/integer_list.h"

namespace tl {
namespace {

void ExpectFile(const InferContext& context) {
  context.ExpectType(0, DType::kString);
  context.input(0, 0);
}

std::string_view FileOf(const RunContext& context) {
  const std::string_view file = context.input(0).as<StringRef>()->view();
  Require(!file.empty(), "the picture file is empty");
  return file;
}

Picture Decode(const DecodeImage& op, const RunContext& context) {
  const std::string_view file = FileOf(context);
  const std::string_view format = PictureFormat(file);
  Require(!format.empty(), "it is not a JPEG, PNG, GIF or BMP picture");
  if (context.has_input(1)) {
    Require(format == "JPEG", "only a JPEG can be cropped as it is decoded, and this is a {}", format);
    JpegDecoding options = op.jpeg;
    std::ranges::copy(context.input(1).Integers(), options.crop.emplace().begin());
    return DecodeJpeg(file, op.channels, options);
  }
  if (format == "JPEG") return DecodeJpeg(file, op.channels, op.jpeg);
  if (format == "PNG") return DecodePng(file, op.channels, context.output().dtype == DType::kU8 ? 1 : 2);
  if (format == "BMP") return DecodeBmp(file, op.channels);
  if (format != "GIF") Unsupported("the picture is in {} format; save it as JPEG, PNG, GIF or BMP", format);
  Require(op.channels == 0 || op.channels == 3, "a GIF gives 3 channels, not {}", op.channels);
  return DecodeGif(file, op.frames == DecodeImage::Frames::kFirst);
}

template <class To, class From>
void Scale(const From* from, To scale, const Tensor& y) {
  std::transform(from, from + y.count(), y.as<To>(), [&](From level) { return static_cast<To>(level * scale); });
}

}  // namespace

void DecodeImage::Infer(InferContext& context) const {
  context.ExpectInputs(1, 2);
  ExpectFile(context);
  Require(channels == 0 || channels == 1 || channels == 3 || channels == 4,
          "it is to give {} channels, expected 0, 1, 3 or 4", channels);
  Require(jpeg.ratio == 1 || jpeg.ratio == 2 || jpeg.ratio == 4 || jpeg.ratio == 8,
          "the ratio is {}, expected 1, 2, 4 or 8", jpeg.ratio);
  if (context.has_input(1)) {
    Require(context.input(1).shape == Shape{4}, "the window has shape {}, expected [4]", context.input(1).shape);
  }
  const DType dtype = context.output().dtype;
  if (dtype != DType::kU8 && dtype != DType::kU16 && dtype != DType::kF32) Unsupported("it cannot give {}", dtype);
  context.SetDynamicOutput(0, dtype);
}

void DecodeImage::Run(RunContext& context) const {
  const Picture picture = Decode(*this, context);
  Shape shape = {picture.height(), picture.width(), picture.channels()};
  if (frames == Frames::kAlways || (frames == Frames::kOfGifs && PictureFormat(FileOf(context)) == "GIF")) {
    shape.Insert(0, picture.frames());
  } else {
    Require(picture.frames() == 1, "the GIF has {} frames, and this op gives only one", picture.frames());
  }
  const Tensor& y = context.AllocateOutput(0, shape);
  if (SizeOf(y.dtype) == picture.sample_bytes()) return CopyBytes(y.data, picture.row(0), y.bytes());
  if (y.dtype == DType::kU16) return Scale(picture.row(0), uint16_t{256}, y);
  if (picture.sample_bytes() == 1) return Scale(picture.row(0), 1.0F / 255, y);
  Scale(reinterpret_cast<const uint16_t*>(picture.row(0)), 1.0F / 65535, y);
}

void MeasureJpeg::Infer(InferContext& context) const {
  context.ExpectInputs(1);
  ExpectFile(context);
  context.SetOutput(0, IndexType(context.output()), {3});
}

void MeasureJpeg::Run(RunContext& context) const {
  const std::array<int64_t, 3> shape = JpegShape(FileOf(context));
  for (int i = 0; i < 3; ++i) StoreIndex(context.output(), i, shape[i]);
}

void EncodeImage::Infer(InferContext& context) const {
  context.ExpectInputs(1, jpeg ? 2 : 1);
  const TensorType& x = context.input(0);
  if (jpeg || x.dtype != DType::kU16) context.ExpectType(0, DType::kU8);
  Require(x.rank() >= 3 && x.shape.back() >= 1 && x.shape.back() <= 4,
          "the image has shape {}, expected a height, a width and 1 to 4 channels", x.shape);
  Require(channels == 0 || x.shape.back() == channels, "the image has {} channels, and the format {}", x.shape.back(),
          channels);
  Require(compression >= -1 && compression <= 9, "the compression is {}, expected -1 to 9", compression);
  if (context.has_input(1)) context.ExpectType(1, DType::kI32);
  context.SetOutput(0, DType::kString, x.shape.Part(0, x.rank() - 3));
}

void EncodeImage::Run(RunContext& context) const {
  const Tensor& x = context.input(0);
  const Picture picture(x.shape[x.rank() - 2], x.shape[x.rank() - 3], static_cast<int>(x.shape.back()),
                        static_cast<int>(SizeOf(x.dtype)));
  std::optional<JpegEncoding> options = jpeg;
  if (options && context.has_input(1)) options->quality = static_cast<int>(ScalarOf(context.input(1)));
  for (int64_t i = 0; i < context.output().count(); ++i) {
    context.environment().CheckCancelled();
    std::copy_n(x.as<uint8_t>() + i * picture.bytes(), picture.bytes(), picture.row(0));
    context.output().as<StringRef>()[i] =
        context.environment().Intern(options ? EncodeJpeg(picture, *options) : EncodePng(picture, compression));
  }
}

}  // namespace tl
