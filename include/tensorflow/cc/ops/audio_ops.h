// Ops on sound. op_wrapper.h explains the rows.
#ifndef TENSORFLOW_CC_OPS_AUDIO_OPS_H_
#define TENSORFLOW_CC_OPS_AUDIO_OPS_H_

#include "tensorflow/cc/ops/const_op.h"

namespace tensorflow {
namespace ops {

// clang-format off
TL_OP(AudioSpectrogram, , (Input, input)(Int, window_size)(Int, stride), spectrogram, (MagnitudeSquared, Bool))
TL_MULTI_OP(DecodeWav, , (Input, contents), (Output, audio)(Output, sample_rate), (DesiredChannels, Int)
      (DesiredSamples, Int))
TL_OP(EncodeWav, , (Input, audio)(Input, sample_rate), contents, )
TL_OP(Mfcc, , (Input, spectrogram)(Input, sample_rate), output, (UpperFrequencyLimit, Float)(LowerFrequencyLimit, Float)
      (FilterbankChannelCount, Int)(DctCoefficientCount, Int))
// clang-format on

}  // namespace ops
}  // namespace tensorflow

#endif
