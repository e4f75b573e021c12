#include "ops/wav.h"

#include <cmath>

#include "base/checked.h"
#include "base/fields.h"

namespace tl {
namespace {

constexpr uint32_t kPcm = 1;
constexpr float kFullScale = 32768;

struct Sound {
  int64_t channels = 0;
  int32_t rate = 0;
  std::string_view samples;
};

void ReadFormat(const Fields& format, Sound& sound) {
  constexpr uint32_t kExtensible = 0xFFFE;
  const uint32_t encoding = format.Number(format.Number(0, 2) == kExtensible ? 24 : 0, 2);
  const uint32_t bits = format.Number(14, 2);
  if (encoding != kPcm || bits != 16) {
    Unsupported("the WAV file has {}-bit samples in encoding {}; save it as 16-bit PCM", bits, encoding);
  }
  sound.channels = format.Number(2, 2);
  sound.rate = CheckedCast<int32_t>(format.Number(4, 4));
  Require(sound.channels > 0 && format.Number(12, 2) == 2 * sound.channels,
          "the WAV file has {} channels in frames of {} bytes", sound.channels, format.Number(12, 2));
}

Sound ReadWav(std::string_view file) {
  const Fields fields(file, "the WAV file");
  Require(file.starts_with("RIFF") && fields.Slice(8, 4) == "WAVE", "it is not a WAV file");
  Sound sound;
  for (uint64_t at = 12;;) {
    const std::string_view name = fields.Slice(at, 4);
    const std::string_view chunk = fields.Slice(at + 8, fields.Number(at + 4, 4));
    if (name == "fmt ") ReadFormat(Fields(chunk, "the WAV file's format"), sound);
    if (name == "data") {
      Require(sound.channels > 0, "the WAV file has no format before its samples");
      sound.samples = chunk;
      return sound;
    }
    at += 8 + chunk.size() + chunk.size() % 2;
  }
}

void AppendNumber(std::string& file, int64_t number, int bytes) {
  for (int i = 0; i < bytes; ++i) file += static_cast<char>(number >> 8 * i);
}

}  // namespace

void DecodeWav::Infer(InferContext& context) const {
  context.ExpectInputs(1);
  context.ExpectType(0, DType::kString);
  context.input(0, 0);
  Require(channels >= -1 && samples >= -1, "it is to give {} samples of {} channels", samples, channels);
  if (channels >= 0 && samples >= 0) {
    context.SetOutput(0, DType::kF32, {samples, channels});
  } else {
    context.SetDynamicOutput(0, DType::kF32);
  }
  context.SetOutput(1, DType::kI32, {});
}

void DecodeWav::Run(RunContext& context) const {
  const Sound sound = ReadWav(context.input(0).as<StringRef>()->view());
  const int64_t stored = std::ssize(sound.samples) / (2 * sound.channels);
  const Shape shape = {samples < 0 ? stored : samples, channels < 0 ? sound.channels : channels};
  const Tensor& output = channels >= 0 && samples >= 0 ? context.output(0) : context.AllocateOutput(0, shape);
  const auto* bytes = reinterpret_cast<const uint8_t*>(sound.samples.data());
  float* y = output.as<float>();
  for (int64_t i = 0; i < std::min(shape[0], stored); ++i) {
    for (int64_t channel = 0; channel < shape[1]; ++channel) {
      const uint8_t* sample = bytes + 2 * (i * sound.channels + std::min(channel, sound.channels - 1));
      *y++ = static_cast<float>(static_cast<int16_t>(sample[0] | sample[1] << 8)) / kFullScale;
    }
  }
  std::fill(y, output.as<float>() + output.count(), 0.0F);
  *context.output(1).as<int32_t>() = sound.rate;
}

void EncodeWav::Infer(InferContext& context) const {
  context.ExpectInputs(2);
  context.ExpectType(0, DType::kF32);
  context.ExpectType(1, DType::kI32);
  context.input(1, 0);
  const Shape& shape = context.input(0, 2).shape;
  Require(shape[1] >= 1 && shape[1] <= INT16_MAX && shape.count() < INT32_MAX - 44,
          "a WAV file cannot hold {} samples of {} channels", shape[0], shape[1]);
  context.SetOutput(0, DType::kString, {});
}

void EncodeWav::Run(RunContext& context) const {
  const Tensor& x = context.input(0);
  const int64_t rate = context.input(1).IntegerAt(0);
  Require(rate > 0, "the sample rate is {}", rate);
  std::string file = "RIFF";
  AppendNumber(file, 36 + 2 * x.count(), 4);
  file += "WAVEfmt ";
  AppendNumber(file, 16, 4);
  AppendNumber(file, kPcm, 2);
  AppendNumber(file, x.shape[1], 2);
  AppendNumber(file, rate, 4);
  AppendNumber(file, 2 * x.shape[1] * rate, 4);
  AppendNumber(file, 2 * x.shape[1], 2);
  AppendNumber(file, 16, 2);
  file += "data";
  AppendNumber(file, 2 * x.count(), 4);
  for (const float sample : std::span(x.as<float>(), static_cast<size_t>(x.count()))) {
    const float level = std::isnan(sample) ? 0 : std::round(sample * kFullScale);
    AppendNumber(file, static_cast<int64_t>(std::clamp(level, -kFullScale, kFullScale - 1)), 2);
  }
  *context.output().as<StringRef>() = context.environment().Intern(file);
}

}  // namespace tl
