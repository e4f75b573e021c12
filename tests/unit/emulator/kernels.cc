// The kernels, compiled for the CPU: the include path puts this folder's instructions.cuh first.
#include "cuda/kernels/kernels.cu"  // NOLINT(bugprone-suspicious-include)
