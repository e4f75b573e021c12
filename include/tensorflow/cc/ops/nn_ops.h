// The layers of networks. op_wrapper.h explains the rows.
#ifndef TENSORFLOW_CC_OPS_NN_OPS_H_
#define TENSORFLOW_CC_OPS_NN_OPS_H_

#include "tensorflow/cc/ops/const_op.h"

namespace tensorflow {
namespace ops {

// clang-format off
TL_OP(AvgPool, , (Input, value)(Ints, ksize)(Ints, strides)(String, padding), output, (DataFormat, String))
TL_OP(AvgPool3D, , (Input, input)(Ints, ksize)(Ints, strides)(String, padding), output, (DataFormat, String))
TL_OP(BiasAdd, , (Input, value)(Input, bias), output, (DataFormat, String))
TL_OP(Conv2D, , (Input, input)(Input, filter)(Ints, strides)(String, padding), output, (UseCudnnOnGpu, Bool)
      (ExplicitPaddings, Ints)(DataFormat, String)(Dilations, Ints))
TL_OP(Conv2DBackpropInput, , (Input, input_sizes)(Input, filter)(Input, out_backprop)(Ints, strides)(String, padding),
      output, (UseCudnnOnGpu, Bool)(ExplicitPaddings, Ints)(DataFormat, String)(Dilations, Ints))
TL_OP(Conv3D, , (Input, input)(Input, filter)(Ints, strides)(String, padding), output, (DataFormat, String)
      (Dilations, Ints))
TL_OP(Conv3DBackpropInputV2, , (Input, input_sizes)(Input, filter)(Input, out_backprop)(Ints, strides)(String, padding),
      output, (DataFormat, String)(Dilations, Ints))
TL_OP(DepthwiseConv2dNative, , (Input, input)(Input, filter)(Ints, strides)(String, padding), output,
      (ExplicitPaddings, Ints)(DataFormat, String)(Dilations, Ints))
TL_OP(DepthwiseConv2dNativeBackpropInput, , (Input, input_sizes)(Input, filter)(Input, out_backprop)(Ints, strides)
      (String, padding), output, (ExplicitPaddings, Ints)(DataFormat, String)(Dilations, Ints))
TL_OP(Dilation2D, , (Input, input)(Input, filter)(Ints, strides)(Ints, rates)(String, padding), output, )
TL_OP(Elu, , (Input, features), activations, )
TL_MULTI_OP(FusedBatchNorm, , (Input, x)(Input, scale)(Input, offset)(Input, mean)(Input, variance), (Output, y)
      (Output, batch_mean)(Output, batch_variance)(Output, reserve_space_1)(Output, reserve_space_2), (Epsilon, Float)
      (ExponentialAvgFactor, Float)(DataFormat, String)(IsTraining, Bool))
TL_MULTI_OP(FusedBatchNormV2, , (Input, x)(Input, scale)(Input, offset)(Input, mean)(Input, variance), (Output, y)
      (Output, batch_mean)(Output, batch_variance)(Output, reserve_space_1)(Output, reserve_space_2), (Epsilon, Float)
      (ExponentialAvgFactor, Float)(DataFormat, String)(IsTraining, Bool))
TL_MULTI_OP(FusedBatchNormV3, , (Input, x)(Input, scale)(Input, offset)(Input, mean)(Input, variance), (Output, y)
      (Output, batch_mean)(Output, batch_variance)(Output, reserve_space_1)(Output, reserve_space_2)
      (Output, reserve_space_3), (Epsilon, Float)(ExponentialAvgFactor, Float)(DataFormat, String)(IsTraining, Bool))
TL_OP(InTopK, , (Input, predictions)(Input, targets)(Int, k), precision, )
TL_OP(InTopKV2, , (Input, predictions)(Input, targets)(Input, k), precision, )
TL_OP(L2Loss, , (Input, t), output, )
TL_OP(LRN, , (Input, input), output, (DepthRadius, Int)(Bias, Float)(Alpha, Float)(Beta, Float))
TL_OP(LogSoftmax, , (Input, logits), logsoftmax, )
TL_OP(MaxPool, , (Input, input)(Ints, ksize)(Ints, strides)(String, padding), output, (ExplicitPaddings, Ints)
      (DataFormat, String))
TL_OP(MaxPool3D, , (Input, input)(Ints, ksize)(Ints, strides)(String, padding), output, (DataFormat, String))
TL_OP(MaxPoolV2, , (Input, input)(Input, ksize)(Input, strides)(String, padding), output, (DataFormat, String))
TL_MULTI_OP(MaxPoolWithArgmax, , (Input, input)(Ints, ksize)(Ints, strides)(String, padding), (Output, output)
      (Output, argmax), (Targmax, Type)(IncludeBatchInIndex, Bool))
TL_OP(NthElement, , (Input, input)(Input, n), values, (Reverse, Bool))
TL_MULTI_OP(QuantizedAvgPool, , (Input, input)(Input, min_input)(Input, max_input)(Ints, ksize)(Ints, strides)
      (String, padding), (Output, output)(Output, min_output)(Output, max_output), )
TL_MULTI_OP(QuantizedBiasAdd, , (Input, input)(Input, bias)(Input, min_input)(Input, max_input)(Input, min_bias)
      (Input, max_bias)(Type, out_type), (Output, output)(Output, min_out)(Output, max_out), )
TL_MULTI_OP(QuantizedConv2D, , (Input, input)(Input, filter)(Input, min_input)(Input, max_input)(Input, min_filter)
      (Input, max_filter)(Ints, strides)(String, padding), (Output, output)(Output, min_output)(Output, max_output),
      (OutType, Type)(Dilations, Ints))
TL_MULTI_OP(QuantizedMaxPool, , (Input, input)(Input, min_input)(Input, max_input)(Ints, ksize)(Ints, strides)
      (String, padding), (Output, output)(Output, min_output)(Output, max_output), )
TL_MULTI_OP(QuantizedRelu, , (Input, features)(Input, min_features)(Input, max_features), (Output, activations)
      (Output, min_activations)(Output, max_activations), (OutType, Type))
TL_MULTI_OP(QuantizedRelu6, , (Input, features)(Input, min_features)(Input, max_features), (Output, activations)
      (Output, min_activations)(Output, max_activations), (OutType, Type))
TL_MULTI_OP(QuantizedReluX, , (Input, features)(Input, max_value)(Input, min_features)(Input, max_features),
      (Output, activations)(Output, min_activations)(Output, max_activations), (OutType, Type))
TL_OP(Relu, , (Input, features), activations, )
TL_OP(Relu6, , (Input, features), activations, )
TL_OP(Selu, , (Input, features), activations, )
TL_OP(Softmax, , (Input, logits), softmax, )
TL_MULTI_OP(SoftmaxCrossEntropyWithLogits, , (Input, features)(Input, labels), (Output, loss)(Output, backprop), )
TL_OP(Softplus, , (Input, features), activations, )
TL_OP(Softsign, , (Input, features), activations, )
TL_MULTI_OP(SparseSoftmaxCrossEntropyWithLogits, , (Input, features)(Input, labels), (Output, loss)(Output, backprop), )
TL_MULTI_OP(TopK, TopKV2, (Input, input)(Input, k), (Output, values)(Output, indices), (Sorted, Bool)(IndexType, Type))
// clang-format on

}  // namespace ops
}  // namespace tensorflow

#endif
