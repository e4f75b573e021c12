// A list of ops, captured once as a CUDA graph and replayed at each run.
#pragma once

#include <span>
#include <vector>

#include "cuda/gpu.h"

namespace tl::cuda {

// The GPU's context must be current for every call, the destructor included.
class Program {
 public:
  Program(Gpu& gpu, std::span<const TldOp> ops, bool allow_tf32);

  const std::string& kernel_name(size_t op) const { return calls_[op].name; }
  void Run(const TldRun& run);

 private:
  // One of our kernels, or else cuDNN's plan for the convolution in `launch`.
  struct Call {
    std::string name;
    Launch launch;
    CUfunction kernel = nullptr;
    std::shared_ptr<const CudnnPlan> plan;
  };

  Call Choose(const TldOp& op, bool tf32);
  void Enqueue(Call& call, CUstream stream, bool overlap);
  void Capture();
  void RunTimed(float* milliseconds);
  void ReserveStaging(const TldRun& run);
  void EnqueueRun(const TldRun& run);

  Gpu& gpu_;
  std::vector<Call> calls_;
  Owned<void*> workspace_{nullptr, nullptr};
  Owned<void*> staging_{nullptr, nullptr};  // Pinned host memory: the outputs, then the inputs.
  uint64_t staging_bytes_ = 0;
  Owned<CUstream> stream_;
  Owned<CUgraphExec> graph_{nullptr, nullptr};
};

}  // namespace tl::cuda
