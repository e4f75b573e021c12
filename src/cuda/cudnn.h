// cuDNN 9, loaded at run time, for the convolutions that are large enough to repay it.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "cuda/driver.h"
#include "device/seam.h"

namespace tl::cuda {

struct CudnnApi;

// A convolution with its bias, residual and ReLU, planned for one shape.
class CudnnPlan {
 public:
  // Null if cuDNN has no precompiled, deterministic engine of that precision.
  static std::shared_ptr<const CudnnPlan> Create(const CudnnApi& api, const TldConv& op, bool allow_tf32);

  int64_t workspace_bytes() const { return workspace_bytes_; }

  // On the stream that the handle has. `op` has the shape that was planned.
  void Enqueue(const TldConv& op, TldAddress workspace) const;

 private:
  explicit CudnnPlan(const CudnnApi& api) : api_(api) {}

  const CudnnApi& api_;
  std::vector<std::shared_ptr<void>> descriptors_;  // The plan is the last, and may refer to the others.
  int64_t workspace_bytes_ = 0;
};

class Cudnn {
 public:
  // Null if TENSORLING_CUDNN is "off". An Error if it cannot be found.
  static std::unique_ptr<Cudnn> Find();
  ~Cudnn();

  std::string description() const;

  // Whether cuDNN's fused convolution can express `op`.
  static bool Expresses(const TldConv& op);

  // Null if there is no plan. The first call loads the engines, which are large: small networks never do.
  std::shared_ptr<const CudnnPlan> Plan(const TldConv& op, bool allow_tf32);
  void SetStream(CUstream stream);

 private:
  Cudnn();
  bool Start();

  std::unique_ptr<CudnnApi> api_;
  std::string folder_;
  bool started_ = false;
  std::map<std::vector<int32_t>, std::weak_ptr<const CudnnPlan>> plans_;
};

}  // namespace tl::cuda
