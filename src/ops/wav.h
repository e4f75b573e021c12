// WAV files of 16-bit samples. Sound is float32 [samples, channels], from -1 to 1.
#pragma once

#include "graph/op.h"

namespace tl {

// From a string to the sound and its sample rate.
struct DecodeWav {
  static constexpr std::string_view kName = "DecodeWav";

  int64_t channels = -1;  // Unless it is -1, channels are dropped, or the last is repeated.
  int64_t samples = -1;   // Unless it is -1, the sound is cut, or padded with silence.

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// From a sound and its sample rate to a string.
struct EncodeWav {
  static constexpr std::string_view kName = "EncodeWav";

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

}  // namespace tl
