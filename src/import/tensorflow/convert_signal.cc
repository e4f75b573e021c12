// Sound and spectra.
#include "import/tensorflow/node_context.h"
#include "ops/fourier.h"
#include "ops/spectrum.h"
#include "ops/wav.h"

namespace tl::tf {
namespace {

void ConvertDecodeWav(NodeContext& node) {
  node.Emit(DecodeWav{.channels = node.Int("desired_channels", -1), .samples = node.Int("desired_samples", -1)});
}

void ConvertSpectrogram(NodeContext& node) {
  node.Emit(Spectrogram{.window = node.Get("window_size").Int(),
                        .stride = node.Get("stride").Int(),
                        .squared = node.Bool("magnitude_squared", false)});
}

void ConvertMfcc(NodeContext& node) {
  node.Emit(Mfcc{.lowest_hertz = node.Float("lower_frequency_limit", 20),
                 .highest_hertz = node.Float("upper_frequency_limit", 4000),
                 .bands = node.Int("filterbank_channel_count", 40),
                 .coefficients = node.Int("dct_coefficient_count", 13)});
}

// The name says it all: [Batch][I][R]FFT[2D|3D|ND].
void ConvertFourier(NodeContext& node) {
  const std::string& name = node.op();
  Fourier op = {.real = name.find('R') != std::string::npos, .inverse = name.find('I') != std::string::npos};
  if (name.ends_with("2D")) op.dimensions = 2;
  if (name.ends_with("3D")) op.dimensions = 3;
  if (name.ends_with("ND")) op.dimensions = 0;
  node.Emit(op);
}

constexpr OpEntry kSignalOps[] = {
    {"DecodeWav", "contents: string -> audio: float, sample_rate: int32", ConvertDecodeWav},
    {"EncodeWav", "audio: float, sample_rate: int32 -> contents: string", ConvertPlain<EncodeWav>},
    {"AudioSpectrogram", "input: float -> spectrogram: float", ConvertSpectrogram},
    {"Mfcc", "spectrogram: float, sample_rate: int32 -> output: float", ConvertMfcc},
    {"FFT FFT2D FFT3D IFFT IFFT2D IFFT3D", "input: Tcomplex=complex64 -> output: Tcomplex=complex64", ConvertFourier},
    {"BatchFFT BatchFFT2D BatchFFT3D BatchIFFT BatchIFFT2D BatchIFFT3D", "input: complex64 -> output: complex64",
     ConvertFourier},
    {"FFTND IFFTND", "input: Tcomplex=complex64, fft_length: int32, axes: int32 -> output: Tcomplex=complex64",
     ConvertFourier},
    {"RFFT RFFT2D RFFT3D", "input: Treal=float, fft_length: int32 -> output: Tcomplex=complex64", ConvertFourier},
    {"RFFTND", "input: Treal=float, fft_length: int32, axes: int32 -> output: Tcomplex=complex64", ConvertFourier},
    {"IRFFT IRFFT2D IRFFT3D", "input: Tcomplex=complex64, fft_length: int32 -> output: Treal=float", ConvertFourier},
    {"IRFFTND", "input: Tcomplex=complex64, fft_length: int32, axes: int32 -> output: Treal=float", ConvertFourier},
};

}  // namespace

std::span<const OpEntry> SignalOps() { return kSignalOps; }

}  // namespace tl::tf
