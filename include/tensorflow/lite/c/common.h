/* Tensors, and what a custom op sees. Every struct has the layout of TensorFlow Lite 2.19. */
#ifndef TENSORFLOW_LITE_C_COMMON_H_
#define TENSORFLOW_LITE_C_COMMON_H_

#include "tensorflow/lite/c/c_api_types.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Arrays. Each is one block from malloc: the size, and then the elements. ---- */

#ifdef __GNUC__
#define TFL_TRAILING_ARRAY(type) __extension__ type data[]
#else
#define TFL_TRAILING_ARRAY(type) type data[1]
#endif

typedef struct TfLiteIntArray {
  int size;
  TFL_TRAILING_ARRAY(int);
} TfLiteIntArray;

typedef struct TfLiteFloatArray {
  int size;
  TFL_TRAILING_ARRAY(float);
} TfLiteFloatArray;

TFL_CAPI_EXPORT size_t TfLiteIntArrayGetSizeInBytes(int size);
TFL_CAPI_EXPORT TfLiteIntArray* TfLiteIntArrayCreate(int size);
TFL_CAPI_EXPORT TfLiteIntArray* TfLiteIntArrayCopy(const TfLiteIntArray* array);
TFL_CAPI_EXPORT int TfLiteIntArrayEqual(const TfLiteIntArray* a, const TfLiteIntArray* b);
TFL_CAPI_EXPORT int TfLiteIntArrayEqualsArray(const TfLiteIntArray* array, int size, const int data[]);
TFL_CAPI_EXPORT void TfLiteIntArrayFree(TfLiteIntArray* array);

TFL_CAPI_EXPORT int TfLiteFloatArrayGetSizeInBytes(int size);
TFL_CAPI_EXPORT TfLiteFloatArray* TfLiteFloatArrayCreate(int size);
TFL_CAPI_EXPORT TfLiteFloatArray* TfLiteFloatArrayCopy(const TfLiteFloatArray* array);
TFL_CAPI_EXPORT void TfLiteFloatArrayFree(TfLiteFloatArray* array);

/* ---- Tensors ---- */

typedef struct TfLiteComplex64 {
  float re, im;
} TfLiteComplex64;

typedef struct TfLiteComplex128 {
  double re, im;
} TfLiteComplex128;

typedef struct TfLiteFloat16 {
  uint16_t data;
} TfLiteFloat16;

typedef struct TfLiteBFloat16 {
  uint16_t data;
} TfLiteBFloat16;

typedef union TfLitePtrUnion {
  int32_t* i32;
  uint32_t* u32;
  int64_t* i64;
  uint64_t* u64;
  float* f;
  TfLiteFloat16* f16;
  TfLiteBFloat16* bf16;
  double* f64;
  char* raw;
  const char* raw_const;
  uint8_t* uint8;
  bool* b;
  int16_t* i16;
  uint16_t* ui16;
  TfLiteComplex64* c64;
  TfLiteComplex128* c128;
  int8_t* int8;
  void* data;
} TfLitePtrUnion;

typedef enum TfLiteQuantizationType { kTfLiteNoQuantization = 0, kTfLiteAffineQuantization = 1 } TfLiteQuantizationType;

typedef struct TfLiteQuantization {
  TfLiteQuantizationType type;
  void* params; /* A TfLiteAffineQuantization, or NULL. */
} TfLiteQuantization;

/* One scale and zero point, or one for each index along an axis. */
typedef struct TfLiteAffineQuantization {
  TfLiteFloatArray* scale;
  TfLiteIntArray* zero_point;
  int32_t quantized_dimension;
} TfLiteAffineQuantization;

typedef struct TfLiteDimensionMetadata {
  TfLiteDimensionType format;
  int dense_size;
  TfLiteIntArray* array_segments;
  TfLiteIntArray* array_indices;
} TfLiteDimensionMetadata;

typedef struct TfLiteSparsity {
  TfLiteIntArray* traversal_order;
  TfLiteIntArray* block_map;
  TfLiteDimensionMetadata* dim_metadata;
  int dim_metadata_size;
} TfLiteSparsity;

/* Whose memory a tensor's data is. */
typedef enum TfLiteAllocationType {
  kTfLiteMemNone = 0,
  kTfLiteMmapRo,            /* The model's, or anyone else's: never freed or resized. */
  kTfLiteArenaRw,           /* The interpreter's. */
  kTfLiteArenaRwPersistent, /* The interpreter's, and kept from run to run. */
  kTfLiteDynamic,           /* The tensor's own, from malloc. */
  kTfLitePersistentRo,      /* The same, and filled when its node is prepared. */
  kTfLiteCustom,            /* A TfLiteCustomAllocation. */
  kTfLiteVariantObject
} TfLiteAllocationType;

typedef struct TfLiteCustomAllocation {
  void* data;
  size_t bytes;
} TfLiteCustomAllocation;

typedef enum TfLiteCustomAllocationFlags {
  kTfLiteCustomAllocationFlagsNone = 0,
  kTfLiteCustomAllocationFlagsSkipAlignCheck = 1 /* The alignment of an element will do, in place of 64 bytes. */
} TfLiteCustomAllocationFlags;

typedef int TfLiteBufferHandle;
enum { kTfLiteNullBufferHandle = -1 };

/* The data of a string tensor is one block of int32_t and characters: the count N, N + 1 offsets from the start of the
 * block, and the strings without terminators. */
struct TfLiteTensor {
  TfLiteType type;
  TfLitePtrUnion data;
  TfLiteIntArray* dims;
  TfLiteQuantizationParams params;
  TfLiteAllocationType allocation_type;
  size_t bytes;
  const void* allocation; /* The library's business. */
  const char* name;
  TfLiteDelegate* delegate;
  TfLiteBufferHandle buffer_handle;
  bool data_is_stale;
  bool is_variable;
  TfLiteQuantization quantization;
  TfLiteSparsity* sparsity;
  const TfLiteIntArray* dims_signature; /* With -1 where a size may vary. Empty or NULL if none may. */
};

/* "FLOAT32" */
TFL_CAPI_EXPORT const char* TfLiteTypeGetName(TfLiteType type);

/* These free what a struct owns. Only TfLiteSparsityFree frees the struct too. */
TFL_CAPI_EXPORT void TfLiteTensorDataFree(TfLiteTensor* tensor);
TFL_CAPI_EXPORT void TfLiteTensorFree(TfLiteTensor* tensor);
TFL_CAPI_EXPORT void TfLiteQuantizationFree(TfLiteQuantization* quantization);
TFL_CAPI_EXPORT void TfLiteSparsityFree(TfLiteSparsity* sparsity);

/* Frees what `tensor` owns, and fills it anew. It takes over `dims`. */
TFL_CAPI_EXPORT void TfLiteTensorReset(TfLiteType type, const char* name, TfLiteIntArray* dims,
                                       TfLiteQuantizationParams quantization, char* buffer, size_t size,
                                       TfLiteAllocationType allocation_type, const void* allocation, bool is_variable,
                                       TfLiteTensor* tensor);

/* Copies type, shape and data between two tensors with the same number of bytes. */
TFL_CAPI_EXPORT TfLiteStatus TfLiteTensorCopy(const TfLiteTensor* from, TfLiteTensor* to);

/* These resize the data of a tensor that owns it, and leave any other alone. TfLiteTensorRealloc preserves it. */
TFL_CAPI_EXPORT TfLiteStatus TfLiteTensorResizeMaybeCopy(size_t bytes, TfLiteTensor* tensor, bool preserve_data);
TFL_CAPI_EXPORT TfLiteStatus TfLiteTensorRealloc(size_t bytes, TfLiteTensor* tensor);

/* ---- Custom ops ---- */

#define kTfLiteOptionalTensor (-1)

typedef struct TfLiteContext TfLiteContext;
typedef struct TfLiteRegistration TfLiteRegistration;
typedef struct TfLiteOperator TfLiteOperator;
typedef struct TfLiteDelegateParams TfLiteDelegateParams;
typedef struct TfLiteEvalTensor TfLiteEvalTensor;
struct TfLiteAsyncKernel;
struct TfLiteOpaqueDelegateBuilder;

/* The arrays hold indices into TfLiteContext::tensors. */
typedef struct TfLiteNode {
  TfLiteIntArray* inputs;
  TfLiteIntArray* outputs;
  TfLiteIntArray* intermediates;
  TfLiteIntArray* temporaries; /* `prepare` may replace it. Those that it lists have memory in `invoke`. */
  void* user_data;             /* What `init` returned. */
  void* builtin_data;
  const void* custom_initial_data;
  int custom_initial_data_size;
  TfLiteDelegate* delegate;
  bool might_have_side_effect;
} TfLiteNode;

typedef enum TfLiteExternalContextType {
  kTfLiteEigenContext = 0,
  kTfLiteGemmLowpContext = 1,
  kTfLiteEdgeTpuContext = 2,
  kTfLiteCpuBackendContext = 3,
  kTfLiteMaxExternalContexts = 4
} TfLiteExternalContextType;

typedef struct TfLiteExternalContext {
  TfLiteExternalContextType type;
  TfLiteStatus (*Refresh)(TfLiteContext* context);
} TfLiteExternalContext;

/* The functions marked "for delegates" report an error. */
struct TfLiteContext {
  size_t tensors_size;
  TfLiteStatus (*GetExecutionPlan)(TfLiteContext* context, TfLiteIntArray** plan); /* For delegates. */
  TfLiteTensor* tensors;
  void* impl_;

  /* Takes over `dims`. Outside `prepare`, only a kTfLiteDynamic tensor can change its shape. */
  TfLiteStatus (*ResizeTensor)(TfLiteContext* context, TfLiteTensor* tensor, TfLiteIntArray* dims);
  void (*ReportError)(TfLiteContext* context, const char* format, ...);

  /* May move `tensors`. */
  TfLiteStatus (*AddTensors)(TfLiteContext* context, int count, int* first_index);

  /* For delegates, both. */
  TfLiteStatus (*GetNodeAndRegistration)(TfLiteContext* context, int index, TfLiteNode** node,
                                         TfLiteRegistration** registration);
  TfLiteStatus (*ReplaceNodeSubsetsWithDelegateKernels)(TfLiteContext* context, TfLiteRegistration registration,
                                                        const TfLiteIntArray* nodes, TfLiteDelegate* delegate);

  int recommended_num_threads;
  TfLiteExternalContext* (*GetExternalContext)(TfLiteContext* context, TfLiteExternalContextType type);
  void (*SetExternalContext)(TfLiteContext* context, TfLiteExternalContextType type, TfLiteExternalContext* external);
  bool allow_fp32_relax_to_fp16;
  void* profiler;

  /* Memory that lasts as long as the interpreter. */
  void* (*AllocatePersistentBuffer)(TfLiteContext* context, size_t bytes);

  /* Memory that lasts until the node is next prepared or invoked. */
  TfLiteStatus (*AllocateBufferForEval)(TfLiteContext* context, size_t bytes, void** buffer);

  /* Asked for in `prepare`, and got by its index in `invoke`. */
  TfLiteStatus (*RequestScratchBufferInArena)(TfLiteContext* context, size_t bytes, int* index);
  void* (*GetScratchBuffer)(TfLiteContext* context, int index);

  TfLiteStatus (*ResizeTensorExplicit)(TfLiteContext* context, TfLiteTensor* tensor, int rank, const int* dims);

  /* For delegates. */
  TfLiteStatus (*PreviewDelegatePartitioning)(TfLiteContext* context, const TfLiteIntArray* nodes,
                                              TfLiteDelegateParams** partitions, int* count);

  TfLiteTensor* (*GetTensor)(const TfLiteContext* context, int index);
  TfLiteEvalTensor* (*GetEvalTensor)(const TfLiteContext* context, int index); /* NULL, as it is upstream. */
  TfLiteStatus (*GetModelMetadata)(const TfLiteContext* context, const char* name, const char** data, size_t* bytes);

  /* For delegates, both. */
  TfLiteStatus (*AcquireSubgraphContext)(TfLiteContext* context, int subgraph, TfLiteContext** acquired);
  TfLiteStatus (*ReleaseSubgraphContext)(TfLiteContext* context, int subgraph);
};

/* Any function but `invoke` may be NULL. The library reads nothing after `version`. */
struct TfLiteRegistration {
  /* Once for each node, with its custom options, when the interpreter is created. */
  void* (*init)(TfLiteContext* context, const char* buffer, size_t length);
  void (*free)(TfLiteContext* context, void* user_data);

  /* Before the first `invoke`, and whenever an input's shape has changed. It resizes each output or makes it
   * kTfLiteDynamic. Only constant inputs have data. */
  TfLiteStatus (*prepare)(TfLiteContext* context, TfLiteNode* node);
  TfLiteStatus (*invoke)(TfLiteContext* context, TfLiteNode* node);

  const char* (*profiling_string)(const TfLiteContext* context, const TfLiteNode* node);
  int32_t builtin_code;
  const char* custom_name;
  int version;
  TfLiteOperator* registration_external;
  struct TfLiteAsyncKernel* (*async_kernel)(TfLiteContext* context, TfLiteNode* node);
  uint64_t inplace_operator;
};

/* Only those from TfLiteXNNPackDelegateCreate are accepted. */
struct TfLiteDelegate {
  void* data_;
  TfLiteStatus (*Prepare)(TfLiteContext* context, TfLiteDelegate* delegate);
  TfLiteStatus (*CopyFromBufferHandle)(TfLiteContext* context, TfLiteDelegate* delegate, TfLiteBufferHandle handle,
                                       TfLiteTensor* tensor);
  TfLiteStatus (*CopyToBufferHandle)(TfLiteContext* context, TfLiteDelegate* delegate, TfLiteBufferHandle handle,
                                     TfLiteTensor* tensor);
  void (*FreeBufferHandle)(TfLiteContext* context, TfLiteDelegate* delegate, TfLiteBufferHandle* handle);
  int64_t flags;
  struct TfLiteOpaqueDelegateBuilder* opaque_delegate_builder;
};

/* ---- Checks for custom ops. One that fails returns from the calling function. ---- */

#define TFL_FAIL_UNLESS(condition, context, report) \
  do {                                              \
    if (!(condition)) {                             \
      (context)->ReportError report;                \
      return kTfLiteError;                          \
    }                                               \
  } while (0)

#define TF_LITE_ENSURE(context, condition) \
  TFL_FAIL_UNLESS(condition, context, (context, "%s:%d: %s does not hold", __FILE__, __LINE__, #condition))
#define TF_LITE_ENSURE_MSG(context, condition, message) \
  TFL_FAIL_UNLESS(condition, context, (context, "%s:%d: %s", __FILE__, __LINE__, message))
#define TF_LITE_ENSURE_EQ(context, a, b) \
  TFL_FAIL_UNLESS((a) == (b), context,   \
                  (context, "%s:%d: %s is %d, expected %d", __FILE__, __LINE__, #a, (int)(a), (int)(b)))
#define TF_LITE_ENSURE_TYPES_EQ(context, a, b) \
  TFL_FAIL_UNLESS(                             \
      (a) == (b), context,                     \
      (context, "%s:%d: %s is %s, expected %s", __FILE__, __LINE__, #a, TfLiteTypeGetName(a), TfLiteTypeGetName(b)))

#define TF_LITE_ENSURE_STATUS(call)                 \
  do {                                              \
    const TfLiteStatus tfl_status = (call);         \
    if (tfl_status != kTfLiteOk) return tfl_status; \
  } while (0)
#define TF_LITE_ENSURE_OK(context, call) TF_LITE_ENSURE_STATUS(call)

#if defined(__cplusplus) || defined(_MSC_VER) || (defined(__STDC_VERSION__) && __STDC_VERSION__ >= 199901L)
#define TF_LITE_KERNEL_LOG(context, ...) (context)->ReportError((context), __VA_ARGS__)
#endif

#ifdef __cplusplus
}
#endif

#endif
