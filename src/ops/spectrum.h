// Spectra of signals.
#pragma once

#include <vector>

#include "graph/op.h"

namespace tl {

// [samples, channels] to [channels, frames, bins], through a periodic Hann window padded to a power of two.
struct Spectrogram {
  static constexpr std::string_view kName = "Spectrogram";

  int64_t window = 0;
  int64_t stride = 0;
  bool squared = false;

  std::vector<double> Weights() const;  // Of the window.
  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// Mel-frequency cepstral coefficients. Inputs: a squared spectrogram [channels, frames, bins], and the sample rate.
struct Mfcc {
  static constexpr std::string_view kName = "Mfcc";

  double lowest_hertz = 20;
  double highest_hertz = 4000;
  int64_t bands = 40;
  int64_t coefficients = 13;

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

}  // namespace tl
