// All that the engine and a device library know of each other: five float ops over device addresses, and the calls
// that run a list of them. Only C crosses it, so the two sides may come from different compilers.
#ifndef TENSORLING_DEVICE_SEAM_H_
#define TENSORLING_DEVICE_SEAM_H_

// NOLINTBEGIN(modernize-use-using,modernize-deprecated-headers,readability-identifier-naming): this is C
#include <stddef.h>
#include <stdint.h>

// Raise it with any change to this file.
#define TLD_VERSION 1
#define TLD_MAX_RANK 6
#define TLD_MAX_GROUPS 65535
// No operand is larger, so that kernels can index with 32 bits.
#define TLD_MAX_ELEMENTS 0x7ff00000

#ifdef __cplusplus
extern "C" {
#endif

// A byte address in device memory. An optional operand is absent when its address is 0.
typedef uint64_t TldAddress;

typedef enum TldFunction {
  TLD_IDENTITY,
  TLD_ABS,
  TLD_CEIL,
  TLD_COS,
  TLD_ELU,
  TLD_EXP,
  TLD_FLOOR,
  TLD_GELU,
  TLD_GELU_TANH,
  TLD_HARD_SWISH,
  TLD_LEAKY_RELU,
  TLD_LOG,
  TLD_NEG,
  TLD_ROUND,
  TLD_RSQRT,
  TLD_SIGMOID,
  TLD_SIGN,
  TLD_SIN,
  TLD_SQRT,
  TLD_SQUARE,
  TLD_SWISH,
  TLD_TANH
} TldFunction;

// clamp(function(x), low, high). `alpha` belongs to leaky ReLU.
typedef struct TldActivation {
  TldFunction function;
  float alpha, low, high;
} TldActivation;

// What a convolution does to each sum: activation(prelu(sum + bias[channel] + residual, slope[channel])).
// The three operands are optional, and `residual` is laid out as the output is.
typedef struct TldEpilogue {
  TldAddress bias, residual, slope;
  TldActivation activation;
} TldEpilogue;

typedef struct TldWindowAxis {
  int32_t input, output, kernel, stride, dilation, pad_before;
} TldWindowAxis;

// A window that slides over NHWC pictures. Taps outside the picture are skipped.
typedef struct TldWindow {
  int32_t batch;
  TldWindowAxis rows, columns;
} TldWindow;

// Convolution, and with a 1x1 window a matrix product. A group's weights are [outputs][rows][columns][inputs].
// Steps count floats, so groups can be slices of the channels or the matrices of a batch.
typedef struct TldConv {
  TldAddress x, weights, y;
  TldEpilogue epilogue;
  TldWindow window;
  int32_t groups, inputs, outputs;  // channels per group
  int32_t x_pixel_step, y_pixel_step;
  int32_t x_group_step, weights_group_step, y_group_step;
  int32_t constant_weights;  // no op of the program writes the weights
} TldConv;

typedef enum TldFilterKind { TLD_DEPTHWISE, TLD_MAX_POOL, TLD_AVERAGE_POOL } TldFilterKind;

// A window over each channel on its own. Depthwise weights are constant, [rows][columns][channels].
typedef struct TldFilter {
  TldAddress x, weights, y;
  TldEpilogue epilogue;
  TldWindow window;
  TldFilterKind kind;
  int32_t channels;
} TldFilter;

typedef enum TldCombiner {
  TLD_FIRST,  // b is absent
  TLD_ADD,
  TLD_SUBTRACT,
  TLD_MULTIPLY,
  TLD_DIVIDE,
  TLD_MINIMUM,
  TLD_MAXIMUM,
  TLD_POWER,
  TLD_SQUARED_DIFFERENCE,
  TLD_PRELU
} TldCombiner;

typedef struct TldView {
  TldAddress address;
  int32_t steps[TLD_MAX_RANK];  // in floats; 0 broadcasts, and a negative one runs backwards
} TldView;

// y = activation(combiner(a, b)) over strided views: all elementwise arithmetic and all data movement.
typedef struct TldMap {
  TldView a, b, y;
  TldActivation activation;
  TldCombiner combiner;
  int32_t rank, dims[TLD_MAX_RANK];
} TldMap;

typedef enum TldReduceKind {
  TLD_REDUCE,       // y[outer][inner] = scale * (x folded by the combiner)
  TLD_SOFTMAX,      // of scale * x; this and the next keep the shape of x
  TLD_LOG_SOFTMAX,  // of scale * x
  TLD_L2_NORMALIZE  // x / max(norm, scale)
} TldReduceKind;

// Works along the middle axis of x[outer][length][inner].
typedef struct TldReduce {
  TldAddress x, y;
  TldReduceKind kind;
  TldCombiner combiner;  // add, multiply, minimum or maximum
  int32_t outer, length, inner;
  float scale;
} TldReduce;

// An output row or column is x[first] + (x[second] - x[first]) * fraction, and x[first] alone when fraction is 0.
typedef struct TldSample {
  int32_t first, second;
  float fraction;
} TldSample;

// Resamples NHWC pictures through two constant tables of TldSample: resizing and gathering.
typedef struct TldResample {
  TldAddress x, row_samples, column_samples, y;
  int32_t batch, input_rows, input_columns, output_rows, output_columns, channels;
} TldResample;

typedef enum TldOpKind { TLD_CONV, TLD_FILTER, TLD_MAP, TLD_REDUCTION, TLD_RESAMPLE } TldOpKind;

// No operand is empty, no element is both read and written, and biases and slopes are constant.
typedef struct TldOp {
  TldOpKind kind;
  // 0 leaves the choice of kernel to the library. Tests and tuning count up from 1 through all that fit the op,
  // until `compile` refuses.
  int32_t variant;
  union {
    TldConv conv;
    TldFilter filter;
    TldMap map;
    TldReduce reduce;
    TldResample resample;
  } as;
} TldOp;

// A copy between the caller's memory and the program's, before or after its ops.
typedef struct TldTransfer {
  TldAddress address;
  uint64_t bytes;
  void* data;
  int32_t data_on_device;
} TldTransfer;

typedef struct TldRun {
  const TldTransfer* inputs;
  size_t input_count;
  const TldTransfer* outputs;
  size_t output_count;
  float* op_milliseconds;  // if not null, the ops run one by one and each is timed
} TldRun;

typedef struct TldProgram TldProgram;

// Null for success, or a message that lasts until the thread's next call.
typedef const char* TldError;

// Any thread may make these calls; a program serves one at a time.
typedef struct TldApi {
  uint32_t version;  // first in every version
  // Starts the device if need be. The description lasts as long as the process.
  TldError (*open)(const char** description);
  // Aligned to 256 bytes. `contents` may be null.
  TldError (*allocate)(uint64_t bytes, const void* contents, TldAddress* address);
  void (*release)(TldAddress address);
  TldError (*compile)(const TldOp* ops, size_t count, int32_t allow_tf32, TldProgram** program);
  void (*destroy)(TldProgram* program);
  const char* (*kernel_name)(const TldProgram* program, size_t op);
  // Returns once the outputs are complete.
  TldError (*run)(TldProgram* program, const TldRun* run);
} TldApi;

// The library's one export.
#define TLD_ENTRY_POINT "tensorling_device_api"
typedef const TldApi* (*TldEntryPoint)(void);

#ifdef __cplusplus
}
#endif

// NOLINTEND(modernize-use-using,modernize-deprecated-headers,readability-identifier-naming)
#endif  // TENSORLING_DEVICE_SEAM_H_
