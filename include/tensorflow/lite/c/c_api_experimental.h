/* The rest of TensorFlow Lite's C API: custom ops, variable tensors and the caller's own memory. */
#ifndef TENSORFLOW_LITE_C_C_API_EXPERIMENTAL_H_
#define TENSORFLOW_LITE_C_C_API_EXPERIMENTAL_H_

#include "tensorflow/lite/c/c_api.h"
#include "tensorflow/lite/c/common.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The registration is copied. It takes the place of an op of that name that the library has. */
TFL_CAPI_EXPORT void TfLiteInterpreterOptionsAddCustomOp(TfLiteInterpreterOptions* options, const char* name,
                                                         const TfLiteRegistration* registration, int32_t min_version,
                                                         int32_t max_version);

/* TfLiteNode::builtin_data is all zeros, so TfLiteInterpreterCreate fails if such a node sets an option. */
TFL_CAPI_EXPORT void TfLiteInterpreterOptionsAddBuiltinOp(TfLiteInterpreterOptions* options, TfLiteBuiltinOperator op,
                                                          const TfLiteRegistration* registration, int32_t min_version,
                                                          int32_t max_version);

/* The state of recurrent layers. It can be read and written between runs. */
TFL_CAPI_EXPORT int32_t TfLiteInterpreterGetVariableTensorCount(const TfLiteInterpreter* interpreter);
TFL_CAPI_EXPORT TfLiteTensor* TfLiteInterpreterGetVariableTensor(const TfLiteInterpreter* interpreter,
                                                                 int32_t variable);
TFL_CAPI_EXPORT TfLiteStatus TfLiteInterpreterResetVariableTensors(TfLiteInterpreter* interpreter);

TFL_CAPI_EXPORT int32_t TfLiteInterpreterGetInputTensorIndex(const TfLiteInterpreter* interpreter, int32_t input);
TFL_CAPI_EXPORT int32_t TfLiteInterpreterGetOutputTensorIndex(const TfLiteInterpreter* interpreter, int32_t output);

/* Puts an input or output in the caller's memory. `flags` are TfLiteCustomAllocationFlags. */
TFL_CAPI_EXPORT TfLiteStatus TfLiteInterpreterSetCustomAllocationForTensor(TfLiteInterpreter* interpreter, int index,
                                                                           const TfLiteCustomAllocation* allocation,
                                                                           int64_t flags);

/* kTfLiteDelegateError for any delegate but XNNPACK's. */
TFL_CAPI_EXPORT TfLiteStatus TfLiteInterpreterModifyGraphWithDelegate(const TfLiteInterpreter* interpreter,
                                                                      TfLiteDelegate* delegate);

TFL_CAPI_EXPORT TfLiteStatus TfLiteSignatureRunnerCancel(TfLiteSignatureRunner* runner);

/* TfLiteInterpreterGetSignatureKey, as TensorFlow Lite 2.9 spelled it. */
TFL_CAPI_EXPORT const char* TfLiteInterpreterGetSignatureName(const TfLiteInterpreter* interpreter, int32_t index);

/* These concern delegates, and so have nothing to do. */
TFL_CAPI_EXPORT void TfLiteInterpreterOptionsSetUseNNAPI(TfLiteInterpreterOptions* options, bool enable);
TFL_CAPI_EXPORT void TfLiteInterpreterOptionsSetEnableDelegateFallback(TfLiteInterpreterOptions* options, bool enable);
TFL_CAPI_EXPORT void TfLiteSetAllowBufferHandleOutput(const TfLiteInterpreter* interpreter, bool allow);
TFL_CAPI_EXPORT TfLiteStatus TfLiteInterpreterEnsureTensorDataIsReadable(TfLiteInterpreter* interpreter, int index);

/* ---- Only in Tensorling: what upstream offers through C++ alone. The C++ headers are built on these. ---- */

TFL_CAPI_EXPORT int32_t TfLiteInterpreterGetTensorCount(const TfLiteInterpreter* interpreter);
TFL_CAPI_EXPORT int32_t TfLiteInterpreterGetNodeCount(const TfLiteInterpreter* interpreter);
TFL_CAPI_EXPORT int32_t TfLiteInterpreterGetVariableTensorIndex(const TfLiteInterpreter* interpreter, int32_t variable);

/* Resizes an input by its tensor's index. If `strict`, only sizes that the model marks as variable can change. */
TFL_CAPI_EXPORT TfLiteStatus TfLiteInterpreterResizeTensor(TfLiteInterpreter* interpreter, int index, const int* dims,
                                                           int32_t rank, bool strict);

/* Tensors keep their addresses and contents. */
TFL_CAPI_EXPORT TfLiteStatus TfLiteInterpreterSetNumThreads(TfLiteInterpreter* interpreter, int32_t threads);

/* A run calls `should_stop` between its steps, and fails with kTfLiteError once that is true. NULL removes it. */
TFL_CAPI_EXPORT TfLiteStatus TfLiteInterpreterSetCancellationFunction(TfLiteInterpreter* interpreter, void* user_data,
                                                                      bool (*should_stop)(void* user_data));

#ifdef __cplusplus
}
#endif

#endif
