// The part of cuDNN 9's graph interface that is used, declared here so that building needs no cuDNN.
#pragma once

#include <cstdint>

#include "cuda/driver.h"

namespace tl::cuda {

enum class CudnnKind {
  kPointwise = 0,
  kConvolution = 1,
  kEngine = 2,
  kEngineConfig = 3,
  kHeuristics = 4,
  kPlan = 5,
  kConvolutionOperation = 10,
  kPointwiseOperation = 13,
  kOperationGraph = 15,
  kVariantPack = 16,
  kTensor = 17,
};

enum class CudnnType {
  kHandle = 0,
  kDataType = 1,
  kBoolean = 2,
  kInt64 = 3,
  kFloat = 4,
  kPointer = 6,
  kConvolutionMode = 7,
  kHeuristicMode = 8,
  kNumericalNote = 11,
  kPointwiseMode = 14,
  kDescriptor = 15,
  kBehaviorNote = 19,
};

enum class CudnnField {
  kPointwiseMode = 0,
  kPointwisePrecision = 1,
  kConvolutionPrecision = 100,
  kConvolutionMode = 101,
  kConvolutionDilations = 102,
  kConvolutionStrides = 103,
  kConvolutionPadAfter = 104,
  kConvolutionPadBefore = 105,
  kConvolutionSpatialRank = 106,
  kHeuristicsMode = 200,
  kHeuristicsGraph = 201,
  kHeuristicsResults = 202,
  kConfigEngine = 300,
  kPlanHandle = 400,
  kPlanConfig = 401,
  kPlanWorkspaceBytes = 402,
  kForwardAlpha = 700,
  kForwardBeta = 701,
  kForwardConvolution = 702,
  kForwardWeights = 703,
  kForwardX = 704,
  kForwardY = 705,
  kOperationPointwise = 750,
  kOperationX = 751,
  kOperationB = 752,
  kOperationY = 753,
  kGraphHandle = 800,
  kGraphOperations = 801,
  kTensorAlignment = 900,
  kTensorType = 901,
  kTensorDims = 902,
  kTensorStrides = 903,
  kTensorId = 906,
  kTensorIsVirtual = 907,
  kPackIds = 1000,
  kPackPointers = 1001,
  kPackWorkspace = 1003,
  kEngineNumericalNotes = 1303,
  kEngineBehaviorNotes = 1305,
};

constexpr int kCudnnFloat = 0;
constexpr int kCudnnCrossCorrelation = 1;
constexpr int kCudnnHeuristicA = 3;
constexpr int kCudnnAdd = 0;
constexpr int kCudnnRelu = 100;
constexpr int kCudnnUsesTensorCores = 0;  // Numerical notes
constexpr int kCudnnNarrowsInputs = 1;
constexpr int kCudnnPropagatesNan = 9;
constexpr int kCudnnCapturesNatively = 3;  // A behaviour note

// Each call returns 0 for success.
struct CudnnApi {
  size_t (*version)() = nullptr;
  int (*create_handle)(void** handle) = nullptr;
  int (*set_stream)(void* handle, CUstream stream) = nullptr;
  int (*create)(CudnnKind kind, void** descriptor) = nullptr;
  int (*destroy)(void* descriptor) = nullptr;
  int (*set)(void* descriptor, CudnnField field, CudnnType type, int64_t count, const void* values) = nullptr;
  int (*get)(void* descriptor, CudnnField field, CudnnType type, int64_t room, int64_t* count, void* values) = nullptr;
  int (*finalize)(void* descriptor) = nullptr;
  int (*execute)(void* handle, void* plan, void* pack) = nullptr;
  void* handle = nullptr;
};

}  // namespace tl::cuda
