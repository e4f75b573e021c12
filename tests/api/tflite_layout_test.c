/* Clients in other languages have these offsets built in. This file is C89, and fails to compile if one moves. */
#include <tensorflow/lite/c/c_api_experimental.h>
#include <tensorflow/lite/delegates/xnnpack/xnnpack_delegate.h>

#define WIDE (sizeof(void*) == 8)
#define SIZE(type, wide, narrow) typedef char type##_size[sizeof(type) == (WIDE ? wide : narrow) ? 1 : -1]
#define AT(type, field, wide, narrow) \
  typedef char type##_##field[offsetof(type, field) == (WIDE ? wide : narrow) ? 1 : -1]
#define VALUE(name, value) typedef char name##_value[name == value ? 1 : -1]

SIZE(TfLiteTensor, 112, 64);
AT(TfLiteTensor, data, 8, 4);
AT(TfLiteTensor, dims, 16, 8);
AT(TfLiteTensor, params, 24, 12);
AT(TfLiteTensor, allocation_type, 32, 20);
AT(TfLiteTensor, bytes, 40, 24);
AT(TfLiteTensor, allocation, 48, 28);
AT(TfLiteTensor, name, 56, 32);
AT(TfLiteTensor, delegate, 64, 36);
AT(TfLiteTensor, buffer_handle, 72, 40);
AT(TfLiteTensor, data_is_stale, 76, 44);
AT(TfLiteTensor, is_variable, 77, 45);
AT(TfLiteTensor, quantization, 80, 48);
AT(TfLiteTensor, sparsity, 96, 56);
AT(TfLiteTensor, dims_signature, 104, 60);

AT(TfLiteIntArray, data, 4, 4);
AT(TfLiteFloatArray, data, 4, 4);
SIZE(TfLiteQuantizationParams, 8, 8);
SIZE(TfLiteQuantization, 16, 8);
SIZE(TfLiteAffineQuantization, 24, 12);
AT(TfLiteAffineQuantization, quantized_dimension, 16, 8);
SIZE(TfLiteCustomAllocation, 16, 8);

SIZE(TfLiteRegistration, 88, 48);
AT(TfLiteRegistration, invoke, 24, 12);
AT(TfLiteRegistration, builtin_code, 40, 20);
AT(TfLiteRegistration, custom_name, 48, 24);
AT(TfLiteRegistration, version, 56, 28);
AT(TfLiteRegistration, inplace_operator, 80, 40);

SIZE(TfLiteNode, 80, 40);
AT(TfLiteNode, temporaries, 24, 12);
AT(TfLiteNode, user_data, 32, 16);
AT(TfLiteNode, custom_initial_data, 48, 24);
AT(TfLiteNode, custom_initial_data_size, 56, 28);

SIZE(TfLiteContext, 200, 100);
AT(TfLiteContext, tensors, 16, 8);
AT(TfLiteContext, ResizeTensor, 32, 16);
AT(TfLiteContext, ReportError, 40, 20);
AT(TfLiteContext, AddTensors, 48, 24);
AT(TfLiteContext, recommended_num_threads, 72, 36);
AT(TfLiteContext, AllocatePersistentBuffer, 112, 56);
AT(TfLiteContext, GetScratchBuffer, 136, 68);
AT(TfLiteContext, GetTensor, 160, 80);
AT(TfLiteContext, GetModelMetadata, 176, 88);

AT(TfLiteDelegate, Prepare, 8, 4);
SIZE(TfLiteXNNPackDelegateOptions, 32, 20);
AT(TfLiteXNNPackDelegateOptions, weight_cache_file_path, 24, 16);

SIZE(TfLiteStatus, 4, 4);
SIZE(TfLiteType, 4, 4);
VALUE(kTfLiteCancelled, 8);
VALUE(kTfLiteBFloat16, 19);
VALUE(kTfLiteDynamic, 4);
VALUE(kTfLiteVariantObject, 7);
VALUE(kTfLiteBuiltinCustom, 32);
VALUE(kTfLiteBuiltinStablehloComposite, 206);

/* Both kinds of struct that are returned by value must arrive whole, with nothing written past them. */
int main(void) {
  static TfLiteTensor tensor;
  struct {
    TfLiteXNNPackDelegateOptions options;
    int after;
  } result;
  TfLiteQuantizationParams params;

  result.after = 42;
  result.options = TfLiteXNNPackDelegateOptionsDefault();
  tensor.params.scale = 0.5f;
  tensor.params.zero_point = -3;
  params = TfLiteTensorQuantizationParams(&tensor);
  return !(result.after == 42 && result.options.num_threads == 0 && result.options.weight_cache_file_path == NULL &&
           params.scale == 0.5f && params.zero_point == -3 && TfLiteSchemaVersion() == 3);
}
